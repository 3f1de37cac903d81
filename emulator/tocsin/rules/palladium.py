"""A percentile house rule for perception in Palladium's games: roll d100 at or under a score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from tocsin.rules.check import (
    DETECTED,
    INTRUDER,
    NEAR_MISS,
    WATCHER,
    Check,
    Outcome,
    Rolls,
    Terms,
    Verdict,
    aside,
    by_margin,
    signed,
    total_of,
)
from tocsin.rules.dice import Dice
from tocsin.rules.sheet import Sense, Sheet, stat, trait

Skill = Literal["detect-ambush", "detect-concealment"]
Power = Literal["advanced-sight", "heightened-hearing", "heightened-smell", "radar", "night-stalking"]
Grade = Literal["very-easy", "easy", "normal", "moderate", "difficult", "very-difficult", "impossible"]

GRADES: Mapping[Grade, int] = {
    "very-easy": 20,
    "easy": 5,
    "normal": 0,
    "moderate": -10,
    "difficult": -25,
    "very-difficult": -40,
    "impossible": -55,
}
D100 = Dice(1, 100)
BLUNDER = "critical failure"
"""The degree of a roll of 00."""
ROUND_MS = 15_000
"""How long a search takes, and how long a blunder distracts."""

_SURE, _DOUBLE_ZERO = 1, 100
_NEAR_MISS_BY = 20
_SENSE_POWERS: Mapping[Sense, tuple[Power, int]] = {
    "sight": ("advanced-sight", 10),
    "hearing": ("heightened-hearing", 10),
    "smell": ("heightened-smell", 5),
}
# By whether the watcher faces the prowler: the grade if the prowl is made, and if it fails.
_PROWL_GRADES = {
    True: (GRADES["difficult"], GRADES["easy"]),
    False: (GRADES["very-difficult"], GRADES["moderate"]),
}


@dataclass(frozen=True, kw_only=True)
class Observer(Sheet):
    iq: int = stat(10, 1, 60, "I.Q.")
    me: int = stat(10, 1, 60, "Mental Endurance.")
    pp: int = stat(10, 1, 60, "Physical Prowess.")
    d6: int = stat(3, 1, 6, "The d6 that was rolled once, at first level.")
    level: int = stat(1, 1, 30, "The experience level.")
    skills: tuple[Skill, ...] = trait((), "Skills that sharpen perception.")
    powers: tuple[Power, ...] = trait((), "Powers, or implants that work like them.")

    @property
    def perception(self) -> int:
        """The percentile score, before skills, powers and circumstances."""
        iq_bonus = min(self.iq, 30) - 14 if self.iq >= 16 else 0
        return self.iq + self.me + self.pp // 2 + iq_bonus + self.d6 + 2 * (self.level - 1)

    @property
    def distraction(self) -> int:
        """On this observer's 00: what companions lose, and what those who hunt them gain."""
        return max(0, (100 - self.perception) // 10)


@dataclass(frozen=True, kw_only=True)
class Hidden(Sheet):
    """How hard something is to notice, and by which sense."""

    grade: Grade = trait("normal", "How hard the roll is when nobody prowls.")
    sense: Sense = trait("sight", "The sense in use, which decides the powers that help.")
    dark: bool = trait(False, "It is dark, so night stalking helps.")


@dataclass(frozen=True, kw_only=True)
class Sentry(Hidden, Observer):
    facing: bool = trait(True, "The sentry faces the way that a prowler comes.")


@dataclass(frozen=True, kw_only=True)
class Character(Observer):
    prowl: int = stat(0, 0, 98, "The Prowl skill, in percent. With none, the character cannot sneak.")


@dataclass(frozen=True, slots=True)
class PercentileCheck(Check):
    roll_under: ClassVar[bool] = True

    perception: int
    bonuses: Terms
    grade: int
    """The grade that applies unless a prowl is made."""
    prowl: int = 0
    prowled_grade: int = 0

    @property
    def dice(self) -> Mapping[str, Dice]:
        return {WATCHER: D100, INTRUDER: D100} if self.prowl else {WATCHER: D100}

    def judge(self, rolls: Rolls) -> Outcome:
        roll = rolls[WATCHER]
        if roll == _SURE:
            return DETECTED
        outcome = by_margin(self._target(rolls) - roll, _NEAR_MISS_BY)
        return NEAR_MISS if roll == _DOUBLE_ZERO and outcome is DETECTED else outcome

    def explain(self, rolls: Rolls) -> Verdict:
        roll, target = rolls[WATCHER], self._target(rolls)
        terms = dict(self.bonuses)
        parts, grade = signed(terms), self._grade(rolls)
        if self.prowl:
            terms["prowl"] = self.prowl
            made = "succeeds" if rolls[INTRUDER] <= self.prowl else "fails"
            parts.append(f"{grade:+} as prowl {self.prowl}% {made} on {rolls[INTRUDER]}")
        else:
            parts += signed({"grade": grade})
        terms.update(perception=self.perception, grade=grade, target=target, margin=target - roll)
        if parts:
            parts.insert(0, f"perception {self.perception}")
        working = f"rolled {roll % 100:02} against {target}%{aside(parts)}"
        if roll == _SURE:
            working += ", and 01 always succeeds"
        elif roll == _DOUBLE_ZERO:
            working += ", and 00 always fails"
        return Verdict(self.judge(rolls), terms, BLUNDER if roll == _DOUBLE_ZERO else None, working)

    def _grade(self, rolls: Rolls) -> int:
        return self.prowled_grade if self.prowl and rolls[INTRUDER] <= self.prowl else self.grade

    def _target(self, rolls: Rolls) -> int:
        return self.perception + total_of(self.bonuses) + self._grade(rolls)


def sentry_check(
    sentry: Sentry, character: Character, *, sneaking: bool = False, searching: bool = False, blunder: int = 0
) -> Check:
    """Does the sentry notice the character? `blunder` is the bonus or penalty from somebody's 00."""
    bonuses = _bonuses(sentry, sentry, searching, blunder)
    if not (sneaking and character.prowl):
        return PercentileCheck(sentry.perception, bonuses, GRADES[sentry.grade])
    made, failed = _PROWL_GRADES[sentry.facing]
    return PercentileCheck(sentry.perception, bonuses, failed, character.prowl, made)


def search_check(character: Character, hidden: Hidden, *, blunder: int = 0) -> Check:
    """Does a round of searching find the object?"""
    return PercentileCheck(
        character.perception, _bonuses(character, hidden, True, blunder), GRADES[hidden.grade]
    )


def _bonuses(observer: Observer, hidden: Hidden, searching: bool, blunder: int) -> Terms:
    power, bonus = _SENSE_POWERS.get(hidden.sense, (None, 0))
    helping = {power: bonus, "radar": 10, "night-stalking": 5 if hidden.dark else 0}
    powers = sum(helping.get(name, 0) for name in set(observer.powers))
    return (
        ("skills", 5 * len(set(observer.skills))),
        ("powers", powers),
        ("searching", 10 if searching else 0),
        ("blunder", blunder),
    )
