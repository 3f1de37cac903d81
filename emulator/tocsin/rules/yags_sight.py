"""Sight in YAGS: a sentry spotting a figure, and a character searching for a thing."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

from tocsin.rules.check import EVADED, INTRUDER, Check, Foregone, Rolls, Terms, signed, total_of
from tocsin.rules.sheet import Sheet, stat, trait
from tocsin.rules.yags import FUMBLE, AwarenessCheck, Character, Observer

Cover = Literal["minimal", "poor", "ordinary", "half", "most", "full"]

HUMAN_SIZE = 5
RANGE_MM = 100_000
"""How far someone sees without strain, for each point of Perception."""
PLENTY_OF_TIME_MS = 300_000
"""How long a search takes when its die is to count as 20."""

_COVER_BONUS = {"half": 10, "most": 20}
_STEALTH_DIVISOR = {"poor": 2, "minimal": 4}
_BANDS_M = (100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_000)
_LAST_BAND_M = 50_000


@dataclass(frozen=True, kw_only=True)
class Sentry(Observer):
    cover: Cover = trait("ordinary", "What an intruder has to hide behind, from where the sentry stands.")
    patient: bool = trait(False, "The sentry has plenty of time, so its die counts as 20.")


@dataclass(frozen=True, kw_only=True)
class Hidden(Sheet):
    difficulty: int = stat(20, 0, 1000, "The difficulty of spotting it. A search halves it.")


@dataclass(frozen=True, slots=True)
class SightCheck(AwarenessCheck):
    modifiers: Terms
    stealth_divisor: int = 1
    out_of_range: bool = False
    looking: bool = False

    def difficulty(self, rolls: Rolls) -> int:
        # Counted in eighths, so that a quartered roll can still be halved and is rounded only once.
        eighths = 8 * self._hiding(rolls) // self.stealth_divisor + 8 * total_of(self.modifiers)
        if self.out_of_range:
            eighths *= 2
        if self.looking:
            eighths //= 2
        return max(0, (eighths + 4) // 8)

    def breakdown(self, rolls: Rolls) -> tuple[dict[str, int], list[str]]:
        terms = dict(self.modifiers)
        parts = signed(terms)
        if self.stealth:
            perception, stealth = self.stealth
            terms.update(hiding=self._hiding(rolls), stealth=stealth, stealth_divisor=self.stealth_divisor)
            hiding = f"hiding {perception}x{stealth} + roll {rolls[INTRUDER]}"
            if rolls[INTRUDER] == FUMBLE:
                hiding = "hiding fails on a natural 1"
            elif self.stealth_divisor > 1:
                cut = "halved" if self.stealth_divisor == 2 else "quartered"
                hiding += f" = {terms['hiding']} {cut} for lack of cover"
            parts.insert(0, hiding)
        if self.out_of_range:
            terms["range_multiplier"] = 2
            parts.append("doubled beyond spotting range")
        if self.looking:
            terms["looking_divisor"] = 2
            parts.append("halved by looking")
        return terms, parts

    def _hiding(self, rolls: Rolls) -> int:
        if not self.stealth or rolls[INTRUDER] == FUMBLE:
            return 0
        return self.stealth[0] * self.stealth[1] + rolls[INTRUDER]


def distance_penalty(distance_mm: int) -> int:
    """5 from 50 m, 10 from 100 m, and 10 more for about each doubling."""
    metres = distance_mm // 1000
    if metres < _BANDS_M[0]:
        return 5 if metres >= 50 else 0
    return 10 * (bisect_right(_BANDS_M, metres) + (metres // _LAST_BAND_M).bit_length())


def sentry_check(
    sentry: Sentry,
    character: Character,
    *,
    distance_mm: int = 0,
    sneaking: bool = False,
    camouflage: int = 1,
    looking: bool = False,
) -> Check:
    """Does the sentry see the character? `camouflage` multiplies the distance."""
    if sentry.cover == "full":
        return Foregone(EVADED, "nothing shows from behind full cover")
    seems_mm = distance_mm * camouflage
    return SightCheck(
        sentry.perception,
        sentry.awareness,
        stealth=(character.perception, character.stealth) if sneaking and character.stealth else None,
        patient=sentry.patient,
        modifiers=(
            ("distance_and_camouflage" if camouflage > 1 else "distance", distance_penalty(seems_mm)),
            ("size", 5 * (HUMAN_SIZE - character.size)),
            ("cover", _COVER_BONUS.get(sentry.cover, 0)),
        ),
        stealth_divisor=_STEALTH_DIVISOR.get(sentry.cover, 1),
        out_of_range=seems_mm > sentry.perception * RANGE_MM,
        looking=looking,
    )


def search_check(
    character: Character, hidden: Hidden, *, distance_mm: int = 0, patient: bool = False
) -> Check:
    """Does the character, looking actively, find the object?"""
    return SightCheck(
        character.perception,
        character.awareness,
        stealth=None,
        patient=patient,
        modifiers=(("hidden", hidden.difficulty), ("distance", distance_penalty(distance_mm))),
        out_of_range=distance_mm > character.perception * RANGE_MM,
        looking=True,
    )
