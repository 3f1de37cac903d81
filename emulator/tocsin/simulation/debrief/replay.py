"""Replaying a recorded game, as it was or under other rules, and comparing the verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from tocsin.engine import Engine
from tocsin.engine.events import Alarm, Checked, Event, Found, Searched, Undone, Watched, is_reset
from tocsin.engine.messages import Message, Tick
from tocsin.engine.state import Cause
from tocsin.engine.storage.records import DamagedRecord, End
from tocsin.rules.check import Outcome
from tocsin.simulation.debrief.recording import Checkpoint, RecordedStep, Recording
from tocsin.venue import Venue
from tocsin.venue.commands import Difficulty, Undo, Veto

VerdictEvent = Checked | Alarm | Undone | Found | Searched | Watched


@dataclass(frozen=True)
class WhatIf:
    venue: Venue | None = None
    difficulty: str | None = None
    """It applies to the whole game, even where the game master switched to another."""


class VerdictPair(NamedTuple):
    was: VerdictEvent | None
    now: VerdictEvent | None


@dataclass
class ReplayResult:
    recorded: list[Event] = field(default_factory=list)
    replayed: list[Event] = field(default_factory=list)
    left_out: int = 0
    """The number of messages that name something that the other venue does not have."""

    def discrepancies(self) -> list[VerdictPair]:
        """Verdicts that differ in anything but wording."""
        return [pair for pair in self._pairs() if _without_wording(pair.was) != _without_wording(pair.now)]

    def changes(self) -> list[VerdictPair]:
        """Verdicts that have another result. An evaded check counts the same as no check."""
        return [pair for pair in self._pairs() if _result(pair.was) != _result(pair.now)]

    def _pairs(self) -> Iterator[VerdictPair]:
        was, now = _by_occasion(self.recorded), _by_occasion(self.replayed)
        for occasion in sorted(was | now, key=lambda occasion: occasion[:2]):
            yield from map(VerdictPair._make, zip_longest(was[occasion], now[occasion]))


def replay(recording: Recording, what_if: WhatIf | None = None) -> ReplayResult:
    result, engine = ReplayResult(), None
    sounded: dict[str | None, int] = {}  # when each recorded alarm sounded, by its id
    # The latest step's events wait here. If the last step is a reset, most of them are the next game's.
    recorded: list[Event] = []
    replayed: list[Event] = []
    for item in recording:
        if isinstance(item, End):
            continue
        result.recorded += recorded
        result.replayed += replayed
        if isinstance(item, Checkpoint):
            recorded = replayed = [] if engine else [event for event in item.events if not is_reset(event)]
            checkpoint, engine = item, _restore_engine(item, what_if, engine)
        else:
            assert engine is not None
            recorded, message, updates = item.events, item.message, []
            if what_if:
                try:
                    message = _message_under(what_if, item)
                except DamagedRecord:
                    message = Tick()
                    result.left_out += 1
                if isinstance(message, Veto | Undo) and message.alarm:
                    updates = engine.handle(item.step.at, Tick())  # an alarm may be due
                    message = _with_replayed_ids(message, recorded, sounded, engine)
            updates += checkpoint.handle(engine, item.step.at, message)
            replayed = [each for each in updates if isinstance(each, Event)]
        sounded |= {event.id: event.game_ms for event in item.events if isinstance(event, Alarm)}
    result.recorded += takewhile(lambda event: not is_reset(event), recorded)
    result.replayed += takewhile(lambda event: not is_reset(event), replayed)
    return result


def _message_under(what_if: WhatIf, recorded: RecordedStep) -> Message:
    """Raises DamagedRecord if it names something that the other venue does not have."""
    if what_if.difficulty and isinstance(recorded.message, Difficulty):
        return Tick()
    return recorded.step.message(what_if.venue) if what_if.venue else recorded.message


def _with_replayed_ids(
    command: Veto | Undo, recorded: list[Event], sounded: dict[str | None, int], engine: Engine
) -> Message:
    """Point a veto or undo at the replay's alarms, whose ids differ: in each zone, the nearest in time."""
    meant: list[Cause] = []
    for undone in recorded:
        if isinstance(undone, Undone) and (record := engine.zones.records.get(undone.zone)):
            then = sounded.get(undone.alarm, undone.game_ms)
            by_distance = {
                abs((cause.sounded_ms or cause.game_ms) - then): cause
                for cause in (*record.earlier, record.cause)
                if cause and cause not in meant
            }
            if by_distance:
                meant.append(by_distance[min(by_distance)])
    if not (ids := tuple(filter(None, (cause.alarm or cause.pending for cause in meant)))):
        return Tick()
    if any(cause.alarm for cause in meant):  # in the replay, it may have sounded before the veto
        return Undo(command="undo", ref=command.ref, zone=command.zone, alarm=ids)
    return replace(command, alarm=ids)


def _restore_engine(checkpoint: Checkpoint, what_if: WhatIf | None, before: Engine | None) -> Engine:
    if what_if is None:
        return checkpoint.engine()
    # Later snapshots hold what really happened, so the other game goes on from its own state.
    venue, snapshot = what_if.venue or checkpoint.venue, before.snapshot() if before else checkpoint.snapshot
    if checkpoint.format == 1:
        venue = replace(venue, recorded_outputs=checkpoint.venue.output_rules)
    if what_if.difficulty:
        snapshot = snapshot | {"difficulty": what_if.difficulty}
    elif not before and venue.game.difficulty != checkpoint.venue.game.difficulty:
        snapshot = snapshot | {"difficulty": venue.game.difficulty}
    return Engine.restore(venue, snapshot)


def _by_occasion(events: Iterable[Event]) -> defaultdict[tuple[Any, ...], list[VerdictEvent]]:
    found: defaultdict[tuple[Any, ...], list[VerdictEvent]] = defaultdict(list)
    resets = 0  # each reset starts the game's clock again
    for event in events:
        resets += is_reset(event)
        if isinstance(event, VerdictEvent):
            subject = event.object if isinstance(event, Found | Searched) else event.watcher
            kind = Found.type if isinstance(event, Searched) else event.type
            found[resets, event.game_ms, kind, event.zone, subject].append(event)
    return found


def _without_wording(verdict: VerdictEvent | None) -> dict[str, Any] | None:
    return None if verdict is None else asdict(verdict) | {"id": None, "reason": None}


def _result(verdict: VerdictEvent | None) -> str | None:
    if isinstance(verdict, Checked):
        return None if verdict.outcome is Outcome.EVADED else verdict.outcome
    return None if verdict is None or isinstance(verdict, Searched) else verdict.type
