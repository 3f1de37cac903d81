"""Finding a small change of a venue that gives a scenario the pass rate that its designer wants.

Calculating a rate is hundreds of times quicker than simulating it, so the search first uses calculated rates.
Its answer is confirmed by playing games with fresh dice. If those show that the calculation is wrong for this
scenario, the search is repeated with simulated rates.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import islice

from tocsin.simulation.balancing import parameters
from tocsin.simulation.balancing.estimators import CalculatedRates, Precision, SimulatedRates
from tocsin.simulation.balancing.parameters import ParameterKind, Setting
from tocsin.simulation.balancing.runs import Runner, Tally
from tocsin.simulation.balancing.search import AIM, MEDIUM_PRECISION_ERROR, TOLERANCE, SettingSearch
from tocsin.venue.game.difficulty import Preset

_MOST_ATTEMPTS = 3


class TuningOutcome(Enum):
    REACHED = auto()
    OUT_OF_REACH = auto()
    """The target is not reached even with every parameter at its limit."""
    TOO_COARSE = auto()
    """The target lies between the settings that were tried."""
    FIXED_DICE = auto()


@dataclass(frozen=True)
class Tuning:
    outcome: TuningOutcome
    before: Tally
    preset: Preset
    """The preset that came nearest to the target."""
    after: Tally
    steps: int


class Tuner:
    def __init__(
        self, runner: Runner, target: float, difficulty: str, kinds: Collection[ParameterKind]
    ) -> None:
        base = runner.venue.presets[difficulty]
        self._target, self._fixed = target, runner.venue.game.dice == "fixed"
        self._parameters = list(parameters.parameters_of(runner.venue, base, runner.actions, kinds))
        self._start: Setting = (0,) * len(self._parameters)
        self._preset_at = partial(parameters.preset_with, base, self._parameters)
        self._simulated = SimulatedRates(runner, self._preset_at)
        self._calculated = CalculatedRates(runner, self._preset_at)
        self._confirmed: dict[Setting, Tally] = {}

    def tune(self) -> Tuning:
        before = self._played(self._start)
        if self._fixed and TOLERANCE < self._target < 1 - TOLERANCE:
            return self._result(TuningOutcome.FIXED_DICE, self._start, before)
        search = SettingSearch(self._parameters, self._target, self._simulated.rates)
        if search.is_out_of_reach():
            return self._result(TuningOutcome.OUT_OF_REACH, search.end, self._played(search.end))
        on_target = abs(before.pass_rate - self._target) <= AIM and self._distance(self._start) <= TOLERANCE
        if not (on_target or self._solved_by_calculation(search.end)):
            for found in islice(search.proposals(), _MOST_ATTEMPTS):
                if self._distance(found) <= TOLERANCE:
                    break
        best = min(self._confirmed, key=self._distance)
        outcome = TuningOutcome.REACHED if self._distance(best) <= TOLERANCE else TuningOutcome.TOO_COARSE
        return self._result(outcome, best, self._confirmed[best])

    def _solved_by_calculation(self, end: Setting) -> bool:
        """Whether calculation finds a setting or shows that there is none. Retries correct for its error."""
        error = 0.0
        for _ in range(_MOST_ATTEMPTS):
            found = next(
                SettingSearch(self._parameters, self._target - error, self._calculated.rates).proposals()
            )
            allowed_for, error = error, self._fresh_rate(found) - self._calculated.rate(found)
            if self._distance(found) <= AIM or abs(error - allowed_for) <= AIM:
                break
        if min(map(self._distance, self._confirmed)) <= TOLERANCE:
            return True
        ends = [self._start, end]
        played = zip(ends, self._simulated.rates(ends, Precision.MEDIUM), strict=True)
        return abs(error) <= AIM and all(
            abs(rate - self._calculated.rate(at)) <= MEDIUM_PRECISION_ERROR for at, rate in played
        )

    def _fresh_rate(self, setting: Setting) -> float:
        if setting not in self._confirmed:
            self._confirmed[setting] = self._simulated.on_fresh_dice(setting)
        return self._confirmed[setting].pass_rate

    def _distance(self, setting: Setting) -> float:
        return round(abs(self._fresh_rate(setting) - self._target), 9)

    def _played(self, setting: Setting) -> Tally:
        return self._simulated.tallies([setting], Precision.HIGH)[0]

    def _result(self, outcome: TuningOutcome, setting: Setting, after: Tally) -> Tuning:
        steps = parameters.step_count(setting)
        return Tuning(outcome, self._played(self._start), self._preset_at(setting), after, steps)
