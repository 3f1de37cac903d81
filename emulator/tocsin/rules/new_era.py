"""Perception in New Era: Sol 366. A passive score always applies, and searching adds a d20."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tocsin.rules.check import (
    DETECTED,
    EVADED,
    INTRUDER,
    NEAR_MISS,
    WATCHER,
    Check,
    Foregone,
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
from tocsin.rules.sheet import Sense, Sheet, SheetError, feet, stat, trait

Feat = Literal["alert-1", "alert-2", "alert-3", "thorough-search", "distant-search", "peripheral-vision"]
Action = Literal["area", "something", "examine", "sense"]


class FeatRule(NamedTuple):
    perception: int
    """The Perception that the feat needs."""
    cost: int
    after: Feat | None = None
    """The tier that must be bought first."""
    passive: int = 0
    """What it adds to passive perception, on top of the earlier tiers."""


FEATS: Mapping[Feat, FeatRule] = {
    "alert-1": FeatRule(3, 20, passive=2),
    "alert-2": FeatRule(6, 60, "alert-1", passive=3),
    "alert-3": FeatRule(9, 130, "alert-2", passive=5),
    "thorough-search": FeatRule(3, 50),
    "distant-search": FeatRule(5, 75),
    "peripheral-vision": FeatRule(7, 70),
}

D20 = Dice(1, 20)
CRITICAL = "critical"
FEWEST_FRAMES = 2
FRAMES_IN_A_TURN = 3
EXAMINE_MS = 300_000
LARGEST_EXAMINED_MM = feet(4)
REACH_MM = feet(5)
DISTANT_REACH_MM = feet(50)
PERIPHERAL_MM = feet(100)

# The scores at which the Wisdom modifier goes up by one, starting from -4.
_MODIFIER_STEPS = (5, 7, 9, 10, 12, 13, 15, 17, 19, 21, 24, 27, 30)


@dataclass(frozen=True, kw_only=True)
class Sentry(Sheet):
    wisdom: int = stat(10, 1, 30, "The Wisdom score.")
    perception: int = stat(0, 0, 10, "The Perception skill.")
    specialty: int = stat(0, 0, 3, "The specialty in one sense. It lowers the difficulty.")
    circumstance: int = stat(0, -30, 30, "The referee's bonus or penalty for light, noise and the like.")
    feats: tuple[Feat, ...] = trait((), "Perception feats, each with its earlier tiers.")

    def __post_init__(self) -> None:
        super().__post_init__()
        errors = []
        for feat in self.feats:
            rule = FEATS[feat]
            if self.perception < rule.perception:
                errors.append(f"{feat} needs perception {rule.perception}, not {self.perception}")
            if rule.after and rule.after not in self.feats:
                errors.append(f"{feat} needs {rule.after} too")
        if errors:
            allowed = [feat for feat, rule in FEATS.items() if rule.perception <= self.perception]
            errors.append(f"perception {self.perception} allows {', '.join(allowed) or 'no feats'}")
            raise SheetError("feats", "; ".join(errors))

    @property
    def wisdom_modifier(self) -> int:
        return bisect_right(_MODIFIER_STEPS, self.wisdom) - 4

    @property
    def alert(self) -> int:
        """What the tiers of Alert add to passive perception."""
        return sum(FEATS[feat].passive for feat in set(self.feats))

    @property
    def feat_cost(self) -> int:
        return sum(FEATS[feat].cost for feat in set(self.feats))


@dataclass(frozen=True, kw_only=True)
class Character(Sentry):
    sense: Sense = trait("sight", "The sense that the specialty is in.")
    stealth: int = stat(0, -30, 60, "The whole bonus added to a Stealth roll.")


@dataclass(frozen=True, kw_only=True)
class Hidden(Sheet):
    difficulty: int = stat(15, 0, 100, "Its perception difficulty. 0 is plain sight.")
    sense: Sense = trait("sight", "The sense that finds it.")


@dataclass(frozen=True, slots=True)
class PerceptionCheck(Check):
    passive: Terms
    """What makes up passive perception; empty if it plays no part."""
    active: Terms
    """What is added to the watcher's d20; empty if the watcher is not searching."""
    hidden: int
    """An object's difficulty, or the bonus to a Stealth roll."""
    opposed: bool
    specialty: int
    peripheral: bool = False

    @property
    def dice(self) -> Mapping[str, Dice]:
        return {role: D20 for role, rolls in ((WATCHER, self.active), (INTRUDER, self.opposed)) if rolls}

    def judge(self, rolls: Rolls) -> Outcome:
        outcome = by_margin(self._best(rolls) - self._difficulty(rolls))
        return NEAR_MISS if self.peripheral and outcome is EVADED else outcome

    def explain(self, rolls: Rolls) -> Verdict:
        outcome, difficulty = self.judge(rolls), self._difficulty(rolls)
        margin = self._best(rolls) - difficulty
        terms = {**dict(self.passive), **dict(self.active), "specialty": -self.specialty}
        efforts, degree = [], None
        if self.passive:
            terms["passive"] = total_of(self.passive)
            bonuses = signed(dict(self.passive[1:]))
            parts = [f"wisdom {terms['wisdom']}", *bonuses] if bonuses else []
            efforts.append(f"passive {terms['passive']}{aside(parts)}")
        if self.active:
            terms["total"] = rolls[WATCHER] + total_of(self.active)
            efforts.append(
                f"search {terms['total']}{aside([f'roll {rolls[WATCHER]}', *signed(dict(self.active))])}"
            )
            if rolls[WATCHER] == D20.highest and terms["total"] >= difficulty:
                degree = CRITICAL
        parts = signed({"specialty": -self.specialty})
        if self.opposed:
            parts.insert(0, f"stealth {self.hidden} + roll {rolls[INTRUDER]}")
        elif parts:
            parts.insert(0, f"hidden {self.hidden}")
        terms |= {
            "stealth" if self.opposed else "hidden": self.hidden,
            "difficulty": difficulty,
            "margin": margin,
        }
        working = f"{' and '.join(efforts)} against {difficulty}{aside(parts)}"
        if outcome is not by_margin(margin):
            working += ", but peripheral vision notices movement"
        elif outcome is not DETECTED and terms.get("passive") == difficulty:
            working += ", and passive perception must be higher"
        return Verdict(outcome, terms, degree, working)

    def _difficulty(self, rolls: Rolls) -> int:
        return self.hidden + (rolls[INTRUDER] if self.opposed else 0) - self.specialty

    def _best(self, rolls: Rolls) -> int:
        """The highest difficulty noticed: passive perception must exceed it, a search need only meet it."""
        if not self.active:
            return total_of(self.passive) - 1
        total = rolls[WATCHER] + total_of(self.active)
        return max(total, total_of(self.passive) - 1) if self.passive else total


_PLAIN_SIGHT = Foregone(DETECTED, "in plain sight")


def sentry_check(
    sentry: Sentry,
    character: Character,
    *,
    distance_mm: int = 0,
    sneaking: bool = False,
    searching: bool = False,
) -> Check:
    """Does the sentry notice the character, passively or, if `searching`, either way?"""
    if not sneaking:
        return _PLAIN_SIGHT
    return PerceptionCheck(
        passive=_passive(sentry),
        active=_active(sentry) if searching else (),
        hidden=character.stealth,
        opposed=True,
        specialty=sentry.specialty,
        peripheral="peripheral-vision" in sentry.feats and distance_mm <= PERIPHERAL_MM,
    )


def passive_check(character: Character, hidden: Hidden) -> Check:
    """Does the character notice the object just by coming in?"""
    if not hidden.difficulty:
        return _PLAIN_SIGHT
    return PerceptionCheck(_passive(character), (), hidden.difficulty, False, _specialty(character, hidden))


def search_check(
    character: Character,
    hidden: Hidden,
    action: Action = "area",
    *,
    frames: int = FEWEST_FRAMES,
    distance_mm: int = 0,
    side_mm: int = 0,
) -> Check:
    """Does the action find the object, which is `distance_mm` away and `side_mm` along its longest side?

    `frames` is the time spent searching for something. It counts until the turn is over.
    """
    if frames < FEWEST_FRAMES:
        raise ValueError(f"a search takes at least {FEWEST_FRAMES} frames")
    if not hidden.difficulty:
        return _PLAIN_SIGHT
    reach_mm = DISTANT_REACH_MM if "distant-search" in character.feats else REACH_MM
    if action != "sense" and distance_mm > reach_mm:
        return Foregone(EVADED, "out of reach")
    if action == "examine" and side_mm > LARGEST_EXAMINED_MM:
        return Foregone(EVADED, "too large to examine")
    active = _active(character)
    if action == "something":
        further = min(frames, FRAMES_IN_A_TURN) - FEWEST_FRAMES
        active += (("further_frames", further * (3 if "thorough-search" in character.feats else 2)),)
    return PerceptionCheck((), active, hidden.difficulty, False, _specialty(character, hidden))


def _passive(sheet: Sentry) -> Terms:
    return ("wisdom", sheet.wisdom), ("alert", sheet.alert), ("circumstance", sheet.circumstance)


def _active(sheet: Sentry) -> Terms:
    return (
        ("perception", sheet.perception),
        ("wisdom_modifier", sheet.wisdom_modifier),
        ("circumstance", sheet.circumstance),
    )


def _specialty(character: Character, hidden: Hidden) -> int:
    return character.specialty if character.sense == hidden.sense else 0
