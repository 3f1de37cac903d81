"""Searching for a small change of the parameters that gives a target pass rate.

The search always continues from the setting that is nearest to the target, and moves one parameter at a time.
It then takes back every step that is not needed. Precise estimates are slow, so only promising settings get
them.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress

from tocsin.simulation.balancing.estimators import Estimator, Precision
from tocsin.simulation.balancing.parameters import Parameter, Setting, step_count

TOLERANCE = 0.03
AIM = TOLERANCE / 2
"""The other half of the tolerance is left for the estimator's own error."""
MEDIUM_PRECISION_ERROR = 0.03
"""The likely error of a rate that was simulated with medium precision."""
_LEAST_RATE_CHANGE = 0.01
_CANDIDATES_KEPT = 5
_MOVE_LENGTHS = (1, 2, 4, 8, 16)
_MOST_IDLE_MOVES = 3
_MOST_MOVES = 60


class SettingSearch:
    def __init__(self, parameters: Sequence[Parameter], target: float, estimator: Estimator) -> None:
        self._parameters, self._target, self._estimator = parameters, target, estimator
        self._start: Setting = (0,) * len(parameters)
        self._known: dict[Setting, tuple[Precision, float]] = {}
        self._candidates = {self._start: None}
        self._rejected: set[Setting] = set()
        self._measure([self._start], Precision.HIGH)
        self.end = self._move(self._start, range(len(parameters)), 1000 * self._direction(self._start))
        """The setting with every parameter moved as far towards the target as it can go."""

    def is_out_of_reach(self) -> bool:
        if self._distance(self._start) <= TOLERANCE or self._is_within(self.end, TOLERANCE):
            return False
        return self._direction(self.end) == self._direction(self._start)

    def proposals(self) -> Iterator[Setting]:
        """Yield the best setting and then, each time that the caller rejects one, the best of the rest."""
        while True:
            found = self._search(both_ways=False)
            if self._distance(found) > AIM:
                found = self._search(both_ways=True)
            found = self._minimised(found)
            yield found
            self._rejected.add(found)
            if self._distance(found) > TOLERANCE or self._rejected.issuperset(self._candidates):
                return

    def _search(self, *, both_ways: bool) -> Setting:
        """`both_ways` may ease one parameter and tighten another: that is finer, but harder to explain."""
        explored: set[Setting] = set()
        best, idle = self._best(), 0
        while self._distance(best) > AIM and idle < _MOST_IDLE_MOVES and len(explored) < _MOST_MOVES:
            if not (unexplored := [setting for setting in self._candidates if setting not in explored]):
                break
            here = min(unexplored, key=self._rank)
            explored.add(here)
            promising = sorted(self._moves_from(here, both_ways), key=self._rank)[:_CANDIDATES_KEPT]
            self._measure(promising, Precision.MEDIUM)
            self._candidates |= dict.fromkeys(promising)
            was, best = best, self._best()
            idle = idle + 1 if best == was else 0
        if self._distance(best) > AIM:
            self._measure(self._ranked()[:_CANDIDATES_KEPT], Precision.HIGH)  # one may only have been unlucky
        return self._best()

    def _moves_from(self, here: Setting, both_ways: bool) -> list[Setting]:
        """Return the shortest moves that change the rate. Near 0% or 100%, one step may change nothing."""
        direction, main_direction = self._direction(here), self._direction(self._start)
        every = range(len(here))
        for groups in ([[parameter] for parameter in every], [list(every)]):
            for length in _MOVE_LENGTHS:
                nearby = dict.fromkeys(
                    self._move(here, parameters, direction * length) for parameters in groups
                )
                moves = [
                    move for move in nearby if both_ways or all(steps * main_direction >= 0 for steps in move)
                ]
                rate_here, *rates = self._measure([here, *moves], Precision.LOW)
                changed = (abs(rate - rate_here) >= _LEAST_RATE_CHANGE for rate in rates)
                if useful := list(compress(moves, changed)):
                    return [move for move in useful if move not in self._candidates]
        return []

    def _best(self) -> Setting:
        """Estimate the likely settings precisely, one at a time, until one is on target."""
        for setting in self._ranked():
            if self._is_within(setting, AIM):
                break
        return self._ranked()[0]

    def _ranked(self) -> list[Setting]:
        return sorted((each for each in self._candidates if each not in self._rejected), key=self._rank)

    def _minimised(self, setting: Setting) -> Setting:
        allowed = max(AIM, self._distance(setting))
        while True:
            smaller = (less for less in _smaller_settings(setting) if less not in self._rejected)
            if (less := next((less for less in smaller if self._is_within(less, allowed)), None)) is None:
                return setting
            setting = less

    def _is_within(self, setting: Setting, allowed: float) -> bool:
        """Use high precision only if medium precision does not rule the setting out."""
        self._measure([setting], Precision.MEDIUM)
        if self._distance(setting) <= allowed + MEDIUM_PRECISION_ERROR:
            self._measure([setting], Precision.HIGH)
        return self._distance(setting) <= allowed

    def _rank(self, setting: Setting) -> tuple[float, int, float]:
        """Sort the nearest first and, among those that are near enough, the smallest first."""
        return max(AIM, self._distance(setting)), step_count(setting), self._distance(setting)

    def _move(self, setting: Setting, which: Collection[int], by: int) -> Setting:
        pairs = enumerate(zip(self._parameters, setting, strict=True))
        return tuple(
            parameter.clamp(steps + (by if index in which else 0)) for index, (parameter, steps) in pairs
        )

    def _direction(self, setting: Setting) -> int:
        return 1 if self._known[setting][1] < self._target else -1

    def _distance(self, setting: Setting) -> float:
        return abs(self._known[setting][1] - self._target)

    def _measure(self, settings: Sequence[Setting], precision: Precision) -> list[float]:
        """Return rates at exactly this precision, so that settings which play alike get equal rates."""
        rates = self._estimator(settings, precision)
        for setting, rate in zip(settings, rates, strict=True):
            self._known[setting] = max((precision, rate), self._known.get(setting, (precision, rate)))
        return rates


def _smaller_settings(setting: Setting) -> Iterator[Setting]:
    """Yield the setting with each parameter in turn back at its start, and then back by one step."""
    moved = [(index, steps) for index, steps in enumerate(setting) if steps]
    for index, _ in moved:
        yield (*setting[:index], 0, *setting[index + 1 :])
    for index, steps in moved:
        yield (*setting[:index], steps - 1 if steps > 0 else steps + 1, *setting[index + 1 :])
