"""The debrief's chart of suspicion: a row for each zone, with positions as percentages of its width."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, groupby, pairwise
from typing import NamedTuple

from tocsin.engine.events import Alarm, Checked, Found, Searched, SuspicionChanged, Undone
from tocsin.simulation.debrief.history import CountedAlarm, GameHistory, alarms_in
from tocsin.venue.game.zones import ZoneState

_MOST_TICKS = 7
_ROUND_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
_SHADED = (ZoneState.DISARMED, ZoneState.ARMING, ZoneState.PENDING, ZoneState.ALARM)
_MARKS_ACROSS = 400
_LEAST_MARGIN_MS = 5000


class Band(NamedTuple):
    state: ZoneState
    x: float
    width: float


class ZoneRow(NamedTuple):
    zone: str
    outline: str
    """The outline of its suspicion, as SVG points in a box of 100 by 100."""
    bands: list[Band]
    checks: list[tuple[float, Checked]]
    alarms: list[tuple[float, int, CountedAlarm]]
    """Each with its number in the game."""


class SuspicionChart:
    """It covers only the time of play, since a game's clock also runs while the room waits for players."""

    def __init__(self, history: GameHistory) -> None:
        self._history = history
        action = [
            e.game_ms for e in history.events if isinstance(e, Checked | Alarm | Undone | Found | Searched)
        ]
        first, last = min(action, default=0), max(action, default=0)
        self._ends_ms = max(last, history.last_play_ms) + _LEAST_MARGIN_MS
        """The chart ends just late enough to show the effect of the last play."""
        begins, ends = max(0, first - max(_LEAST_MARGIN_MS, (last - first) // 10)), self._ends_ms
        steps = (1000 * step for step in chain(_ROUND_STEPS_S, (3600 * 2**power for power in count())))
        step = next(step for step in steps if ends // step - begins // step < _MOST_TICKS)
        self.ticks = range(begins // step * step, ends + step, step)

    def x(self, game_ms: int) -> float:
        begins, ends = self.ticks[0], self.ticks[-1]
        return round(min(max(100 * (game_ms - begins) / (ends - begins), 0), 100), 2)

    def rows(self) -> Iterator[ZoneRow]:
        history = self._history
        # Marks of one kind at one position would hide each other, so only the first is kept.
        marks: defaultdict[str, dict[tuple[int, int], Checked]] = defaultdict(dict)
        for check in history.events_of(Checked):
            place = check.outcome.rank, int(self.x(check.game_ms) * _MARKS_ACROSS / 100)
            marks[check.zone].setdefault(place, check)
        alarms: defaultdict[str, dict[float, tuple[float, int, CountedAlarm]]] = defaultdict(dict)
        for number, alarm in enumerate(alarms_in(history.events), 1):
            x = self.x(alarm.first.game_ms)
            for event in alarm.events:
                alarms[event.zone].setdefault(round(x), (x, number, alarm))
        for zone, changes in history.suspicion.items():
            if not changes:  # an edit of the venue added it after the last play
                continue
            checks = [(self.x(check.game_ms), check) for _, check in sorted(marks[zone].items())]
            yield ZoneRow(
                zone, self._outline(changes), self._bands(zone), checks, list(alarms[zone].values())
            )

    def _outline(self, changes: list[SuspicionChanged]) -> str:
        begins, ends = self.ticks[0], self._ends_ms
        points = [(0.0, 0)]
        for change, next_ms in zip(changes, [*(each.game_ms for each in changes[1:]), ends], strict=True):
            since, until = max(change.game_ms, begins), min(next_ms, ends)
            if since <= until:
                points += [(self.x(at), _suspicion(change, at)) for at in (since, until)]
        points.append((self.x(ends), 0))
        return " ".join(f"{x:g},{100 - suspicion}" for (x, suspicion), _ in groupby(points))

    def _bands(self, zone: str) -> list[Band]:
        states = [*self._history.states.get(zone, ()), (self._ends_ms, ZoneState.ARMED)]
        bands = (
            Band(state, self.x(since), round(self.x(until) - self.x(since), 2))
            for (since, state), (until, _) in pairwise(states)
        )
        return [band for band in bands if band.state in _SHADED and band.width > 0]


def _suspicion(change: SuspicionChanged, game_ms: int) -> int:
    if change.calm_at is None or game_ms == change.game_ms:
        return change.suspicion
    left, whole = change.calm_at - game_ms, max(1, change.calm_at - change.game_ms)
    return max(0, round(change.suspicion * left / whole))
