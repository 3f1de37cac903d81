"""Finding a small change of a venue that gives a scenario the pass rate that its designer wants.

Sums are hundreds of times quicker than games, so they lead the search. Only games played on fresh
dice can confirm its answer, and where they show the sums to be wrong they take the search over.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import islice

from tocsin.simulation.balancing.estimators import Precision, Reckoning, Trials
from tocsin.simulation.balancing.parameters import Kind, Setting, dials_of, size, turned
from tocsin.simulation.balancing.runs import Runner, Tally
from tocsin.simulation.balancing.search import AIM, LUCK, TOLERANCE, Search
from tocsin.venue.game.difficulty import Preset

_MOST_ATTEMPTS = 3


class Finding(Enum):
    REACHED = auto()
    OUT_OF_REACH = auto()
    """Not even with every dial at its end."""
    TOO_COARSE = auto()
    """It lies between the settings that were tried."""
    FIXED_DICE = auto()


@dataclass(frozen=True)
class Tuning:
    finding: Finding
    before: Tally
    preset: Preset
    """The nearest to the target."""
    after: Tally
    steps: int


class Tuner:
    def __init__(self, runner: Runner, target: float, difficulty: str, kinds: Collection[Kind]) -> None:
        base = runner.venue.presets[difficulty]
        self._target, self._fixed = target, runner.venue.game.dice == "fixed"
        self._dials = list(dials_of(runner.venue, base, runner.cues, kinds))
        self._start: Setting = (0,) * len(self._dials)
        self._preset_at = partial(turned, base, self._dials)
        self._trials, self._reckoning = Trials(runner, self._preset_at), Reckoning(runner, self._preset_at)
        self._confirmed: dict[Setting, Tally] = {}

    def tune(self) -> Tuning:
        before = self._played(self._start)
        if self._fixed and TOLERANCE < self._target < 1 - TOLERANCE:
            return self._result(Finding.FIXED_DICE, self._start, before)
        by_dice = Search(self._dials, self._target, self._trials.rates)
        if by_dice.is_out_of_reach():
            return self._result(Finding.OUT_OF_REACH, by_dice.end, self._played(by_dice.end))
        on_target = abs(before.pass_rate - self._target) <= AIM and self._miss(self._start) <= TOLERANCE
        if not (on_target or self._settled_by_sums(by_dice.end)):
            for found in islice(by_dice.proposals(), _MOST_ATTEMPTS):
                if self._miss(found) <= TOLERANCE:
                    break
        best = min(self._confirmed, key=self._miss)
        finding = Finding.REACHED if self._miss(best) <= TOLERANCE else Finding.TOO_COARSE
        return self._result(finding, best, self._confirmed[best])

    def _settled_by_sums(self, end: Setting) -> bool:
        """Whether they find a setting, or show that there is none. A retry allows for their error."""
        error = 0.0
        for _ in range(_MOST_ATTEMPTS):
            found = next(Search(self._dials, self._target - error, self._reckoning.rates).proposals())
            allowed_for, error = error, self._fresh_rate(found) - self._reckoning.rate(found)
            if self._miss(found) <= AIM or abs(error - allowed_for) <= AIM:
                break
        if min(map(self._miss, self._confirmed)) <= TOLERANCE:
            return True
        ends = [self._start, end]
        played = zip(ends, self._trials.rates(ends, Precision.FAIR), strict=True)
        return abs(error) <= AIM and all(abs(rate - self._reckoning.rate(at)) <= LUCK for at, rate in played)

    def _fresh_rate(self, setting: Setting) -> float:
        if setting not in self._confirmed:
            self._confirmed[setting] = self._trials.on_fresh_dice(setting)
        return self._confirmed[setting].pass_rate

    def _miss(self, setting: Setting) -> float:
        return round(abs(self._fresh_rate(setting) - self._target), 9)

    def _played(self, setting: Setting) -> Tally:
        return self._trials.tallies([setting], Precision.CLOSE)[0]

    def _result(self, finding: Finding, setting: Setting, after: Tally) -> Tuning:
        return Tuning(finding, self._played(self._start), self._preset_at(setting), after, size(setting))
