"""Radar and thermal sensors in YAGS, which reach across kilometres."""

from dataclasses import dataclass
from math import isqrt
from typing import Literal

from tocsin.rules.check import Check, Rolls, signed
from tocsin.rules.yags import AwarenessCheck

Kind = Literal["radar", "thermal"]
Environment = Literal["very-noisy", "noisy", "standard", "clean", "empty"]

PERCEPTION_GRADES = {"civilian": 3, "military": 5, "scientific": 5}
ROUND_MS = 60_000
"""A long-range sensor sweeps once a minute."""
STANDARD_VOLUME = 10
"""A sensor of this many cubic metres has an increment of `STANDARD_INCREMENT_MM`."""
STANDARD_INCREMENT_MM = 1_000_000

_CUBIC_MM = 1000**3
_REACH_PERCENT = {"very-noisy": 1, "noisy": 10, "standard": 100, "clean": 1000, "empty": 10_000}


@dataclass(frozen=True, slots=True)
class LongRangeCheck(AwarenessCheck):
    """Difficulty rises with each whole increment of distance, and falls with Size."""

    increments: int
    size: int

    def difficulty(self, rolls: Rolls) -> int:
        return sum(self._modifiers().values())

    def breakdown(self, rolls: Rolls) -> tuple[dict[str, int], list[str]]:
        modifiers = self._modifiers()
        return {"increments": self.increments, **modifiers}, signed(modifiers)

    def _modifiers(self) -> dict[str, int]:
        return {"range": 5 * self.increments, "size": -3 * self.size}


def long_range_check(
    kind: Kind,
    *,
    perception: int = 3,
    awareness: int = 4,
    distance_mm: int = 0,
    volume: float = STANDARD_VOLUME,
    increment_mm: int | None = None,
    environment: Environment = "standard",
    size: int = 5,
) -> Check:
    """Does the sensor pick up a target of this Size? Stealth and gear make no difference.

    The distance increment follows from `volume`, in cubic metres, unless `increment_mm` gives it.
    """
    if volume <= 0 or (increment_mm is not None and increment_mm <= 0):
        raise ValueError("a long-range sensor's volume and increment must be above 0")
    percent = _REACH_PERCENT[environment]
    if kind == "thermal" and percent > 100:
        percent = percent * percent // 100
    if increment_mm is None:
        # The increment is a square root. Comparing squares keeps its edges exact.
        cubic_mm = max(1, round(volume * _CUBIC_MM))
        distance_squared = (100 * distance_mm) ** 2 * STANDARD_VOLUME * _CUBIC_MM
        increments = isqrt(distance_squared // (cubic_mm * (STANDARD_INCREMENT_MM * percent) ** 2))
    else:
        increments = 100 * distance_mm // (increment_mm * percent)
    return LongRangeCheck(
        perception, awareness, stealth=None, patient=False, increments=increments, size=size
    )
