"""The floor plan: outlines, walls, and where things stand. Metres, x to the right and y up."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from tocsin.schema.errors import Problem, quoted
from tocsin.schema.table import Table
from tocsin.schema.units import Duration, Reach
from tocsin.schema.validators import Before

if TYPE_CHECKING:
    from tocsin.venue.game.watchers import WatcherTable
    from tocsin.venue.model import Venue

MOST_WALL_PIECES = 2000


def _pair(given: Any) -> Any:
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise ValueError(f"{quoted(given)} should be a point in metres, such as [4, 1.5]")
    return given


Coordinate = Annotated[float, Meta(ge=-100_000, le=100_000)]
Point = Annotated[tuple[Coordinate, Coordinate], Before(_pair)]
Polygon = Annotated[tuple[Point, ...], Meta(min_length=3, max_length=200)]
Part = Literal["pir", "microphone", "radar", "thermopile", "tremor", "mat", "sniffer", "camera"]


class Placed(Table):
    """A device on the plan. What a sensor gives here is the default for each of its inputs."""

    position: Point | None = None
    """Where it is on the plan, as `[x, y]` in metres."""
    facing: float | None = None
    """Degrees anticlockwise from the x axis. With none, it senses all round."""
    cone: Annotated[float, Meta(gt=0, le=360)] | None = None
    """The width of its view, in degrees."""
    reach: Reach | None = None
    """How far the device senses."""
    area: Polygon | None = None
    """The corners of the floor that it covers, in place of a cone: a mat, a beam."""
    acts_as: Part | None = None
    """The part that simulation imitates. By default, from its type and its sensor."""
    holds_for: Duration | None = None
    """In simulation, how long it stays active after it last sensed anyone."""
    blind_for: Duration | None = None
    """In simulation, how long it is blind after that."""


class Plan(Table):
    """What stands on the floor plan besides zones and devices."""

    walls: Annotated[
        tuple[Annotated[tuple[Point, ...], Meta(min_length=2, max_length=200)], ...],
        Meta(max_length=MOST_WALL_PIECES),
    ] = ()
    """Each is a line through two or more points. A door is a gap."""

    def problems(self, venue: "Venue") -> Iterable[Problem]:
        if (pieces := sum(len(wall) - 1 for wall in self.walls)) > MOST_WALL_PIECES:
            yield Problem(("walls",), f"has {pieces} straight pieces, and the limit is {MOST_WALL_PIECES}")
        tables = (*venue.inputs.values(), *venue.watchers.values())
        if any(table.cone for table in tables):
            for name, readers in readers_of(venue).items():
                place = placement([venue.inputs[name], *readers])
                if place.position and place.facing is None and (place.cone or 360) < 360:
                    yield Problem((), f"the input {name} has a `cone`, so it needs a `facing`, in degrees")


def placement(tables: Iterable[Placed]) -> Placed:
    """Each key from the first table that gives it: an input's own, and then its watchers'."""
    given = [(key, getattr(table, key)) for table in tables for key in Placed.__struct_fields__]
    return Placed(**{key: value for key, value in reversed(given) if value is not None})


def readers_of(venue: "Venue") -> dict[str, list["WatcherTable"]]:
    """Each input's watchers."""
    readers: dict[str, list[WatcherTable]] = {name: [] for name in venue.inputs}
    for watcher in venue.watchers.values():
        for name in readers.keys() & watcher.inputs:
            readers[name].append(watcher)
    return readers
