"""A recorded game played again, as it was or under other rules, and how the verdicts differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from msgspec.structs import asdict

from tocsin.engine import Engine
from tocsin.engine.events import (
    Alarm,
    Checked,
    Event,
    Found,
    Searched,
    Undone,
    Watched,
    is_reset,
)
from tocsin.engine.messages import Message, Tick
from tocsin.engine.records import DamagedRecord
from tocsin.rules.check import Outcome
from tocsin.simulation.debrief.recording import Opening, Recording
from tocsin.venue import Venue
from tocsin.venue.commands import Difficulty

Verdict = Checked | Alarm | Undone | Found | Searched | Watched


@dataclass(frozen=True)
class WhatIf:
    venue: Venue | None = None
    difficulty: str | None = None
    """Held for the whole game, whatever the game master switched to."""


class Change(NamedTuple):
    was: Verdict | None
    now: Verdict | None


@dataclass
class Replay:
    recorded: list[Event] = field(default_factory=list)
    replayed: list[Event] = field(default_factory=list)
    left_out: int = 0
    """Messages that name something which the other venue does not have."""

    def discrepancies(self) -> list[Change]:
        """Verdicts that differ in anything but wording."""
        return [change for change in self._pairs() if _substance(change.was) != _substance(change.now)]

    def changes(self) -> list[Change]:
        """Verdicts with another result. A check that is evaded is as good as none."""
        return [change for change in self._pairs() if _result(change.was) != _result(change.now)]

    def until_the_reset(self) -> list[Event]:
        """The replayed game, less the opening of the next, with which a journal ends."""
        last = max(
            (place for place, event in enumerate(self.replayed) if isinstance(event, Verdict)), default=0
        )
        return [*self.replayed[:last], *takewhile(lambda event: not is_reset(event), self.replayed[last:])]

    def _pairs(self) -> Iterator[Change]:
        was, now = _by_occasion(self.recorded), _by_occasion(self.replayed)
        for occasion in sorted(was | now, key=lambda occasion: occasion[:2]):
            yield from map(Change._make, zip_longest(was[occasion], now[occasion]))


def replay(recording: Recording, what_if: WhatIf | None = None) -> Replay:
    result, engine = Replay(), None
    for item in recording:
        if isinstance(item, Opening):
            engine = _taken_up(item, what_if, engine)
            continue
        assert engine is not None
        message: Message = item.message
        if what_if and what_if.difficulty and isinstance(message, Difficulty):
            message = Tick()
        elif what_if and what_if.venue:
            try:
                message = item.step.message(what_if.venue)
            except DamagedRecord:
                message = Tick()
                result.left_out += 1
        result.recorded += item.events
        result.replayed += (news for news in engine.handle(item.step.at, message) if isinstance(news, Event))
    return result


def _taken_up(opening: Opening, what_if: WhatIf | None, before: Engine | None) -> Engine:
    if what_if is None:
        return Engine.restore(opening.venue, opening.snapshot)
    # Later snapshots hold what really happened, so the other game goes on from its own state.
    venue, snapshot = what_if.venue or opening.venue, before.snapshot() if before else opening.snapshot
    if what_if.difficulty:
        snapshot = snapshot | {"difficulty": what_if.difficulty}
    elif not before and venue.game.difficulty != opening.venue.game.difficulty:
        snapshot = snapshot | {"difficulty": venue.game.difficulty}
    return Engine.restore(venue, snapshot)


def standing_alarms(events: Iterable[Event]) -> list[Alarm]:
    """The alarms that nobody took back."""
    alarms: dict[str | None, Alarm] = {}
    for event in events:
        if isinstance(event, Alarm):
            alarms[event.id] = event
        elif isinstance(event, Undone):
            alarms.pop(event.alarm, None)
    return list(alarms.values())


def _by_occasion(events: Iterable[Event]) -> defaultdict[tuple[Any, ...], list[Verdict]]:
    found: defaultdict[tuple[Any, ...], list[Verdict]] = defaultdict(list)
    resets = 0  # each starts the game's clock again
    for event in events:
        resets += is_reset(event)
        if isinstance(event, Verdict):
            subject = event.object if isinstance(event, Found | Searched) else event.watcher
            kind = Found.type if isinstance(event, Searched) else event.type
            found[resets, event.game_ms, kind, event.zone, subject].append(event)
    return found


def _substance(verdict: Verdict | None) -> dict[str, Any] | None:
    return None if verdict is None else asdict(verdict) | {"id": None, "reason": None}


def _result(verdict: Verdict | None) -> str | None:
    if isinstance(verdict, Checked):
        return None if verdict.outcome is Outcome.EVADED else verdict.outcome
    return None if verdict is None or isinstance(verdict, Searched) else verdict.type
