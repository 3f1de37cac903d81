"""Plane geometry, in metres.

A `Spot` is either one point, or two numpy arrays that hold every point of a map. Functions that take
one use only arithmetic and `&`, `|`, `^`, so the same code serves both, and the daemon needs no numpy.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

Point = tuple[float, float]
Wall = tuple[Point, Point]
Polygon = Sequence[Point]
Spot = tuple[Any, Any]

TOUCHING_M = 0.001
"""A path that comes this near to a wall touches it."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: Iterable[Point], margin: float = 0) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def contains(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.bottom <= point[1] <= self.top

    def nearest(self, point: Point) -> Point:
        """The point of the box that is nearest to this one."""
        return min(self.right, max(self.left, point[0])), min(self.top, max(self.bottom, point[1]))

    def touches(self, wall: Wall) -> bool:
        """Whether it overlaps the smallest box around the wall."""
        (x1, y1), (x2, y2) = wall
        return not (
            (x1 < self.left and x2 < self.left)
            or (x1 > self.right and x2 > self.right)
            or (y1 < self.bottom and y2 < self.bottom)
            or (y1 > self.top and y2 > self.top)
        )


def left_of(start: Spot, towards: Spot, spot: Spot) -> Any:
    # A map is a row of x and a column of y. Keeping them apart until the comparison saves array work.
    return (towards[0] - start[0]) * (spot[1] - start[1]) > (towards[1] - start[1]) * (spot[0] - start[0])


def crosses(start: Spot, end: Spot, wall: Wall) -> Any:
    """A line through the joint of two walls crosses exactly one of them, so a corner has no gap."""
    one, other = wall
    beyond = left_of(one, other, start) ^ left_of(one, other, end)
    return beyond & (left_of(start, one, end) ^ left_of(start, other, end))


def inside(polygon: Polygon, spot: Spot) -> Any:
    """Where two polygons share an edge, a spot on it is inside exactly one."""
    x, y = spot
    odd = False
    for (x1, y1), (x2, y2) in edges(polygon):
        if y1 != y2:
            odd = odd ^ (((y1 > y) ^ (y2 > y)) & (x < x1 + (x2 - x1) * (y - y1) / (y2 - y1)))
    return odd


def edges(polygon: Polygon) -> Iterable[Wall]:
    return pairwise([*polygon, polygon[0]])


def between(start: Point, end: Point, fraction: float) -> Point:
    return start[0] + (end[0] - start[0]) * fraction, start[1] + (end[1] - start[1]) * fraction


def towards(start: Point, degrees: float, metres: float) -> Point:
    angle = math.radians(degrees)
    return start[0] + metres * math.cos(angle), start[1] + metres * math.sin(angle)


def length(path: Sequence[Point]) -> float:
    return sum(math.dist(*leg) for leg in pairwise(path))


def first_wall(start: Point, end: Point, walls: Iterable[Wall]) -> Point | None:
    """Where a line of sight first crosses a wall, if it does. For a body, see `first_touch`."""
    fractions = []
    for wall in walls:
        if crosses(start, end, wall):
            (x1, y1), (x2, y2) = wall
            before, after = ((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1) for x, y in (start, end))
            fractions.append(before / (before - after))
    return between(start, end, min(fractions)) if fractions else None


def first_touch(start: Point, end: Point, walls: Iterable[Wall]) -> Point | None:
    """Where a body that goes from `start` to `end` first touches any part of a wall, if it does."""
    leg = start, end
    near = tuple(filter(Box.around(leg, TOUCHING_M).touches, walls))
    # Two lines that do not cross are nearest at an end of one of them.
    touches = [point for point in leg if any(clearance(point, wall) <= TOUCHING_M for wall in near)]
    touches += [point for wall in near for point in wall if clearance(point, leg) <= TOUCHING_M]
    if crossing := first_wall(start, end, near):
        touches.append(crossing)
    return min(touches, key=lambda point: math.dist(start, point), default=None)


def clearance(spot: Spot, wall: Wall) -> Any:
    """The distance to the nearest part of a wall."""
    (x1, y1), (x2, y2) = wall
    along = ((spot[0] - x1) * (x2 - x1) + (spot[1] - y1) * (y2 - y1)) / (math.dist(*wall) ** 2 or 1)
    x, y = between(*wall, (abs(along) - abs(along - 1) + 1) / 2)  # This keeps `along` between 0 and 1.
    return ((spot[0] - x) ** 2 + (spot[1] - y) ** 2) ** 0.5


def grid_points(polygon: Polygon, steps: int = 12) -> Iterator[Point]:
    """Evenly spaced points inside the polygon."""
    box = Box.around(polygon)
    for across, up in product(range(1, steps), repeat=2):
        point = box.left + box.width * across / steps, box.bottom + box.height * up / steps
        if inside(polygon, point):
            yield point


def middle(polygon: Polygon) -> Point:
    """A point well inside, even where the polygon is shaped like an L."""
    box = Box.around(polygon)
    centre = box.left + box.width / 2, box.bottom + box.height / 2
    if inside(polygon, centre) and len(polygon) <= 4:
        return centre
    return max(
        grid_points(polygon),
        key=lambda point: (
            min(clearance(point, edge) for edge in edges(polygon)) - math.dist(point, centre) / 100
        ),
        default=centre,
    )
