"""The check: dice, a judge of their rolls, and the exact odds that follow from the two."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from typing import ClassVar

from tocsin.rules.dice import Dice

WATCHER = "watcher"
"""The role of whoever tries to notice: a sensor, a sentry or a searcher."""
INTRUDER = "intruder"
"""The role of whoever tries not to be noticed."""

ODDS_KEPT = 4096
"""For how many checks `odds` remembers its answer."""

Rolls = Mapping[str, int]
"""The total that each role rolled."""
Terms = tuple[tuple[str, int], ...]
"""Named numbers, in a form that a frozen check can hold."""


class Outcome(StrEnum):
    EVADED = "evaded"
    NEAR_MISS = "near_miss"
    DETECTED = "detected"

    @property
    def rank(self) -> int:
        """0, 1 or 2: the higher, the worse for the intruder."""
        return _RANKS[self]


_RANKS = {outcome: rank for rank, outcome in enumerate(Outcome)}
EVADED, NEAR_MISS, DETECTED = Outcome


def by_margin(margin: int, near: int = 4) -> Outcome:
    """The outcome of a roll that beats its target by `margin`. A negative margin is a failure."""
    if margin >= 0:
        return DETECTED
    return NEAR_MISS if margin >= -near else EVADED


def total_of(terms: Terms) -> int:
    return sum(value for _, value in terms)


def signed(terms: Mapping[str, int]) -> list[str]:
    """The terms that are not zero, as they are read out: `range +2`."""
    return [f"{name.replace('_', ' ')} {value:+}" for name, value in terms.items() if value]


def aside(parts: Sequence[str]) -> str:
    """The parts in brackets, to follow the number that they make up; nothing if there are none."""
    return f" ({', '.join(parts)})" if parts else ""


@dataclass(frozen=True, slots=True)
class Verdict:
    """An outcome and how it came about."""

    outcome: Outcome
    terms: dict[str, int]
    """Every number that went into it, by name."""
    degree: str | None
    """The game's own word for how well or badly it went, if it has one."""
    working: str
    """The arithmetic, as a clause that a game master can read out."""


class Check(ABC):
    """One attempt to notice, in which only the dice are still unknown.

    Subclasses are frozen dataclasses. `odds` requires that a better roll never harms the side
    that made it.
    """

    __slots__ = ()

    roll_under: ClassVar[bool] = False
    """Whether low rolls are the good ones."""

    @property
    @abstractmethod
    def dice(self) -> Mapping[str, Dice]:
        """What each role rolls. A role that does not roll is left out."""

    @abstractmethod
    def judge(self, rolls: Rolls) -> Outcome:
        """The outcome, given the total that each role in `dice` rolled."""

    @abstractmethod
    def explain(self, rolls: Rolls) -> Verdict:
        """The same outcome as `judge`, with its terms and its arithmetic."""


@dataclass(frozen=True, slots=True)
class Foregone(Check):
    """A check that the rules settle without dice."""

    outcome: Outcome
    why: str

    @property
    def dice(self) -> Mapping[str, Dice]:
        return {}

    def judge(self, rolls: Rolls) -> Outcome:
        return self.outcome

    def explain(self, rolls: Rolls) -> Verdict:
        return Verdict(self.outcome, {}, None, self.why)


@lru_cache(maxsize=ODDS_KEPT)
def odds(check: Check) -> Fraction:
    """The exact chance that `check` ends in detection.

    As the intruder's roll gets better, the roll that the watcher needs can only get better too.
    So this walks along that boundary, and calls `judge` once for each total and not for every pair.
    """
    dice, judge = check.dice, check.judge
    watcher_totals, watcher_ways = _worst_first(dice.get(WATCHER), check.roll_under)
    intruder_totals, intruder_ways = _worst_first(dice.get(INTRUDER), check.roll_under)
    enough = sum(watcher_ways)  # the ways to roll the watcher's present total or a better one
    all_ways = enough * sum(intruder_ways)
    watcher = zip(watcher_totals, watcher_ways, strict=True)
    rolls = {}
    rolls[WATCHER], its_ways = next(watcher)
    detections = 0
    for total, ways in zip(intruder_totals, intruder_ways, strict=True):
        rolls[INTRUDER] = total
        while judge(rolls) is not DETECTED:
            enough -= its_ways
            if not enough:
                return Fraction(detections, all_ways)
            rolls[WATCHER], its_ways = next(watcher)
        detections += ways * enough
    return Fraction(detections, all_ways)


def _worst_first(dice: Dice | None, roll_under: bool) -> tuple[Sequence[int], Sequence[int]]:
    if dice is None:
        return (0,), (1,)
    totals = range(dice.lowest, dice.highest + 1)
    # The ways are symmetric, so they read the same from either end.
    return totals[::-1] if roll_under else totals, dice.ways
