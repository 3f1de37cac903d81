"""Hiding and seeking in Go Action Fun Time: pools of d6, with difficulty dice (DD) on the hider's side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tocsin.rules.check import (
    DETECTED,
    EVADED,
    INTRUDER,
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
from tocsin.rules.dice import MOST_DICE, Dice
from tocsin.rules.sheet import Sense, Sheet, SheetError, feet, stat, trait

Size = Literal["large", "medium", "small", "tiny"]

SIZE_DD: Mapping[Size, int] = {"large": 1, "medium": 2, "small": 3, "tiny": 4}
DEAFENING_DB = 150
"""Anything louder than this deafens."""

_CONVERSATION_DB = (60, 65)
_EARSHOT_MM = feet(30)
_MINUTE_MS = 60_000


@dataclass(frozen=True, kw_only=True)
class Seeker(Sheet):
    core: int = stat(3, 1, MOST_DICE, "The dice that every pool starts from.")
    perception: int = stat(0, -20, 20, "Dice added when seeking.")
    encumbrance: int = stat(0, 0, 20, "Dice lost to armour and load, whether seeking or hiding.")
    grace: int = stat(
        3, 0, 60, "The mental grace period: for how many minutes a stench keeps its full force."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_pool(self.seeking_pool)

    @property
    def seeking_pool(self) -> int:
        return max(1, self.core + self.perception - self.encumbrance)

    def stench_dd(self, strength: int, elapsed_ms: int) -> int:
        """What is left of a stench's penalty: all of it for the grace period, then one less each minute."""
        return max(0, strength - max(0, elapsed_ms // _MINUTE_MS - self.grace))


@dataclass(frozen=True, kw_only=True)
class Conditions(Sheet):
    """What stands between a seeker and whatever is sought."""

    sense: Sense = trait("sight", "The sense that does the seeking.")
    dd: int = stat(0, -MOST_DICE, MOST_DICE, "The referee's own difficulty dice, whatever the sense.")
    lighting: int = stat(0, 0, 6, "Sight: DD for darkness. 0 is bright.")
    particulates: int = stat(0, 0, 6, "Sight: DD for smoke, fog or dust.")
    ambient_db: int = stat(60, 0, 200, "Hearing: how loud the place is in the fiction.")
    soft_db: int = stat(50, 0, 200, "Hearing: how loud a soft noise is in the fiction.")
    upwind_mph: int = stat(0, -200, 200, "Smell: the wind, if the seeker is upwind. Negative if downwind.")

    def difficulty(self, noise_db: int, distance_mm: int, stench: int) -> Terms:
        """The difficulty dice, by cause."""
        causes: Terms = ()
        if self.sense == "sight":
            causes = ("lighting", self.lighting), ("particulates", self.particulates)
        elif self.sense == "hearing":
            quiet, loud = _CONVERSATION_DB
            causes = (
                ("distance", max(0, distance_mm // _EARSHOT_MM - 1)),
                ("noise", max(0, quiet - noise_db) // 10 - max(0, noise_db - loud) // 10),
                ("ambient", max(0, self.ambient_db - loud) // 10),
            )
        elif self.sense == "smell":
            causes = ("wind", int(self.upwind_mph / 5)), ("stench", stench)
        return ("dd", self.dd), *causes


@dataclass(frozen=True, kw_only=True)
class Sentry(Conditions, Seeker):
    loud_db: int = stat(80, 0, 200, "Hearing: how loud a loud noise is in the fiction.")

    def noise_db(self, loud: bool) -> int:
        return self.loud_db if loud else self.soft_db

    def is_deafened_by(self, loud: bool) -> bool:
        """Whether a loud noise, or a soft one, makes this sentry deaf."""
        return self.sense == "hearing" and self.noise_db(loud) > DEAFENING_DB


@dataclass(frozen=True, kw_only=True)
class Character(Seeker):
    dexterity: int = stat(0, -20, 20, "Dice added when hiding.")
    size: int = stat(0, -20, 20, "Dice lost when hiding. 0 is a person.")
    odourless: bool = trait(False, "Made of metal or the like, so that no nose finds the character.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_pool(self.hiding_pool)

    @property
    def hiding_pool(self) -> int:
        return self.core + self.dexterity - self.size - self.encumbrance


@dataclass(frozen=True, kw_only=True)
class Hidden(Conditions):
    size: Size = trait("medium", "From large (bigger than a person) to tiny (hard to pick up).")
    hidden: int = stat(0, 0, 6 * MOST_DICE, "The total that its hider rolled, if it was hidden on purpose.")
    odourless: bool = trait(False, "Made of metal or the like, so that no nose finds it.")


@dataclass(frozen=True, slots=True)
class Contest(Check):
    seeker: Dice
    against: Dice | None
    causes: Terms
    """What put the dice in the pool that the seeker must beat."""
    hidden: int = 0
    """A total rolled earlier, by whoever hid the object."""

    @property
    def dice(self) -> Mapping[str, Dice]:
        return {WATCHER: self.seeker, INTRUDER: self.against} if self.against else {WATCHER: self.seeker}

    def judge(self, rolls: Rolls) -> Outcome:
        return by_margin(rolls[WATCHER] - self._to_beat(rolls) - 1)

    def explain(self, rolls: Rolls) -> Verdict:
        total, to_beat = rolls[WATCHER], self._to_beat(rolls)
        terms = dict(self.causes)
        sides = [f"{self.against} rolled {rolls[INTRUDER]}{aside(signed(terms))}"] if self.against else []
        if self.hidden:
            terms["hidden"] = self.hidden
            sides.append(f"hidden {self.hidden}")
        terms.update(pool=self.seeker.count, total=total, difficulty=to_beat, margin=total - to_beat - 1)
        working = f"{self.seeker} rolled {total} against {' + '.join(sides)}"
        if len(sides) > 1:
            working += f" = {to_beat}"
        if total == to_beat:
            working += ", and a tie goes to the hider"
        return Verdict(self.judge(rolls), terms, None, working)

    def _to_beat(self, rolls: Rolls) -> int:
        return rolls[INTRUDER] + self.hidden if self.against else self.hidden


def sentry_check(
    sentry: Sentry,
    character: Character,
    *,
    distance_mm: int = 0,
    sneaking: bool = False,
    loud: bool = False,
    stench: int = 0,
    deafened: bool = False,
    cap: bool = False,
) -> Check:
    """Does the sentry find the character? `stench` is what `Seeker.stench_dd` gives.

    A pool of over 100 dice is a `ValueError`, unless `cap` says to stop at 100: a game in
    progress cannot refuse a distance that it has just measured.
    """
    if impossible := _impossible_check(sentry, character.odourless, deafened):
        return impossible
    causes = sentry.difficulty(sentry.noise_db(loud), distance_mm, stench)
    if sneaking:
        causes = ("hiding", character.hiding_pool), *causes
    return _contest(sentry, causes, fewest=1 if sneaking else 0, cap=cap)


def search_check(
    character: Character, hidden: Hidden, *, distance_mm: int = 0, stench: int = 0, cap: bool = False
) -> Check:
    """Does the character find the object? The keywords are those of `sentry_check`."""
    if impossible := _impossible_check(hidden, hidden.odourless):
        return impossible
    causes = ("size", SIZE_DD[hidden.size]), *hidden.difficulty(hidden.soft_db, distance_mm, stench)
    return _contest(character, causes, hidden=hidden.hidden, cap=cap)


def _require_pool(count: int) -> None:
    if count > MOST_DICE:
        raise SheetError(
            "core", f"with the other stats it makes a pool of {count} dice; the most is {MOST_DICE}"
        )


def _impossible_check(conditions: Conditions, odourless: bool, deafened: bool = False) -> Check | None:
    if conditions.sense == "smell" and odourless:
        return Foregone(EVADED, "there is nothing to smell")
    if conditions.sense == "hearing" and (deafened or conditions.ambient_db > DEAFENING_DB):
        return Foregone(EVADED, f"deafened by more than {DEAFENING_DB} dB")
    return None


def _contest(seeker: Seeker, causes: Terms, *, fewest: int = 0, hidden: int = 0, cap: bool) -> Check:
    count = max(fewest, total_of(causes))
    if not count and not hidden:
        return Foregone(DETECTED, f"no difficulty dice to beat{aside(signed(dict(causes)))}")
    against = Dice(min(count, MOST_DICE) if cap else count, 6) if count else None
    return Contest(Dice(seeker.seeking_pool, 6), against, causes, hidden)
