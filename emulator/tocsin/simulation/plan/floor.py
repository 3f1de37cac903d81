"""A venue's floor plan, gathered from its tables: outlines, walls and the inputs that stand on it."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise
from math import dist, inf

from tocsin.engine.roster import STRANGER, Intruder, intruder
from tocsin.simulation.plan.geometry import (
    Box,
    Point,
    Polygon,
    clearance,
    first_touch,
    inside,
    grid_points,
    middle,
    towards,
)
from tocsin.simulation.plan.senses import PART_SPECS, Pace, SimulatedInput
from tocsin.venue import Venue
from tocsin.venue.game.watchers import WatcherTable
from tocsin.venue.inputs.base import Contact, Input, Microphone, Pir, Switch
from tocsin.venue.inputs.serial import LD2410, LD2450, Radar
from tocsin.venue.inputs.signals import Analog, Pulses
from tocsin.venue.plan import Part, placement

OFF_THE_WALL_M = 0.02
FARTHEST_ECHO_M = 20
"""The radars' drivers take anything farther for noise."""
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
            name: sense
            for name, table in venue.inputs.items()
            if table.gives_levels and (sense := self._sense(table, readers[name]))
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
        for sense in self.inputs.values():
            points += [sense.position] if self.enclosed else sense.coverage()
        points += [sheet.position for sheet in self._venue.characters.values() if sheet.position]
        box = Box.around(points or [(0, 0)])
        return box if min(box.width, box.height) >= 1 else Box.around([box[:2], box[2:]], margin=0.5)

    def zone_at(self, point: Point) -> str | None:
        """Where outlines overlap, as a cage inside a hall does, the zone that is given last counts."""
        return next((name for name in reversed(self.outlines) if inside(self.outlines[name], point)), None)

    def label_point(self, zone: str) -> Point:
        return middle(self.outlines[zone])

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
        if first_touch(path[0], path[0], self.walls):
            yield f"{format_point(path[0])} is on a wall: move it to one side"
            return
        for start, end in pairwise(path):
            if wall := first_touch(start, end, self.walls):
                ends = f"from {format_point(start)} to {format_point(end)}"
                yield f"the way {ends} meets a wall at {format_point(wall)}"

    def _spots_in(self, zone: str | None) -> list[Point]:
        """Places to stand, with no wall between them. The nearest to the middle comes first."""
        box = self.bounds
        whole = [box[:2], (box.right, box.bottom), box[2:], (box.left, box.top)]
        outline = self.outlines[zone] if zone else whole
        centre = self._off_the_wall(middle(outline), None, outline)
        rings = [
            towards(centre, angle, SPACING_M * ring)
            for ring in range(1, RINGS + 1)
            for angle in range(0, 360, 60 // ring)
        ]
        farther = sorted(grid_points(outline), key=lambda spot: dist(spot, centre))
        spots: list[Point] = []
        for spot in (centre, *rings, *farther):
            is_in_zone = inside(outline, spot) and self.zone_at(spot) == zone
            if is_in_zone and not first_touch(spots[0] if spots else spot, spot, self.walls):
                spots.append(spot)
        return spots or [centre]

    def _sense(self, table: Input, readers: list[WatcherTable]) -> SimulatedInput | None:
        place = placement([table, *readers])
        if place.position:
            outline = self.outlines.get(readers[0].zone) if readers else None
            position = self._off_the_wall(place.position, place.facing, outline)
        elif place.area:
            position = middle(place.area)
        else:
            return None
        part = place.acts_as or _part(table, readers)
        usual = PART_SPECS[part]
        spec = usual._replace(
            reach=place.reach / 1000 if place.reach else usual.reach,
            cone=place.cone or usual.cone,
            hold_ms=usual.hold_ms if place.holds_for is None else place.holds_for,
            blind_ms=usual.blind_ms if place.blind_for is None else place.blind_for,
        )
        if isinstance(table, Radar):
            spec = spec._replace(reach=min(spec.reach, FARTHEST_ECHO_M))
        return _as_wired(SimulatedInput(part, spec, position, place.facing, place.area, self.walls), table)

    def _off_the_wall(self, position: Point, facing: float | None, outline: Polygon | None) -> Point:
        """Move a position that is exactly on a wall a little, so that it is on one side of it."""
        near = tuple(filter(Box.around([position], 2 * OFF_THE_WALL_M).touches, self.walls))
        angles = [*([] if facing is None else [facing]), 45, 135, 225, 315, 0, 90, 180, 270]
        clear = [
            point
            for point in (position, *(towards(position, angle, OFF_THE_WALL_M) for angle in angles))
            if all(clearance(point, wall) > OFF_THE_WALL_M / 10 for wall in near)
        ]
        if position in clear:
            return position
        return next((point for point in clear if outline and inside(outline, point)), [*clear, position][0])


def _part(table: Input, readers: list[WatcherTable]) -> Part:
    """A plain contact, or an input with no hardware, is whatever its sensor would be built from."""
    kinds = (getattr(reader, "kind", "") for reader in readers)
    implied: Part = next(
        (_PART_BY_SENSOR_KIND[kind] for kind in kinds if kind in _PART_BY_SENSOR_KIND), "camera"
    )
    match table:
        case Pir():
            return "pir"
        case Microphone():
            return "microphone"
        case Radar():
            return "radar"
        case Switch() if implied in ("pir", "tremor", "camera"):
            return "mat"
    return implied


def _as_wired(sense: SimulatedInput, table: Input) -> SimulatedInput:
    """The sense, with only the levels and the distance that this type of input can report."""
    match table:
        case Microphone():
            soft = sense.soft_dbfs if table.soft is None else table.soft
            loud = soft + sense.loud_dbfs - sense.soft_dbfs if table.loud is None else table.loud
            return replace(sense, soft_dbfs=min(soft, loud), loud_dbfs=loud)
        case LD2410():
            # Its `loud` is an energy from 0 to 100, which a run is taken to fill.
            speed = Pace.RUN.speed * table.loud / 100 if table.loud else inf
            spec = sense.spec._replace(needs_motion=not table.still)
            return replace(sense, spec=spec, measures_distance=True, loud_speed=speed)
        case LD2450():
            return replace(sense, measures_distance=True, loud_speed=table.loud / 100 if table.loud else inf)
        case Contact():
            return replace(sense, only_level=table.level)
        case Pulses(loud=None) | Analog(loud=None):
            return replace(sense, only_level=1)
    return replace(sense, loud_speed=Pace.RUN.speed) if sense.acts_as == "tremor" else sense


def party_of(venue: Venue, names: Sequence[str] = ()) -> tuple[Intruder, ...]:
    """The named characters as the game starts. By default all, or the stranger if the venue has none."""
    return tuple(intruder(venue, name) for name in sorted(set(names or venue.characters))) or (STRANGER,)


def format_point(point: Point) -> str:
    """Adding 0 angles -0.0 into 0.0."""
    return f"[{round(point[0], 3) + 0:.10g}, {round(point[1], 3) + 0:.10g}]"


@lru_cache(maxsize=8)
def floor_of(venue: Venue) -> Floor:
    return Floor(venue)
