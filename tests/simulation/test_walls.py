"""No path passes a wall: not through it, at its end, through a joint or along it.

The oracle uses exact fractions, and none of the product's geometry. Most points are snapped to a grid,
since that is where lines meet ends and lie along each other.
"""

import random
from fractions import Fraction
from functools import partial
from itertools import pairwise

import pytest

from support.plans import museum, room
from tocsin.simulation.maps.routes import NoRoute, route_along
from tocsin.simulation.maps.safest import CELLS, safest_route
from tocsin.simulation.plan.floor import party_of
from tocsin.simulation.plan.room import Room
from tocsin.simulation.plan.senses import Pace
from tocsin.simulation.scenario import parse_scenario
from tocsin.venue import BadFile


def meet(one, other):
    """Whether two segments, with their ends, have a point in common."""
    (a, b), (c, d) = ([tuple(map(Fraction, point)) for point in segment] for segment in (one, other))

    def turn(p, q, r):
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    spans_overlap = all(
        min(a[i], b[i]) <= max(c[i], d[i]) and min(c[i], d[i]) <= max(a[i], b[i]) for i in (0, 1)
    )
    return spans_overlap and turn(a, b, c) * turn(a, b, d) <= 0 and turn(c, d, a) * turn(c, d, b) <= 0


def meets_a_wall(path, walls):
    return any(meet(leg, piece) for leg in pairwise(path) for wall in walls for piece in pairwise(wall))


def snapped(dice):
    return dice.randint(0, 10), dice.randint(0, 10)


def anywhere(dice):
    return dice.uniform(0, 10), dice.uniform(0, 10)


def maze(dice, point=snapped):
    """A venue and its walls: bent, straight and slanting, and often on the plan's edge."""
    walls = []
    for _ in range(dice.randint(1, 3)):
        wall = [point(dice)]
        for _ in range(dice.randint(1, 3)):
            (x, y), last = point(dice), wall[-1]
            wall.append(dice.choice([(x, y), (x, last[1]), (last[0], y)]))
        walls.append(wall)
    text = ", ".join(str([list(corner) for corner in wall]) for wall in walls)
    return room(walls=text, ada=f"position = {list(snapped(dice))}"), walls


def is_refused(attempt):
    try:
        attempt()
    except (BadFile, NoRoute) as refusal:
        return "wall" in str(refusal)
    return False


@pytest.mark.parametrize("seed", range(4))
def test_a_scenario_and_a_route_are_refused_exactly_when_they_meet_a_wall(seed):
    dice, verdicts = random.Random(seed), set()
    for _ in range(25):
        venue, walls = maze(dice)
        for _ in range(12):
            path = [snapped(dice) for _ in range(dice.randint(2, 3))]
            steps = {"step": [{"at": "0s", "walk": "ada", "path": path}]}
            expected = meets_a_wall(path, walls)
            assert is_refused(partial(parse_scenario, steps, venue)) == expected, (path, walls)
            assert is_refused(partial(route_along, venue, party_of(venue), path, Pace.RUN)) == expected
            verdicts.add(expected)
    assert verdicts == {True, False}


@pytest.mark.parametrize("point", [snapped, anywhere])
def test_no_drag_meets_a_wall_and_none_is_stopped_without_one(point):
    dice, arrivals = random.Random(point.__name__), 0
    for _ in range(40):
        venue, walls = maze(dice)
        model = Room(venue)
        for now_ms in range(0, 12_000, 1000):  # so that some drags begin in the middle of a stride
            model.advance(now_ms)
            goal, then = point(dice), dice.random() < 0.5
            model.head_for(now_ms, "ada", goal, Pace.RUN, then=then)
            way = [model.positions["ada"], *model.ahead_of("ada")]
            assert not meets_a_wall(way, walls), (way, walls)
            arrivals += way[-1] == goal
    assert 150 < arrivals < 450


def on_a_cell(dice):
    """Walls through the centres of the search's cells, where a step can land on one."""
    return tuple((dice.randrange(0, CELLS, 24) + 0.5) * (10 / CELLS) for _ in "xy")


@pytest.mark.parametrize("corner", [snapped, on_a_cell])
def test_no_safest_route_meets_a_wall(corner):
    dice, refusals = random.Random(corner.__name__), []
    for _ in range(12):
        venue, walls = maze(dice, corner)
        try:
            route = safest_route(venue, party_of(venue), snapped(dice), snapped(dice), Pace.SNEAK)
        except NoRoute as refusal:
            refusals.append(str(refusal))
        else:
            assert not meets_a_wall(route.path, walls), (route.path, walls)
    assert len(refusals) <= 7
    assert not any("meets a wall" in refusal for refusal in refusals)  # it must not find what it then refuses


def test_the_museums_vault_cannot_be_entered_along_the_outer_wall():
    venue, path = museum(), [(10, 11), (8, 12), (4, 12), (3.5, 11)]
    with pytest.raises(NoRoute, match=r"meets a wall at \[8, 12\]"):
        route_along(venue, party_of(venue), path, Pace.SNEAK)
    model = Room(venue)
    model.walk(0, "ada", path[:1], Pace.RUN)
    for point in [*path[1:], (8, 13), (4, 13), (3.5, 11)]:
        model.head_for(0, "ada", point, Pace.RUN, then=True)
    model.advance(60_000)
    assert (model.positions["ada"][0] > 6, model.zone_of("ada")) == (True, "gallery")
