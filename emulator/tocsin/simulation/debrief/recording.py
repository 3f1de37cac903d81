"""A game's journals, read as far as they go and one line at a time."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec

from tocsin.engine import Engine
from tocsin.engine.events import AnyEvent, Event
from tocsin.engine.messages import Message, Started
from tocsin.engine.records import BadRecord, DamagedRecord, Snapshot, Start, Step, read_record
from tocsin.engine.zones import FULL_SUSPICION
from tocsin.venue import BadFile, Problem, Venue

LONGEST_LINE = 32 * 2**20
LONGEST_GAME_MS = 100 * 365 * 86_400_000
_EVENTS = {kind.type: kind for kind in get_args(AnyEvent)}


@dataclass(frozen=True)
class Opening:
    """The game as the daemon took it up: at its start, after a restart, or in a new file."""

    venue: Venue
    snapshot: dict[str, Any]
    time: datetime


class Entry(NamedTuple):
    step: Step
    message: Message
    events: list[Event]
    time: datetime | None
    """The wall time of its events, if it has any."""


def lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.readline, LONGEST_LINE), b"")


class Recording:
    """Opens with an `Opening`. Raises BadFile if no file has one."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files
        self.flaws: list[str] = []
        """What is damaged or missing in the part read so far."""
        self._venue: Venue | None = None
        self._tables: object = None
        self._last_event: str | None = None

    def __iter__(self) -> Iterator[Opening | Entry]:
        for path in self.files:
            try:
                yield from self._read(path)
            except OSError as error:
                self.flaws.append(f"{path.name} cannot be read: {error.strerror}")
        if self._last_event is None:
            flaws = self.flaws or ["it holds no game"]
            raise BadFile(self.files[0], [Problem((), flaw) for flaw in flaws])

    def _read(self, path: Path) -> Iterator[Opening | Entry]:
        start: Start | None = None
        venue: Venue | None = None
        for number, line in enumerate(lines_of(path), 1):
            if line.isspace():
                continue
            try:
                match read_record(line.removeprefix(BOM_UTF8)):
                    case Step() as step if venue and not start:
                        yield self._entry(step, venue)
                    case Step():
                        raise DamagedRecord("a step comes before its `start` and `snapshot`")
                    case Start() as start:
                        venue = self._venue_of(start)
                    case Snapshot() as snapshot if start and venue:
                        yield self._opening(start, snapshot, venue, f"line {number} of {path.name}")
                        start = None
            except BadRecord as error:
                torn = number > 1 and not line.endswith(b"\n")
                why = "it is cut short" if torn else error
                self.flaws.append(f"{path.name} is read only up to line {number}: {why}")
                return

    def _venue_of(self, start: Start) -> Venue:
        if self._venue is None or (start.venue, start.outputs) != self._tables:
            try:
                self._venue, self._tables = start.read_venue(), (start.venue, start.outputs)
            except BadFile as error:
                raise DamagedRecord(f"its venue is wrong at {error.problems[0]}") from None
        return self._venue

    def _opening(self, start: Start, snapshot: Snapshot, venue: Venue, where: str) -> Opening:
        try:
            engine = Engine.restore(venue, snapshot.state)
            if not all(0 <= engine.zones.suspicion(zone) <= FULL_SUSPICION for zone in venue.zones):
                raise ValueError
            opening = Opening(venue, snapshot.state, _moment(start.time))
        except (ValueError, ArithmeticError):
            raise DamagedRecord("its snapshot, or the time of its start, makes no sense") from None
        state = engine.state
        last_event = f"{state.run}-{state.events}"
        if last_event != self._last_event and (self._last_event or state.played):
            self.flaws.append(f"part of the game is missing before {where}")
        self._last_event = last_event
        return opening

    def _entry(self, step: Step, venue: Venue) -> Entry:
        message = step.message(venue)
        try:
            events = [msgspec.convert(event, _EVENTS[event["type"]]) for event in step.events]
            time = _moment(step.events[0]["time"]) if events else None
        except (KeyError, TypeError, ValueError, OverflowError):
            raise DamagedRecord("one of its events makes no sense") from None
        if any(not 0 <= ms <= LONGEST_GAME_MS for ms in (step.at, *(event.game_ms for event in events))):
            raise DamagedRecord("its time makes no sense")
        if events:
            self._last_event = events[-1].id
        elif isinstance(message, Started):
            self._last_event = f"{message.run}-0"
        return Entry(step, message, events, time)


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()
