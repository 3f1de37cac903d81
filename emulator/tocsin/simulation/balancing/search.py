"""The search for a small turn of the dials that gives a pass rate.

It always goes on from the setting nearest the target, one step of one dial at a time, and then
takes back every step that it can do without. Only promising settings are gauged with care.
"""

from collections.abc import Collection, Iterator, Sequence

from tocsin.simulation.balancing.estimators import Gauge, Precision
from tocsin.simulation.balancing.parameters import Dial, Setting, size

TOLERANCE = 0.03
AIM = TOLERANCE / 2
"""The rest is left for the gauge's own error."""
LUCK = 0.03
"""How far a rate that was played with fair care may well be out."""
_FELT = 0.01
_KEPT = 5
_STRIDES = (1, 2, 4, 8, 16)
_PATIENCE = 3
_MOST_MOVES = 60


class Search:
    def __init__(self, dials: Sequence[Dial], target: float, gauge: Gauge) -> None:
        self._dials, self._target, self._gauge = dials, target, gauge
        self._start: Setting = (0,) * len(dials)
        self._known: dict[Setting, tuple[Precision, float]] = {}
        self._candidates = {self._start: None}
        self._refuted: set[Setting] = set()
        self._measure([self._start], Precision.CLOSE)
        self.end = self._turn(self._start, range(len(dials)), 1000 * self._way(self._start))
        """Every dial as far towards the target as it goes."""

    def is_out_of_reach(self) -> bool:
        if self._miss(self._start) <= TOLERANCE or self._is_within(self.end, TOLERANCE):
            return False
        return self._way(self.end) == self._way(self._start)

    def proposals(self) -> Iterator[Setting]:
        """The best setting and then, each time that one is turned down, the best of the rest."""
        while True:
            found = self._search(both_ways=False)
            yield (found := self._pared(found if self._miss(found) <= AIM else self._search(both_ways=True)))
            self._refuted.add(found)
            if self._miss(found) > TOLERANCE or self._refuted.issuperset(self._candidates):
                return

    def _search(self, *, both_ways: bool) -> Setting:
        """To ease one dial and tighten another gives finer steps, but a change that is harder to explain."""
        explored: set[Setting] = set()
        best, idle = self._best(), 0
        while self._miss(best) > AIM and idle < _PATIENCE and len(explored) < _MOST_MOVES:
            if not (unexplored := [setting for setting in self._candidates if setting not in explored]):
                break
            here = min(unexplored, key=self._rank)
            explored.add(here)
            promising = sorted(self._moves_from(here, both_ways), key=self._rank)[:_KEPT]
            self._measure(promising, Precision.FAIR)
            self._candidates |= dict.fromkeys(promising)
            was, best = best, self._best()
            idle = idle + 1 if best == was else 0
        if self._miss(best) > AIM:
            self._measure(self._leaders()[:_KEPT], Precision.CLOSE)  # one may only have been unlucky
        return self._best()

    def _moves_from(self, here: Setting, both_ways: bool) -> list[Setting]:
        """The shortest moves that make a difference. Where the odds are saturated, one step makes none."""
        way, main_way, every = self._way(here), self._way(self._start), range(len(here))
        for groups in ([[dial] for dial in every], [list(every)]):
            for stride in _STRIDES:
                turns = dict.fromkeys(self._turn(here, dials, way * stride) for dials in groups)
                moves = [move for move in turns if both_ways or all(steps * main_way >= 0 for steps in move)]
                rough, *others = self._measure([here, *moves], Precision.ROUGH)
                if felt := [
                    move for move, rate in zip(moves, others, strict=True) if abs(rate - rough) >= _FELT
                ]:
                    return [move for move in felt if move not in self._candidates]
        return []

    def _best(self) -> Setting:
        """Those that may be on target are gauged closely, in turn, until one is."""
        for setting in self._leaders():
            if self._is_within(setting, AIM):
                break
        return self._leaders()[0]

    def _leaders(self) -> list[Setting]:
        return sorted((each for each in self._candidates if each not in self._refuted), key=self._rank)

    def _pared(self, setting: Setting) -> Setting:
        allowed = max(AIM, self._miss(setting))
        while True:
            smaller = (less for less in _lessened(setting) if less not in self._refuted)
            if (less := next((less for less in smaller if self._is_within(less, allowed)), None)) is None:
                return setting
            setting = less

    def _is_within(self, setting: Setting, allowed: float) -> bool:
        """Spends no more care than it takes to rule the setting out."""
        self._measure([setting], Precision.FAIR)
        if self._miss(setting) <= allowed + LUCK:
            self._measure([setting], Precision.CLOSE)
        return self._miss(setting) <= allowed

    def _rank(self, setting: Setting) -> tuple[float, int, float]:
        """Nearest first and, of those that are near enough, smallest."""
        return max(AIM, self._miss(setting)), size(setting), self._miss(setting)

    def _turn(self, setting: Setting, which: Collection[int], by: int) -> Setting:
        pairs = enumerate(zip(self._dials, setting, strict=True))
        return tuple(dial.within_reach(steps + by * (index in which)) for index, (dial, steps) in pairs)

    def _way(self, setting: Setting) -> int:
        return 1 if self._known[setting][1] < self._target else -1

    def _miss(self, setting: Setting) -> float:
        return abs(self._known[setting][1] - self._target)

    def _measure(self, settings: Sequence[Setting], care: Precision) -> list[float]:
        """Rates with just this much care, so that settings which play alike come out equal."""
        rates = self._gauge(settings, care)
        for setting, rate in zip(settings, rates, strict=True):
            self._known[setting] = max((care, rate), self._known.get(setting, (care, rate)))
        return rates


def _lessened(setting: Setting) -> Iterator[Setting]:
    """The setting with one dial turned right back, and then with one turned back a step."""
    for back in (lambda _: 0, lambda steps: steps - (1 if steps > 0 else -1)):
        for index, steps in enumerate(setting):
            if steps:
                yield (*setting[:index], back(steps), *setting[index + 1 :])
