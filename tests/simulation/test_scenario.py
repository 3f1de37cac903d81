"""Scenario files, and the heists that ship."""

import tomllib

import pytest

from support.games import hall, venue_of
from support.plans import MUSEUM, museum, room
from tocsin.engine import Engine
from tocsin.engine.events import Alarm, Checked
from tocsin.engine.messages import Reading
from tocsin.rules.yags_sensors import Suite
from tocsin.simulation.play import play
from tocsin.simulation.scenario import load_scenario, parse_scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue import BadFile

CROSSING = '{at = "1s", walk = "ada", path = [[3, 5], [4.4, 5]]}'


def scenario_of(venue, *steps):
    return parse_scenario(tomllib.loads(f'until = "20s"\nstep = [{", ".join(steps)}]'), venue)


def levels(venue, *steps, **options):
    cues = timeline(venue, scenario_of(venue, *steps), **options)
    return [(cue.at, cue.action.level) for cue in cues if isinstance(cue.action, Reading)]


def test_a_walk_becomes_the_readings_of_the_devices_that_it_passes():
    assert levels(room(), CROSSING) == [(1000, 1), (4100, 0)]
    assert levels(room(), CROSSING, walks=False) == []


def test_a_step_that_ends_does_not_silence_an_input_that_a_walker_holds():
    shout = '{at = "2s", input = "device", level = 2, for = "1s"}'
    assert levels(room(), CROSSING, shout) == [(1000, 1), (2000, 2), (2999, 1), (4100, 0)]


def test_a_reset_stops_the_walk_before_the_new_game_starts():
    venue = room()
    cues = timeline(venue, scenario_of(venue, '{at = "1.5s", command = "reset"}', CROSSING))
    assert [(cue.at, getattr(cue.action, "level", "reset")) for cue in cues] == [
        (1000, 1),
        (1500, 0),
        (1500, "reset"),
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ('walk = "ada", path = [[1, 1], [8, 1]]', r"step\[1\].path: .* meets a wall at \[5, 1\]"),
        ('walk = "ada", path = [1, 1]', r"should be a point in metres, such as \[4, 1.5\]"),
        ('walk = "ada", path = [[1, 1, 1]]', "should be a point"),
        ('walk = "ada", path = [[1, nan]]', "should be a number from -100,000 to 100,000, not nan"),
        ('walk = "ada", path = [[1, 1]], pace = "sneek"', "did you mean 'sneak'"),
        ('walk = "ada", path = [[1, 1], [1, 99000]]', "more than the limit of 360 min"),
        ('noise = "adda"', "did you mean 'ada'"),
        ("level = 1", "a step needs one of command, expect, input, walk, noise"),
    ],
)
def test_a_bad_step_is_named(step, message):
    with pytest.raises(BadFile, match=message):
        scenario_of(room(walls="[[5, 0], [5, 10]]"), f'{{at = "1s", {step}}}')


def test_an_empty_file_is_no_game_that_the_party_wins():
    with pytest.raises(BadFile, match="it is empty"):
        parse_scenario({}, room())


def test_a_walk_needs_a_plan():
    with pytest.raises(BadFile, match="no floor plan"):
        scenario_of(venue_of(hall(more="[characters.ada]")), CROSSING)


def games(name, seeds):
    venue = museum()
    scenario = load_scenario(MUSEUM / name, venue)
    cues = timeline(venue, scenario)
    return [list(play(Engine(venue, seed), cues, scenario.ends)) for seed in seeds]


def test_the_demo_tells_its_story():
    [updates] = games("demo.toml", [1])
    alarm = next(item for item in updates if isinstance(item, Alarm))
    before = [item.outcome for item in updates[: updates.index(alarm)] if isinstance(item, Checked)]
    assert before == ["evaded"] * 4 + ["near_miss", "detected"]
    assert (alarm.watcher, alarm.character, alarm.game_ms) == ("heat", "ada", 10_000)


def test_the_heist_meets_every_suite_and_is_worth_trying():
    played, sensors = games("scenario.toml", range(300)), museum().sensors
    checks = [item for updates in played for item in updates if isinstance(item, Checked)]
    assert {sensors[check.watcher].kind for check in checks} == set(Suite)
    assert all(check.character for check in checks)
    assert 0.25 < sum(not any(isinstance(item, Alarm) for item in updates) for updates in played) / 300 < 0.5
