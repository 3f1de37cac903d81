"""The six sensor suites of YAGS, and what an intruder can do about each."""

from dataclasses import dataclass
from enum import StrEnum

from tocsin.rules.check import INTRUDER, Check, Rolls, signed
from tocsin.rules.yags import FUMBLE, AwarenessCheck

PERCEPTION_GRADES = {"typical": 3, "complete": 5, "extensive": 7}
AWARENESS_GRADES = {"off-the-shelf": 4, "good": 8, "top-end": 12}
BASE_DIFFICULTY = 10
DNA_TL = 9
"""From this tech level a chemical sensor's detection names everyone present."""


class Suite(StrEnum):
    MOTION = "motion"
    SOUND = "sound"
    TREMOR = "tremor"
    LIFE = "life"
    HEAT = "heat"
    CHEMICAL = "chemical"

    @property
    def from_tl(self) -> int:
        """The first tech level at which the suite exists."""
        return 8 if self == "life" else 7

    @property
    def falloff(self) -> bool:
        """Whether distance makes its check harder, unless a venue says otherwise."""
        return self in ("motion", "sound")

    @property
    def per_visit(self) -> bool:
        """Whether it senses presence, and so rolls once a visit instead of once a round."""
        return self in ("life", "heat", "chemical")


@dataclass(frozen=True, slots=True)
class SensorCheck(AwarenessCheck):
    """Difficulty is 10, or a Stealth roll with boots, plus range and shielding."""

    boots: int
    range: int
    shielding: int

    def difficulty(self, rolls: Rolls) -> int:
        return self._base(rolls) + self.range + self.shielding

    def breakdown(self, rolls: Rolls) -> tuple[dict[str, int], list[str]]:
        base = self._base(rolls)
        terms = {"range": self.range, "shielding": self.shielding}
        parts = signed(terms)
        terms["base"] = base
        if not self.stealth:
            return terms, [f"base {base}", *parts] if parts else parts
        agility, stealth = self.stealth
        terms.update(agility=agility, stealth=stealth, boots=self.boots)
        sneak = f"stealth {agility}x{stealth} + roll {rolls[INTRUDER]}"
        if self.boots:
            sneak += f" + boots {self.boots}"
        if rolls[INTRUDER] == FUMBLE:
            sneak = f"base {base} as stealth rolled a natural 1"
        elif base == BASE_DIFFICULTY:
            sneak = f"base {base} as {sneak} is no better"
        return terms, [sneak, *parts]

    def _base(self, rolls: Rolls) -> int:
        if not self.stealth or rolls[INTRUDER] == FUMBLE:
            return BASE_DIFFICULTY
        agility, stealth = self.stealth
        # Trying to sneak is never worse than not trying.
        return max(BASE_DIFFICULTY, agility * stealth + rolls[INTRUDER] + self.boots)


def range_penalty(distance_mm: int, tl: int) -> int:
    """One point for each whole metre at TL7, two metres at TL8 and five from TL9."""
    return distance_mm // (1000 if tl <= 7 else 2000 if tl == 8 else 5000)


def sensor_check(
    suite: Suite,
    *,
    perception: int = 3,
    awareness: int = 4,
    tl: int = 8,
    distance_mm: int = 0,
    falloff: bool | None = None,
    sneaking: bool = False,
    agility: int = 3,
    stealth: int = 2,
    knows: bool = False,
    gear: int = 0,
) -> Check:
    """A sensor's check against one intruder.

    `sneaking` means that the intruder is trying to be stealthy and has not forfeited it by being
    loud. `knows` says whether they know of this sensor. `gear` is their best bonus against this
    suite: boots against tremors, a shield against life and heat sensors.
    """
    if tl < suite.from_tl:
        raise ValueError(f"{suite} sensors exist from TL{suite.from_tl}, not at TL{tl}")
    tremor = suite == "tremor"
    opposed = sneaking and stealth > 0 and (knows if tremor else suite in ("motion", "sound"))
    fades = suite.falloff if falloff is None else falloff
    return SensorCheck(
        perception,
        awareness,
        stealth=(agility, stealth) if opposed else None,
        patient=False,
        boots=gear if tremor and opposed else 0,
        range=range_penalty(distance_mm, tl) if fades else 0,
        shielding=0 if tremor else gear,
    )
