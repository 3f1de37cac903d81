"""Building the history of each game in a recording.

A game begins with `arm` or, if play comes first, at the reset. It is over at the next reset, or while every
zone is disarmed. A builder collects the events of each step. When the game ends, it leaves out what the game
master did to set up the game and to clean up after its last play. Only recorded events decide this, so a
change to the rules cannot change the result of an old game.
"""

from collections.abc import Iterator
from datetime import datetime
from types import UnionType
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from tocsin.engine.events import (
    Accepted,
    Alarm,
    Checked,
    Event,
    Fault,
    Found,
    GearChanged,
    Rejected,
    Searched,
    StateChanged,
    Undone,
    Watched,
    is_reset,
)
from tocsin.engine.storage.records import End
from tocsin.engine.zones import MOST_EARLIER_ALARMS
from tocsin.schema.units import parse_duration
from tocsin.simulation.debrief.history import GameHistory
from tocsin.simulation.debrief.recording import Checkpoint, Recording, from_the_reset
from tocsin.simulation.debrief.tracing import Tracer
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState

_OVERRIDES = {"veto", "undo", "trigger", "disarm", "release", "bypass", "mute", "pause"}
_AnEvent = TypeVar("_AnEvent", bound=Event)
_RolledEvent = Checked | Found | Searched | Watched
"""The events that a difficulty can change."""


def read_histories(recording: Recording, *, traced: bool = True) -> Iterator[GameHistory]:
    """Yield each game that has begun or, if none has, the waiting game. Only format 1 can hold several.

    With `traced` false the engine does not run. That is quicker, and gives the same result for each game.
    """
    name, defects_reported, yielded_any = recording.files[0].stem, 0, False
    builder: _HistoryBuilder | None = None
    only_reset_seen = False  # true while the game holds only the reset that ended the previous one
    for item in recording:
        if isinstance(item, Checkpoint):
            checkpoint, engine = item, item.engine()
            only_reset_seen &= checkpoint.format != 1
            builder = builder or _HistoryBuilder(GameHistory(name, checkpoint.venue, checkpoint.time))
            builder.resume(checkpoint)
            builder.tracer.resume(engine)
            continue
        assert builder is not None
        if isinstance(item, End):
            builder.ended = True
            if builder.history.begun and item.by == "reset" and not only_reset_seen:
                recording.defects.append(f"the end of the game is missing from {recording.files[-1].name}")
            continue
        events, only_reset_seen = item.events, False
        updates = checkpoint.handle(engine, item.step.at, item.message) if traced else []
        if item.time and any(map(is_reset, events)):
            builder.ended = True
            builder.history.defects = recording.defects[defects_reported:]
            defects_reported = len(recording.defects)
            if only_reset_seen := bool(builder.history.begun or builder.history.defects):
                yielded_any = True
                yield builder.finish()
            builder = builder.next_game(item.time)
            builder.tracer.resume(engine)
            events = from_the_reset(events)
            updates = from_the_reset(updates)
        builder.handle_events(events, item.time)
        if traced:
            builder.tracer.handle_events(events, updates, engine)
    assert builder is not None
    builder.history.defects = recording.defects[defects_reported:]
    if only_reset_seen:  # its own file has the rest, unless damage hides it in a file of format 1
        has_a_game = checkpoint.format == 1 and bool(builder.history.defects)
    else:
        has_a_game = builder.history.begun or bool(builder.history.defects)
    if has_a_game or not yielded_any:
        yield builder.finish()


class _StepEvents(NamedTuple):
    """The events of one step."""

    events: list[Event]
    difficulty: str
    was_armed: bool
    """Whether any zone was armed before it."""

    @property
    def command(self) -> Accepted | None:
        return next((event for event in self.events if isinstance(event, Accepted)), None)

    def has(self, kind: type | UnionType) -> bool:
        return any(isinstance(event, kind) for event in self.events)


class _HistoryBuilder:
    def __init__(self, history: GameHistory) -> None:
        self.history, self.tracer, self.ended = history, Tracer(), False
        self._steps: list[_StepEvents] = []
        self._alarms: dict[str | None, Alarm] = {}
        """The alarms that have not been undone, by id."""
        self._zones: dict[str, ZoneState] = {}
        self._checkpoint_zones: list[tuple[int, dict[str, ZoneState]]] = []
        self._difficulty = self._first_difficulty = history.venue.game.difficulty
        self._begins_ms = self._first_index = 0
        """When the game began, and the index of its first step."""
        self._disarmed_index: int | None = None
        """The index of the step that disarmed the last zone, while every zone stays disarmed."""
        self._released = False
        """Whether a `release` cut the game short, and nothing has armed it since."""

    def next_game(self, time: datetime) -> "_HistoryBuilder":
        builder = _HistoryBuilder(GameHistory(self.history.name, self.history.venue, time))
        builder._difficulty, builder._zones = self._difficulty, dict(self._zones)
        builder._checkpoint_zones = [(0, dict(self._zones))]
        return builder

    def resume(self, checkpoint: Checkpoint) -> None:
        """Continue from a checkpoint. Its snapshot overrules the events, which may have a gap."""
        state = checkpoint.state
        self.history.venue, self._difficulty = checkpoint.venue, state.difficulty
        if state.begun and not self.history.begun:
            self._begin(checkpoint.time, state.armed_ms)
        unseen = [event for event in checkpoint.events if event.id not in self._alarms]
        self.handle_events([*unseen, *self._undone_in_the_gap(checkpoint)], checkpoint.time)
        was_armed = self._is_armed()
        self._zones = {name: record.state for name, record in state.zones.items()}
        self._checkpoint_zones.append((state.game_ms, dict(self._zones)))
        self._released |= state.released and was_armed
        self._track_disarming(was_armed)

    def handle_events(self, events: list[Event], time: datetime | None) -> None:
        if not events or time is None:
            return
        was_armed = self._is_armed()
        for event in events:
            match event:
                case StateChanged():
                    self._zones[event.zone] = event.state
                case Alarm():
                    self._alarms[event.id] = event
                case Undone():
                    self._alarms.pop(event.alarm, None)
                case Accepted(command="difficulty"):
                    self._difficulty = str(event.fields.get("preset"))
                case Accepted(command="release"):
                    self._released |= was_armed
                case Accepted(command="arm") if not self.history.begun:
                    self._begin(time, event.game_ms)
            if not self.history.begun and _begins_a_game(event):
                self._begin(time, None)
        self._steps.append(_StepEvents(events, self._difficulty, was_armed))
        self._track_disarming(was_armed)

    def finish(self) -> GameHistory:
        history, steps = self.history, self._steps
        plays = [index for index, step in enumerate(steps) if any(map(_is_play, step.events))]
        last_play = max([self._first_index - 1, *plays]) if history.begun else len(steps)
        rolls = [index for index in plays if index >= self._first_index and steps[index].has(_RolledEvent)]
        first_difficulty = self._first_difficulty if history.begun else self._difficulty
        difficulties = [steps[index].difficulty for index in rolls] or [first_difficulty]
        history.difficulties = list(dict.fromkeys(difficulties))
        last = len(steps) if self._disarmed_index is None else max(last_play, self._disarmed_index)
        bypasses = self._bypasses_at_the_beginning()

        for index, step in enumerate(steps[: last + 1]):
            command = step.command
            if index < self._first_index and not (index in bypasses or step.has(Fault | GearChanged | Found)):
                continue
            if index > last_play and _is_cleanup(step, caught=bool(self._alarms)):
                continue
            events = [self._with_game_time(event) for event in step.events]
            history.events += events
            if index == last_play:
                history.last_play_ms = events[-1].game_ms
            if command is None or (command.command == "disarm" and index > last_play):
                continue  # disarming is the normal end of a game, and no override
            if command.command == "difficulty":
                overrules = len(history.difficulties) > 1 and rolls[0] < index <= rolls[-1]
            else:
                overrules = _is_override(command, history.venue)
            if overrules:
                history.overrides.append(self._with_game_time(command))

        history.unfinished = self._why_unfinished()
        self._add_states()
        over_ms = steps[last].events[-1].game_ms if 0 <= last < len(steps) else None
        self.tracer.add_to(history, self._begins_ms, over_ms)
        return history

    def _bypasses_at_the_beginning(self) -> set[int]:
        """Return the indexes of the bypasses that came before `arm` and were still in force then."""
        indexes: dict[tuple[str | None, str | None], int] = {}
        for index, step in enumerate(self._steps[: self._first_index]):
            if (command := step.command) is None or command.command != "bypass":
                continue
            fields = command.fields
            if "for" in fields and command.game_ms + parse_duration(fields["for"]) <= self._begins_ms:
                continue
            subject = fields.get("watcher"), fields.get("input")
            if fields.get("on", True):
                indexes[subject] = index
            else:
                indexes.pop(subject, None)
        return set(indexes.values())

    def _undone_in_the_gap(self, checkpoint: Checkpoint) -> Iterator[Undone]:
        """An alarm that is missing from the snapshot was undone. Format 1 kept too few to know that."""
        if not checkpoint.after_gap or checkpoint.format == 1:
            return
        state, remembered = checkpoint.state, {event.id for event in checkpoint.events}
        for alarm in self._alarms.values():
            zone = state.zones.get(alarm.zone)
            if alarm.id in remembered or alarm.game_ms > state.game_ms:
                continue
            if zone and len(zone.earlier) < MOST_EARLIER_ALARMS:
                reason = "the alarm was undone in a gap of the record"
                yield Undone("", state.game_ms, alarm.zone, alarm.id, alarm.watcher, reason)

    def _begin(self, time: datetime, armed_ms: int | None) -> None:
        self.history.begun, self.history.time, self._first_difficulty = True, time, self._difficulty
        self._disarmed_index, self._released = None, False
        if armed_ms is not None:
            self._begins_ms, self._first_index = armed_ms, len(self._steps)

    def _is_armed(self) -> bool:
        return any(state is not ZoneState.DISARMED for state in self._zones.values())

    def _track_disarming(self, was_armed: bool) -> None:
        if self._is_armed():
            self._disarmed_index, self._released = None, False
        elif was_armed and self.history.begun:
            self._disarmed_index = len(self._steps) - 1

    def _why_unfinished(self) -> str | None:
        if ZoneState.PENDING in self._zones.values():
            return "An alarm was still pending."
        if self._released:
            return "It was cut short by a release."
        if not self.ended and self._disarmed_index is None:
            return "It is still in play: a game ends when every zone is disarmed, or at the reset."
        return None

    def _with_game_time(self, event: _AnEvent) -> _AnEvent:
        return replace(event, game_ms=max(0, event.game_ms - self._begins_ms))

    def _add_states(self) -> None:
        history = self.history
        changes = [
            (game_ms - self._begins_ms, zone, state)
            for game_ms, zones in self._checkpoint_zones
            for zone, state in zones.items()
        ]
        changes += [
            (event.game_ms - self._begins_ms, event.zone, event.state)
            for step in self._steps
            for event in step.events
            if isinstance(event, StateChanged)
        ]
        for game_ms, zone, state in sorted(changes, key=lambda change: change[0]):
            if game_ms <= history.last_play_ms:
                history.states.setdefault(zone, []).append((game_ms, state))


def _begins_a_game(event: Event) -> bool:
    return isinstance(event, Checked | Alarm) or (isinstance(event, Accepted) and event.command == "search")


def _is_play(event: Event) -> bool:
    if isinstance(event, StateChanged):
        return event.was is ZoneState.PENDING
    return isinstance(event, _RolledEvent | Undone) or _begins_a_game(event)


def _is_cleanup(step: _StepEvents, *, caught: bool) -> bool:
    """Whether a step after the last play is only cleaning up, and so is not part of the game."""
    match step.command:
        case None:
            return step.has(Rejected)
        case Accepted(command="bypass" | "mute", fields=fields):  # it may be why there was no more play
            return not (step.was_armed and fields.get("on", True))
        case Accepted(command="arm" | "disarm" | "release"):
            return caught
        case _:
            return True


def _is_override(command: Accepted, venue: Venue) -> bool:
    if command.command == "trip":  # a virtual input has no other way to be set
        table = venue.inputs.get(str(command.fields.get("input")))
        return table is None or table.has_device
    return command.command in _OVERRIDES
