"""Reading a game's journals one line at a time, as far as they can be read."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar, assert_never, get_args

import msgspec
from msgspec.structs import replace

from tocsin.engine import Engine
from tocsin.engine.events import Alarm, AnyEvent, Event, Update, is_reset
from tocsin.engine.messages import Message, Started
from tocsin.engine.state import State
from tocsin.engine.storage.records import (
    BadRecord,
    DamagedRecord,
    Delivered,
    End,
    Snapshot,
    Start,
    Step,
    read_record,
)
from tocsin.engine.zones import FULL_SUSPICION
from tocsin.simulation.debrief import format_one
from tocsin.venue import BadFile, Problem, Venue

LONGEST_LINE = 32 * 2**20
LONGEST_GAME_MS = 100 * 365 * 86_400_000
_AnUpdate = TypeVar("_AnUpdate", bound=Update)
_EVENTS = {kind.type: kind for kind in get_args(AnyEvent)}


@dataclass(frozen=True)
class Checkpoint:
    """A `start` record with its snapshot: the game at its start, after a restart, or in a new file."""

    venue: Venue
    snapshot: dict[str, Any]
    time: datetime
    format: int
    after_gap: bool
    """Whether events are missing just before it."""
    state: State
    """The snapshot, decoded. Do not change it."""
    events: list[Event]
    """The earlier events that are known without their steps: at least the alarms that still stand."""

    def engine(self) -> Engine:
        return Engine.restore(self.venue, self.snapshot)

    def handle(self, engine: Engine, at: int, message: Message) -> list[Update]:
        """Replay one of the steps that follow this checkpoint."""
        return format_one.handle(engine, at, message) if self.format == 1 else engine.handle(at, message)


class RecordedStep(NamedTuple):
    step: Step
    message: Message
    events: list[Event]
    time: datetime | None
    """The wall time of its events, if it has any."""


class Recording:
    """Its first item is always a `Checkpoint`. Iterating raises BadFile if no file has one."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files
        self.defects: list[str] = []
        """What is damaged or missing in the part read so far."""
        self._venue: Venue | None = None
        self._tables: object = None
        self._last_event: str | None = None
        self._gap_noted = False
        """Whether this game already has a defect. The daemon marks one gap in several ways."""

    def __iter__(self) -> Iterator[Checkpoint | RecordedStep | End]:
        for path in self.files:
            try:
                with path.open("rb") as file:
                    yield from self._read(path, file)
            except OSError as error:
                self.defects.append(f"{path.name} cannot be read: {error.strerror}")
            if (damaged := path.with_name(f"{path.name}.damaged")).exists():
                self._note_gap(f"part of the game was lost to damage, and is kept in {damaged.name}")
        if self._last_event is None:
            defects = self.defects or ["it holds no game"]
            raise BadFile(self.files[0], [Problem((), defect) for defect in defects])

    def _read(self, path: Path, file: BinaryIO) -> Iterator[Checkpoint | RecordedStep | End]:
        start: Start | None = None
        venue: Venue | None = None
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
            if line.isspace():
                continue
            try:
                match read_record(line.removeprefix(BOM_UTF8)):
                    case Step() as step if venue and not start:
                        yield self._recorded_step(step, venue, path)
                    case End() as end if venue and not start:
                        yield end
                    case Step() | End():
                        raise DamagedRecord("a step comes before its `start` and `snapshot`")
                    case Start() as start:
                        venue = self._venue_of(start)
                    case Snapshot() as snapshot if start and venue:
                        yield self._checkpoint(start, snapshot, venue, path, number)
                        start = None
                    case Snapshot() | Delivered():
                        pass
                    case other:
                        assert_never(other)
            except BadRecord as error:
                cut_short = number > 1 and not line.endswith(b"\n")
                why = "it is cut short" if cut_short else error
                self.defects.append(f"{path.name} is read only up to line {number}: {why}")
                self._gap_noted = True
                return

    def _note_gap(self, defect: str) -> None:
        if not self._gap_noted:
            self.defects.append(defect)
        self._gap_noted = True

    def _venue_of(self, start: Start) -> Venue:
        if self._venue is None or (start.venue, start.outputs) != self._tables:
            try:
                self._venue, self._tables = start.read_venue(), (start.venue, start.outputs)
            except BadFile as error:
                raise DamagedRecord(f"its venue is wrong at {error.problems[0]}") from None
            if start.format == 1:  # its engine had no outputs: `blank` steps say what they disturbed
                self._venue = replace(self._venue, recorded_outputs={})
        return self._venue

    def _checkpoint(
        self, start: Start, snapshot: Snapshot, venue: Venue, path: Path, number: int
    ) -> Checkpoint:
        try:
            engine, time = Engine.restore(venue, snapshot.state), _parse_time(start.time)
            if not all(0 <= engine.zones.suspicion(zone) <= FULL_SUSPICION for zone in venue.zones):
                raise ValueError
        except (ValueError, ArithmeticError):
            raise DamagedRecord("its snapshot, or the time of its start, makes no sense") from None
        state = engine.state
        last_event, events = f"{state.run}-{state.events}", _alarms_in_snapshot(state)
        if self._last_event is None and start.format == 1 and state.played and state.game_ms == 0:
            missing, events = False, _events_in_earlier_file(path, last_event) or events
        else:
            missing = state.begun if self._last_event is None else last_event != self._last_event
        if missing or (start.gap and not self._gap_noted):
            self.defects.append(f"part of the game is missing before line {number} of {path.name}")
            self._gap_noted = True
        self._last_event = last_event
        return Checkpoint(venue, snapshot.state, time, start.format, missing, state, events)

    def _recorded_step(self, step: Step, venue: Venue, path: Path) -> RecordedStep:
        message = step.message(venue)
        events, time = _events_of(step)
        if any(not 0 <= ms <= LONGEST_GAME_MS for ms in (step.at, *(event.game_ms for event in events))):
            raise DamagedRecord("its time makes no sense")
        if events:
            self._last_event = events[-1].id
        elif isinstance(message, Started):
            self._last_event = f"{message.run}-0"
        if isinstance(message, Started) and message.pause == "lost_record":
            self._note_gap(f"part of the game was lost before a restart in {path.name}")
        elif any(map(is_reset, events)):
            self._gap_noted = False
        return RecordedStep(step, message, events, time)


def _events_of(step: Step) -> tuple[list[Event], datetime | None]:
    try:
        events = [msgspec.convert(event, _EVENTS[event["type"]]) for event in step.events]
        return events, _parse_time(step.events[0]["time"]) if events else None
    except (KeyError, TypeError, ValueError, OverflowError):
        raise DamagedRecord("one of its events makes no sense") from None


def _alarms_in_snapshot(state: State) -> list[Event]:
    """Rebuild the events of the alarms that a snapshot holds."""
    alarms: list[Event] = [
        Alarm(
            cause.alarm, cause.sounded_ms or cause.game_ms, zone, cause.watcher, cause.character, cause.reason
        )
        for zone, record in state.zones.items()
        for cause in (*record.earlier, record.cause)
        if cause and cause.alarm
    ]
    return sorted(alarms, key=lambda alarm: alarm.game_ms)


def _events_in_earlier_file(path: Path, last_event: str) -> list[Event]:
    """Return a game's first events, if they are in the journal file before its own."""
    step = format_one.step_before(path)
    events = _events_of(step)[0] if step and step.events and step.events[-1].get("id") == last_event else []
    return from_the_reset(events)


def from_the_reset(updates: list[_AnUpdate]) -> list[_AnUpdate]:
    """Return the part of a reset's step that belongs to the new game."""
    return list(dropwhile(lambda update: not is_reset(update), updates))


def _parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()
