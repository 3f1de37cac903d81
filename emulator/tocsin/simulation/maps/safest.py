"""The safest route between two points, found by Dijkstra's search over the cells of a heat map.

Risk is -log(the odds of going unseen), so risks can be added along a path. A watcher keeps its dice for a
round. A step therefore costs what it adds to each watcher's risk, plus a share of the next round's risk.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tocsin.engine.roster import Intruder
from tocsin.simulation.maps.heat import HeatMap
from tocsin.simulation.maps.routes import NoRoute, Route, require_on_the_plan, route_along
from tocsin.simulation.plan.floor import format_point
from tocsin.simulation.plan.geometry import TOUCHING_M, Box, Point, clearance, first_touch
from tocsin.simulation.plan.senses import Pace
from tocsin.venue import Venue

CELLS = 240
RISK_OF_A_METRE = 1e-4
"""Among equally safe ways, the shortest wins."""
RISK_OF_A_METRE_BY_A_WALL = 0.2
"""A body has width, so a gap of a few centimetres is a last resort."""
NEAR_A_WALL_M = 0.15
ALMOST_CERTAIN = 1 - 1e-6

Cell = tuple[int, int]
_STEPS = [(up, across) for up in (-1, 0, 1) for across in (-1, 0, 1) if up or across]


def safest_route(
    venue: Venue,
    party: tuple[Intruder, ...],
    start: Point,
    goal: Point,
    pace: Pace,
    *,
    suspicious: bool = False,
) -> Route:
    require_on_the_plan(venue, (start, goal))
    risk_grid = _RiskGrid(HeatMap(venue, party, pace, CELLS, suspicious=suspicious))
    # A quick crossing costs one round and a slow one many. Search for each, and let exact odds choose.
    paths = [risk_grid.path(start, goal)]
    risk_grid.charge_for_time()
    paths.append(risk_grid.path(start, goal))
    routes = (route_along(venue, party, path, pace, suspicious=suspicious) for path in paths)
    return max(routes, key=lambda route: (round(route.unseen, 9), -route.metres))


class _RiskGrid:
    def __init__(self, heat: HeatMap) -> None:
        self._heat, self.grid, self._walls = heat, heat.grid, heat.floor.walls
        self._risks = np.zeros((3, 3, *self.grid.shape))
        """Indexed by a step's direction and then by the cell that it leaves. A blocked step is infinite."""
        self._risk_of_time = np.zeros(self.grid.shape)
        """The risk of each metre that comes from the further rounds that walking it takes."""
        self._free = heat.indoors.copy()
        """The cells that are on the floor and clear of every wall."""
        self._block_walls()
        self._add_watchers()

    def charge_for_time(self) -> None:
        for step in _STEPS:
            self._risks[step] += self._risk_of_time * self._metres(step)

    def path(self, start: Point, goal: Point) -> list[Point]:
        if not (cells := self._search(self._cell_at(start), self._cell_at(goal))):
            ends = f"from {format_point(start)} to {format_point(goal)}"
            raise NoRoute(f"walls, or gaps between outlines, leave no way {ends}")
        points = [start, *(self.grid.centre(*cell) for cell in cells), goal]
        path = list(self._straightened(points, [cells[0], *cells, cells[-1]]))
        neat = [start, *((round(x, 2), round(y, 2)) for x, y in path[1:-1]), goal]
        return path if any(self._heat.floor.obstacles(neat)) else neat

    def _cell_at(self, point: Point) -> Cell:
        """Return the nearest free cell that is on the same side of every wall as the point."""
        if on_a_wall := next(self._heat.floor.obstacles([point]), None):
            raise NoRoute(on_a_wall)
        rows, columns = self.grid.window(Box.around([point], margin=3 * self.grid.size))
        near = product(range(rows.start, rows.stop), range(columns.start, columns.stop))
        for cell in sorted(near, key=lambda cell: math.dist(point, self.grid.centre(*cell))):
            if self._free[cell] and not first_touch(point, self.grid.centre(*cell), self._walls):
                return cell
        raise NoRoute(f"{format_point(point)} is in no zone's outline, or too closely walled in")

    def _search(self, start: Cell, goal: Cell) -> list[Cell]:
        """Return the cells of the path of least risk, or an empty list if there is no path."""
        columns = self.grid.shape[1]
        first, last = (row * columns + column for row, column in (start, goal))
        moves = []
        for step in _STEPS:
            risks = self._risks[step] + RISK_OF_A_METRE * self._metres(step)
            moves.append((step[0] * columns + step[1], risks.ravel().tolist()))
        totals = [math.inf] * math.prod(self.grid.shape)
        totals[first] = 0
        previous: dict[int, int] = {}
        queue = [(0.0, first)]
        while queue and queue[0][1] != last:
            total, cell = heapq.heappop(queue)
            if total > totals[cell]:
                continue  # a safer path to this cell was found after this one was queued
            for offset, risk_from in moves:
                if risk_from[cell] != math.inf and total + risk_from[cell] < totals[cell + offset]:
                    totals[cell + offset] = total + risk_from[cell]
                    previous[cell + offset] = cell
                    heapq.heappush(queue, (totals[cell + offset], cell + offset))
        if not queue:
            return []
        path = [last]
        while path[-1] != first:
            path.append(previous[path[-1]])
        return [divmod(number, columns) for number in reversed(path)]

    def _straightened(self, points: list[Point], cells: list[Cell]) -> Iterator[Point]:
        """Replace zigzags with straight lines wherever that adds no risk, and yield the corners."""
        so_far = np.cumsum([0, *(self._risk_of_line(*leg) for leg in pairwise(cells))])

        def can_cut(one: int, other: int) -> bool:
            allowed = 1.01 * (so_far[other] - so_far[one]) + RISK_OF_A_METRE
            if self._risk_of_line(cells[one], cells[other]) > allowed:
                return False
            return not first_touch(points[one], points[other], self._walls)

        here, last = 0, len(points) - 1
        yield points[here]
        while here < last:
            here = next((there for there in range(last, here + 1, -1) if can_cut(here, there)), here + 1)
            yield points[here]

    def _risk_of_line(self, start: Cell, end: Cell) -> float:
        count = max(abs(end[0] - start[0]), abs(end[1] - start[1]))
        rows, columns = np.rint(np.linspace(start, end, count + 1)).astype(int).T
        return float(self._risks[np.diff(rows), np.diff(columns), rows[:-1], columns[:-1]].sum())

    def _block_walls(self) -> None:
        size, free = self.grid.size, self._free
        # Every point of a step is within half a diagonal of one of its ends.
        too_near_m = size * math.sqrt(0.5) + TOUCHING_M
        for wall in self._walls:
            window = self.grid.window(Box.around(wall, margin=too_near_m))
            free[window] &= clearance(self.grid.spots(window), wall) > too_near_m
        for step in _STEPS:
            self._risks[step][~(free & _neighbours(free, step))] = math.inf
        by_a_wall = _maximum_within(~free, max(1, int(NEAR_A_WALL_M / size)), off_grid=1)
        for step in _STEPS:
            self._risks[step] += by_a_wall * RISK_OF_A_METRE_BY_A_WALL * self._metres(step)

    def _add_watchers(self) -> None:
        for layer in self._heat.layers():
            rows, columns = (slice(max(0, side.start - 2), side.stop + 2) for side in layer.window)
            risk = np.zeros(self.grid.shape)
            risk[layer.window] = -np.log1p(-np.minimum(layer.odds, ALMOST_CERTAIN))
            # A path between the centres of two cells must not touch the edge of a cone.
            risk = _maximum_within(risk[rows, columns], 1, off_grid=0)
            if not layer.watcher.per_visit:
                self._risk_of_time[rows, columns] += risk / (
                    self._heat.pace.speed * layer.watcher.round_ms / 1000
                )
            for step in _STEPS:
                self._risks[step][rows, columns] += np.maximum(0, _neighbours(risk, step) - risk)

    def _metres(self, step: Cell) -> float:
        return self.grid.size * math.hypot(*step)


def _maximum_within(values: NDArray[Any], reach: int, off_grid: int) -> NDArray[Any]:
    """For each cell, return the greatest value in the square that extends `reach` cells around it."""
    values = np.pad(values, reach, constant_values=off_grid)
    for axis in (0, 1):
        values = np.lib.stride_tricks.sliding_window_view(values, 2 * reach + 1, axis).max(axis=-1)
    return values


def _neighbours(values: NDArray[Any], step: Cell) -> NDArray[Any]:
    """For each cell, the value one step away: zero off the grid."""
    rows, columns = values.shape
    return np.pad(values, 1)[1 + step[0] :, 1 + step[1] :][:rows, :columns]
