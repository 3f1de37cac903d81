"""A venue's floor plan, gathered from its tables: outlines, walls and the inputs that stand on it."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from math import dist

from tocsin.engine.roster import STRANGER, Intruder, intruder
from tocsin.simulation.plan import geometry
from tocsin.simulation.plan.geometry import Box, Point, Polygon
from tocsin.simulation.plan.senses import PART_SPECS, SimulatedInput
from tocsin.venue import Venue
from tocsin.venue.game.watchers import WatcherTable
from tocsin.venue.inputs.base import Input
from tocsin.venue.plan import Part, placement

OFF_THE_WALL_M = 0.02
SPACING_M = 0.7
"""How far apart characters stand when the venue does not say."""
RINGS = 4
"""How many rings of characters may stand around the middle of a zone."""

_PART_BY_SENSOR_KIND: dict[str, Part] = {
    "motion": "pir",
    "sound": "microphone",
    "tremor": "tremor",
    "life": "radar",
    "heat": "thermopile",
    "chemical": "sniffer",
    "radar": "radar",
    "thermal": "thermopile",
}


class Floor:
    def __init__(self, venue: Venue) -> None:
        self._venue = venue
        self.outlines = {name: zone.outline for name, zone in venue.zones.items() if zone.outline}
        self.walls = tuple(piece for wall in venue.plan.walls for piece in pairwise(wall))
        readers = venue.readers
        self.inputs = {
            name: simulated
            for name, table in venue.inputs.items()
            if table.gives_levels and (simulated := self._simulate(table, readers[name]))
        }
        """Only the inputs that have a place."""
        self._spots: dict[str | None, list[Point]] = {}
        self.unplaced = [name for name in readers if readers[name] and name not in self.inputs]

    @property
    def drawn(self) -> bool:
        return bool(self.outlines or self.walls or self.inputs)

    @property
    def enclosed(self) -> bool:
        """Whether every zone has an outline, so that there is no floor outside them."""
        return len(self.outlines) == len(self._venue.zones)

    @cached_property
    def bounds(self) -> Box:
        points = [point for shape in (*self.outlines.values(), *self.walls) for point in shape]
        for simulated in self.inputs.values():
            points += [simulated.position] if self.enclosed else simulated.coverage()
        points += [sheet.position for sheet in self._venue.characters.values() if sheet.position]
        box = Box.around(points or [(0, 0)])
        return box if min(box.width, box.height) >= 1 else Box.around([box[:2], box[2:]], margin=0.5)

    def zone_at(self, point: Point) -> str | None:
        """Where outlines overlap, as a cage inside a hall does, the zone that is given last counts."""
        return next(
            (name for name in reversed(self.outlines) if geometry.inside(self.outlines[name], point)), None
        )

    @cached_property
    def starts(self) -> dict[str, Point]:
        """Where each character starts: at their `position`, or near the middle of their zone."""
        starts: dict[str, Point] = {}
        taken: set[Point] = set()
        for name, sheet in self._venue.characters.items():
            zone = sheet.zone if sheet.zone in self.outlines else next(iter(self.outlines), None)
            spot = sheet.position or self.free_spot(zone, taken)
            starts[name] = self._off_the_wall(spot, None, self.outlines.get(zone or ""))
            taken.add(spot)
        return starts

    def free_spot(self, zone: str | None, taken: Container[Point]) -> Point:
        """A place to stand near the middle of a zone that has an outline, or of the plan for None."""
        if zone not in self._spots:
            self._spots[zone] = self._spots_in(zone)
        return next((spot for spot in self._spots[zone] if spot not in taken), self._spots[zone][0])

    def obstacles(self, path: Sequence[Point]) -> Iterator[str]:
        """The reasons why nobody could walk this path."""
        if geometry.first_touch(path[0], path[0], self.walls):
            yield f"{format_point(path[0])} is on a wall: move it to one side"
            return
        for start, end in pairwise(path):
            if wall := geometry.first_touch(start, end, self.walls):
                ends = f"from {format_point(start)} to {format_point(end)}"
                yield f"the way {ends} meets a wall at {format_point(wall)}"

    def _spots_in(self, zone: str | None) -> list[Point]:
        """Places to stand, with no wall between them. The nearest to the middle comes first."""
        box = self.bounds
        whole = [box[:2], (box.right, box.bottom), box[2:], (box.left, box.top)]
        outline = self.outlines[zone] if zone else whole
        centre = self._off_the_wall(geometry.middle(outline), None, outline)
        rings = [
            geometry.towards(centre, angle, SPACING_M * ring)
            for ring in range(1, RINGS + 1)
            for angle in range(0, 360, 60 // ring)
        ]
        farther = sorted(geometry.grid_points(outline), key=lambda spot: dist(spot, centre))
        spots: list[Point] = []
        for spot in (centre, *rings, *farther):
            is_in_zone = geometry.inside(outline, spot) and self.zone_at(spot) == zone
            if is_in_zone and not geometry.first_touch(spots[0] if spots else spot, spot, self.walls):
                spots.append(spot)
        return spots or [centre]

    def _simulate(self, table: Input, readers: list[WatcherTable]) -> SimulatedInput | None:
        place = placement([table, *readers])
        if place.position:
            outline = self.outlines.get(readers[0].zone) if readers else None
            position = self._off_the_wall(place.position, place.facing, outline)
        elif place.area:
            position = geometry.middle(place.area)
        else:
            return None
        imitation = table.imitation(_implied_part(readers))
        part = place.acts_as or imitation.part
        usual = PART_SPECS[part]
        spec = usual._replace(
            reach=min(place.reach / 1000 if place.reach else usual.reach, imitation.farthest_m),
            cone=place.cone or usual.cone,
            needs_motion=usual.needs_motion if imitation.needs_motion is None else imitation.needs_motion,
            hold_ms=usual.hold_ms if place.holds_for is None else place.holds_for,
            blind_ms=usual.blind_ms if place.blind_for is None else place.blind_for,
            loud_speed=imitation.loud_speed or usual.loud_speed,
        )
        return SimulatedInput(part, spec, imitation, position, place.facing, place.area, self.walls)

    def _off_the_wall(self, position: Point, facing: float | None, outline: Polygon | None) -> Point:
        """Move a position that is exactly on a wall a little, so that it is on one side of it."""
        near = tuple(filter(Box.around([position], 2 * OFF_THE_WALL_M).touches, self.walls))
        angles = [*([] if facing is None else [facing]), 45, 135, 225, 315, 0, 90, 180, 270]
        clear = [
            point
            for point in (position, *(geometry.towards(position, angle, OFF_THE_WALL_M) for angle in angles))
            if all(geometry.clearance(point, wall) > OFF_THE_WALL_M / 10 for wall in near)
        ]
        if position in clear:
            return position
        in_zone = [point for point in clear if outline and geometry.inside(outline, point)]
        return (in_zone or clear or [position])[0]


def _implied_part(readers: list[WatcherTable]) -> Part:
    """The part that an input's first sensor would be built from."""
    for reader in readers:
        if part := _PART_BY_SENSOR_KIND.get(getattr(reader, "kind", "")):
            return part
    return "camera"


def party_of(venue: Venue, names: Sequence[str] = ()) -> tuple[Intruder, ...]:
    """The named characters as the game starts. By default all, or the stranger if the venue has none."""
    return tuple(intruder(venue, name) for name in sorted(set(names or venue.characters))) or (STRANGER,)


def format_point(point: Point) -> str:
    """A point as the venue file writes it. Adding 0 turns -0.0 into 0.0."""
    return f"[{round(point[0], 3) + 0:.10g}, {round(point[1], 3) + 0:.10g}]"


@lru_cache(maxsize=8)
def floor_of(venue: Venue) -> Floor:
    return Floor(venue)
