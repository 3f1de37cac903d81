"""What a simulated input senses of one body at one spot. Holding and blind times are in `room.py`."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

from tocsin.simulation.plan import geometry
from tocsin.simulation.plan.geometry import Box, Point, Polygon, Spot, Wall
from tocsin.venue.inputs.base import RUN_SPEED, Imitation
from tocsin.venue.plan import Part

RANGE_STEP_MM = 250
"""The radars' drivers round a distance down to a multiple of this."""
WALL_DB = 20
"""How much quieter each wall makes a sound."""
NEAREST_M = 0.3
"""No foot comes nearer than this to a microphone."""


class Effort(NamedTuple):
    """How fast a body moves, and how loud it is."""

    speed: float
    """Metres a second."""
    dbfs: float
    """What a microphone a metre away reads."""


class Pace(StrEnum):
    SNEAK = "sneak"
    WALK = "walk"
    RUN = "run"

    @property
    def effort(self) -> Effort:
        return _EFFORTS[self]

    @property
    def speed(self) -> float:
        return self.effort.speed


_EFFORTS = {Pace.SNEAK: Effort(0.6, -36), Pace.WALK: Effort(1.4, -25), Pace.RUN: Effort(RUN_SPEED, -14)}
STILL = Effort(0, -math.inf)
NOISE_DBFS = -4
"""The loudness of a deliberate noise, such as a shout."""


class PartSpec(NamedTuple):
    """How a kind of part behaves, unless the venue says otherwise."""

    reach: float
    cone: float
    walls: Literal["stop", "muffle", "pass"]
    needs_motion: bool
    hold_ms: int = 0
    blind_ms: int = 0
    loud_speed: float = math.inf


PART_SPECS: dict[Part, PartSpec] = {
    "pir": PartSpec(7, 110, "stop", needs_motion=True, hold_ms=2000, blind_ms=3000),
    "microphone": PartSpec(20, 360, "muffle", needs_motion=False, hold_ms=500),
    "radar": PartSpec(6, 120, "pass", needs_motion=False, hold_ms=5000),
    "thermopile": PartSpec(5, 60, "stop", needs_motion=False),
    "tremor": PartSpec(3, 360, "pass", needs_motion=True, hold_ms=500, loud_speed=RUN_SPEED),
    "mat": PartSpec(0.5, 360, "stop", needs_motion=False),
    "sniffer": PartSpec(1.5, 360, "stop", needs_motion=False, hold_ms=5000),
    "camera": PartSpec(12, 90, "stop", needs_motion=False),
}


@dataclass(frozen=True, eq=False)
class SimulatedInput:
    """One input at its place on the plan."""

    acts_as: Part
    spec: PartSpec
    imitation: Imitation
    position: Point
    facing: float | None
    area: Polygon | None
    plan_walls: tuple[Wall, ...]
    _by_effort: dict[Effort, "SimulatedInput"] = field(default_factory=dict, init=False, repr=False)

    @property
    def reach(self) -> float:
        return self.spec.reach

    @property
    def measures_distance(self) -> bool:
        return self.imitation.measures_distance

    @property
    def cone(self) -> float:
        return 360 if self.facing is None else self.spec.cone

    @cached_property
    def box(self) -> Box:
        """It senses nothing outside this."""
        if self.area:
            return Box.around(self.area)
        half = self.cone / 2
        angles = [angle for angle in range(0, 360, 90) if abs(self._off_axis(angle)) < half]
        ends = [(self.facing or 0) + side for side in (-half, half)]
        rim = (geometry.towards(self.position, angle, self.reach) for angle in angles + ends)
        return Box.around([self.position, *rim], margin=0.001)

    def for_effort(self, effort: Effort) -> "SimulatedInput":
        """This input, with a microphone's reach cut to the distance at which it hears this effort."""
        if self.acts_as != "microphone":
            return self
        if effort not in self._by_effort:
            heard = math.sqrt(max(0, _power(effort.dbfs - self.imitation.soft_dbfs) - NEAREST_M**2))
            self._by_effort[effort] = replace(self, spec=self.spec._replace(reach=min(self.reach, heard)))
        return self._by_effort[effort]

    def level(self, spot: Spot, effort: Effort) -> Any:
        """The level that a body at this spot causes: 0, 1 or 2."""
        if self.spec.needs_motion and not effort.speed:
            return 0
        sensed = self._covers(spot)
        loud = effort.speed >= self.spec.loud_speed
        if self.acts_as == "microphone":
            power = self.power(spot, effort)
            sensed = sensed & (power >= _power(self.imitation.soft_dbfs))
            loud = power >= _power(self.imitation.loud_dbfs)
        return sensed * (self.imitation.only_level or 1 + loud)  # Arithmetic works on arrays too.

    def power(self, spot: Spot, effort: Effort) -> Any:
        """The power of a body's sound here, where 1 is full scale. Twice as far is 6 dB quieter."""
        power = _power(effort.dbfs) / (self._distance_squared(spot) + NEAREST_M**2)
        return power * _power(-WALL_DB) ** sum(
            geometry.crosses(self.position, spot, wall) for wall in self._walls
        )

    def range_steps(self, spot: Spot) -> Any:
        """The distance in steps of RANGE_STEP_MM. The caller drops the fraction."""
        return self._distance_squared(spot) ** 0.5 * (1000 / RANGE_STEP_MM)

    def coverage(self) -> Polygon:
        """The floor that it covers, for drawing. A microphone's is where it hears a sneak."""
        if self.area:
            return self.area
        reach, half = self.for_effort(Pace.SNEAK.effort).reach, self.cone / 2
        angles = {self.cone * step / 60 - half for step in range(61)}
        for x, y in {corner for wall in self._walls for corner in wall}:
            angle = self._off_axis(math.degrees(math.atan2(y - self.position[1], x - self.position[0])))
            angles |= {past for past in (angle - 0.01, angle + 0.01) if abs(past) < half}
        rim = (geometry.towards(self.position, (self.facing or 0) + angle, reach) for angle in sorted(angles))
        seen = [geometry.first_wall(self.position, point, self._walls) or point for point in rim]
        return seen if self.cone == 360 else [self.position, *seen]

    @cached_property
    def _walls(self) -> tuple[Wall, ...]:
        return () if self.spec.walls == "pass" else tuple(filter(self.box.touches, self.plan_walls))

    @cached_property
    def _aim(self) -> tuple[Point, float]:
        """The way that it faces, and the cosine of the angle from there to the cone's edge."""
        return geometry.towards((0, 0), self.facing or 0, 1), math.cos(math.radians(self.cone / 2))

    def _covers(self, spot: Spot) -> Any:
        if self.area:
            return geometry.inside(self.area, spot)
        squared = self._distance_squared(spot)
        covered = squared <= self.reach**2
        if self.cone < 360:
            (x, y), cosine = self._aim
            ahead = (spot[0] - self.position[0]) * x + (spot[1] - self.position[1]) * y
            covered = covered & (ahead >= cosine * squared**0.5)
        if self.spec.walls == "stop":  # For arrays too, `>` is "and not".
            for wall in self._walls:
                covered = covered > geometry.crosses(self.position, spot, wall)
        return covered

    def _distance_squared(self, spot: Spot) -> Any:
        return (spot[0] - self.position[0]) ** 2 + (spot[1] - self.position[1]) ** 2

    def _off_axis(self, degrees: float) -> float:
        return (degrees - (self.facing or 0) + 180) % 360 - 180


def _power(decibels: float) -> float:
    return math.pow(10, decibels / 10)
