"""The odds of a route, and the search for the safest."""

import math
import random

import pytest
from msgspec.structs import replace

from support.games import venue_of
from support.plans import PIR, museum, room, room_text
from tocsin.engine import Engine
from tocsin.engine.detection.watchers import venue_at
from tocsin.engine.events import Checked
from tocsin.simulation.maps.routes import NoRoute, route_along
from tocsin.simulation.maps.safest import safest_route
from tocsin.simulation.plan.floor import party_of
from tocsin.simulation.plan.senses import Pace
from tocsin.simulation.play import play
from tocsin.simulation.scenario import parse_scenario
from tocsin.simulation.timeline import timeline

TO_THE_VAULT = [(1, 2), (9, 1.8), (12, 5), (15, 6.5), (15, 8), (6, 9.5), (3, 9.4)]
TO_THE_COURT = [(1, 2), (9, 1.8), (11, 5), (14, 3)]
ALL_ROUND = 'type = "pir"\npin = 17\nposition = [5, 5]\nreach = "3m"'


def along(venue, path, pace=Pace.SNEAK, **options):
    return route_along(venue, party_of(venue), path, pace, **options)


def safest(venue, start, goal):
    return safest_route(venue, party_of(venue), start, goal, Pace.SNEAK)


@pytest.mark.parametrize(
    ("names", "path", "pace"),
    [
        (["ada"], TO_THE_VAULT, "sneak"),
        (["ada", "bram"], TO_THE_COURT, "walk"),
        (["ada"], TO_THE_COURT, "sneak"),
    ],
)
def test_route_odds_agree_with_simulated_walks(names, path, pace):
    venue, runs = museum(), 1500
    venue = replace(venue, characters={name: venue.characters[name] for name in names})
    steps = [{"at": "0s", "walk": name, "path": path, "pace": pace} for name in names]
    scenario = parse_scenario({"step": steps}, venue)
    cues = timeline(venue, scenario)
    games = (play(Engine(venue, seed), cues, scenario.ends) for seed in range(runs))
    seen = sum(
        any(isinstance(item, Checked) and item.outcome == "detected" for item in game) for game in games
    )
    unseen = route_along(museum(), party_of(venue), path, Pace(pace)).unseen
    assert 0.02 < unseen < 0.9
    assert 1 - seen / runs == pytest.approx(unseen, abs=3.5 * math.sqrt(unseen * (1 - unseen) / runs))


def test_each_round_in_view_is_another_roll():
    venue, there_and_back = room(sensor='distance = "4m"'), [(1, 5), (6, 5), (1, 5)]
    assert along(venue, there_and_back, Pace.WALK).unseen == pytest.approx(0.57)
    assert along(venue, there_and_back).unseen == pytest.approx(0.57**2)


def test_a_presence_sensor_rolls_once_however_long_the_visit():
    venue = room(kind="heat", ada='gear = ["heat-shield-typical"]')
    assert along(venue, [(1, 5), (6, 5)] * 4).unseen == pytest.approx(0.85)


def test_the_watcher_that_contributes_most_is_named():
    venue = museum()
    assert route_along(venue, party_of(venue, ["bram"]), TO_THE_VAULT[:2], Pace.SNEAK).worst == "sniffer"
    assert along(room(), [(9, 1), (9, 9)]).worst is None


def test_a_preset_counts_once_and_a_disarmed_start_hides_nothing():
    text = room_text(sensor='distance = "4m"') + '[game]\ndifficulty = "expert"\nstart = "disarmed"'
    harder = room(sensor='distance = "4m"\nawareness = 5')
    path = [(1, 5), (2, 5)]
    assert along(venue_at(venue_of(text), "expert"), path).unseen == along(harder, path).unseen < 0.57


def test_a_rehearsal_leaves_the_real_watchers_alone():
    venue = room(ada="sneaking = false")
    assert along(venue, [(1, 5), (2, 5)]).unseen == 0
    scenario = parse_scenario({"step": [{"at": "0s", "input": "device"}]}, venue)
    updates = play(Engine(venue, 1), timeline(venue, scenario), 0)
    assert [item.outcome for item in updates if isinstance(item, Checked)] == ["detected"]


def test_the_safest_route_finds_the_hole():
    venue = room(ALL_ROUND, walls="[[5, 0], [5, 3]]")
    assert along(venue, [(1, 5), (9, 5)]).unseen < 0.5
    found = safest(venue, (1, 5), (9, 5))
    assert (found.unseen, found.path[0], found.path[-1]) == (1, (1, 5), (9, 5))
    assert max(y for _, y in found.path) > 8
    assert found.metres < 11.5


def test_with_nothing_to_fear_the_safest_route_is_straight():
    assert safest(room(), (9, 1), (8, 8.5)).path == ((9, 1), (8, 8.5))


def test_no_route_by_hand_beats_the_safest():
    venue, dice = museum(), random.Random(1)
    ada = party_of(venue, ["ada"])
    best = safest_route(venue, ada, (1, 2), (3, 9.4), Pace.SNEAK).unseen
    for _ in range(15):
        court, gallery = (
            (dice.uniform(10, 16), dice.uniform(1, 6)),
            (dice.uniform(7, 16), dice.uniform(8, 11)),
        )
        path = [(1, 2), (9, dice.uniform(0.8, 2.4)), court, (15.5, 7), gallery, (6, 9.5), (3, 9.4)]
        assert route_along(venue, ada, path, Pace.SNEAK).unseen <= best + 1e-9


@pytest.mark.parametrize(
    ("goal", "message"), [((9, 5), "leave no way from"), ((11, 5), r"\[11, 5\] is off the plan")]
)
def test_a_goal_that_cannot_be_reached_is_refused(goal, message):
    with pytest.raises(NoRoute, match=message):
        safest(room(PIR, walls="[[4, 0], [7, 10]]"), (1, 5), goal)
