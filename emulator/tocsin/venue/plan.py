"""The floor plan: outlines, walls, and where things stand. Metres, x to the right and y up."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta

from tocsin.schema.errors import key_error, quoted
from tocsin.schema.table import Table
from tocsin.schema.units import Duration, Reach
from tocsin.schema.validators import Before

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

    def validate(self) -> None:
        if (pieces := sum(len(wall) - 1 for wall in self.walls)) > MOST_WALL_PIECES:
            raise key_error("walls", f"has {pieces} straight pieces, and the limit is {MOST_WALL_PIECES}")


def placement(tables: Iterable[Placed]) -> Placed:
    """Takes each key from the first table that has it. Pass the input first, and then its watchers."""
    given = [(key, getattr(table, key)) for table in tables for key in Placed.__struct_fields__]
    return Placed(**{key: value for key, value in reversed(given) if value is not None})
