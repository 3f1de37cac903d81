"""The skill check of YAGS, by Samuel Penn: Perception x Awareness + d20 against a difficulty."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from tocsin.rules.check import (
    DETECTED,
    INTRUDER,
    NEAR_MISS,
    WATCHER,
    Check,
    Outcome,
    Rolls,
    Verdict,
    aside,
    by_margin,
)
from tocsin.rules.dice import Dice
from tocsin.rules.sheet import Sheet, stat

D20 = Dice(1, 20)
FUMBLE = 1
PROFESSIONAL = 4
"""From this Awareness up, routine work needs no roll."""
DEGREES = ("moderate", "good", "excellent", "superb", "fantastic", "amazing")
"""How well a check succeeded, for each ten points of margin."""


@dataclass(frozen=True, kw_only=True)
class Observer(Sheet):
    """Anyone who looks: a sentry, or a character who searches."""

    perception: int = stat(3, 0, 100, "The YAGS attribute Perception.")
    awareness: int = stat(2, 0, 100, "The YAGS skill Awareness.")


@dataclass(frozen=True, kw_only=True)
class Character(Observer):
    """The defaults are an ordinary person."""

    agility: int = stat(3, 0, 100, "The YAGS attribute Agility.")
    stealth: int = stat(2, 0, 100, "The YAGS skill Stealth. With 0, the character cannot sneak.")
    size: int = stat(5, 0, 100, "YAGS Size: 5 is a person.")


@dataclass(frozen=True, slots=True)
class AwarenessCheck(Check):
    """What sensors and sentries have in common. Each says how its difficulty is made up."""

    perception: int
    awareness: int
    stealth: tuple[int, int] | None
    """The intruder's attribute and Stealth skill, if they oppose the check."""
    patient: bool
    """With plenty of time, the watcher's die counts as 20."""

    @abstractmethod
    def difficulty(self, rolls: Rolls) -> int:
        """The total that the watcher must meet."""

    @abstractmethod
    def breakdown(self, rolls: Rolls) -> tuple[dict[str, int], list[str]]:
        """What makes up the difficulty: as named terms, and as they are read out."""

    @property
    def dice(self) -> Mapping[str, Dice]:
        if self.stealth:
            return {INTRUDER: D20} if self.patient else {WATCHER: D20, INTRUDER: D20}
        return {} if self.patient or self._is_routine(self.difficulty({})) else {WATCHER: D20}

    def judge(self, rolls: Rolls) -> Outcome:
        return self._attempt(self.difficulty(rolls), rolls)[0]

    def explain(self, rolls: Rolls) -> Verdict:
        difficulty = self.difficulty(rolls)
        outcome, die = self._attempt(difficulty, rolls)
        total = self.perception * self.awareness + die
        terms, parts = self.breakdown(rolls)
        terms = {
            "perception": self.perception,
            "awareness": self.awareness,
            "total": total,
            **terms,
            "difficulty": difficulty,
            "margin": total - difficulty,
        }
        added = f" + {'patience' if self.patient else 'roll'} {die}" if die else ""
        working = f"{self.perception}x{self.awareness}{added} = {total} against {difficulty}{aside(parts)}"
        if not die:
            working += ", no roll needed"
        elif die == FUMBLE:
            working += ", and a natural 1 always misses"
        degree = DEGREES[min((total - difficulty) // 10, len(DEGREES) - 1)] if outcome is DETECTED else None
        return Verdict(outcome, terms, degree, working)

    def _is_routine(self, difficulty: int) -> bool:
        return difficulty <= 0 or (
            not self.stealth
            and self.awareness >= PROFESSIONAL
            and self.perception * self.awareness >= difficulty
        )

    def _attempt(self, difficulty: int, rolls: Rolls) -> tuple[Outcome, int]:
        """The outcome, and what the watcher's die added to it: 0 if none was needed."""
        if self._is_routine(difficulty):
            return DETECTED, 0
        die = D20.highest if self.patient else rolls[WATCHER]
        outcome = by_margin(self.perception * self.awareness + die - difficulty)
        return NEAR_MISS if die == FUMBLE and outcome is DETECTED else outcome, die
