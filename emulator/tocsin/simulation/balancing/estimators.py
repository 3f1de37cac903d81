"""Two ways to estimate the party's pass rate at a setting: by simulating games, and by calculation."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from itertools import product

from tocsin.simulation.balancing.parameters import Setting
from tocsin.simulation.balancing.runs import Batch, Runner, Tally
from tocsin.simulation.play import odds_by_round
from tocsin.venue.game.difficulty import Preset

RUNS_BY_PRECISION = (range(200), range(200, 800), range(800, 3200))
CONFIRMING_RUNS = 6400


class Precision(IntEnum):
    LOW = 0
    MEDIUM = 1
    HIGH = 2


Estimator = Callable[[Sequence[Setting], Precision], list[float]]
"""Gives each setting's pass rate."""


class SimulatedRates:
    """Plays games. Every setting gets the same dice, so a few hundred runs are enough to compare them."""

    def __init__(self, runner: Runner, preset_at: Callable[[Setting], Preset]) -> None:
        self._runner, self._preset_at = runner, preset_at
        self._fixed = runner.venue.game.dice == "fixed"
        self._played: dict[tuple[Setting, range], Tally] = {}
        self._next_fresh = RUNS_BY_PRECISION[-1].stop

    def rates(self, settings: Sequence[Setting], precision: Precision) -> list[float]:
        return [tally.pass_rate for tally in self.tallies(settings, precision)]

    def tallies(self, settings: Sequence[Setting], precision: Precision) -> list[Tally]:
        parts = [range(1)] if self._fixed else RUNS_BY_PRECISION[: precision + 1]
        new = [key for key in product(dict.fromkeys(settings), parts) if key not in self._played]
        self._played.update(zip(new, self._runner.tally([self._batch(*key) for key in new]), strict=True))
        tallies = [Tally() for _ in settings]
        for (setting, tally), runs in product(zip(settings, tallies, strict=True), parts):
            tally.add(self._played[setting, runs])
        return tallies

    def on_fresh_dice(self, setting: Setting) -> Tally:
        first = self._next_fresh
        self._next_fresh += 1 if self._fixed else CONFIRMING_RUNS
        return self._runner.tally([self._batch(setting, range(first, self._next_fresh))])[0]

    def _batch(self, setting: Setting, runs: range) -> Batch:
        return Batch(runs, "tuned", self._preset_at(setting))


class CalculatedRates:
    """Calculates the rate from one dry run, as the odds that no zone uses up its strikes.

    That is exact for a scenario with only sensors. It is approximate where one roll changes later ones, as
    with sentries, or where commands clear strikes or raise the alarm.
    """

    def __init__(self, runner: Runner, preset_at: Callable[[Setting], Preset]) -> None:
        self._runner, self._preset_at = runner, preset_at
        self._rates: dict[Setting, float] = {}

    def rates(self, settings: Sequence[Setting], _precision: Precision) -> list[float]:
        return [self.rate(setting) for setting in settings]

    def rate(self, setting: Setting) -> float:
        if setting not in self._rates:
            venue = self._runner.venue.with_preset(self._preset_at(setting))
            by_zone: defaultdict[str, list[Fraction]] = defaultdict(list)
            for name, odds in odds_by_round(venue, self._runner.actions, self._runner.ends_ms).items():
                by_zone[venue.watchers[name].zone] += odds
            self._rates[setting] = math.prod(
                _odds_of_fewer_than(venue.zones[zone].strikes, odds) for zone, odds in by_zone.items()
            )
        return self._rates[setting]


def _odds_of_fewer_than(strikes: int, odds: Iterable[Fraction]) -> float:
    """Return the odds of fewer than `strikes` detections, in rounds that have these odds."""
    exactly = [1.0] + [0.0] * (strikes - 1)
    for seen in map(float, odds):
        exactly = [
            same * (1 - seen) + less * seen for same, less in zip(exactly, [0, *exactly], strict=False)
        ]
    return sum(exactly)
