"""Simulated devices react as the real ones do."""

import math
import subprocess
import sys

import pytest

from support.consoles import palace
from support.games import venue_of
from support.plans import PIR, museum, room
from tocsin.engine.messages import Reading
from tocsin.simulation.plan.floor import floor_of
from tocsin.simulation.plan.geometry import inside
from tocsin.simulation.plan.room import Room
from tocsin.simulation.plan.senses import Pace
from tocsin.venue import BadFile

MICROPHONE = 'type = "microphone"\nposition = [0, 5]'
RADAR = 'type = "ld2410"\nport = "/dev/ttyUSB0"\nposition = [0, 5]\nfacing = 0'
MAT = 'type = "switch"\npin = 5\narea = [[1, 1], [2, 1], [2, 2], [1, 2]]'
SCREEN = "[[1, 0], [1, 10]]"
ANNEX = "[zones.annex]\noutline = [[10, 0], [20, 0], [20, 10], [10, 10]]"


def reading_at(venue, point, pace=Pace.SNEAK):
    model = Room(venue)
    model.walk(0, "ada", [point], pace)
    return next((change for _, change in model.advance(0)), Reading("device", 0))


def levels(changes):
    return [(at, change.level) for at, change in changes]


@pytest.mark.parametrize(
    ("point", "level"), [((6.9, 5), 1), ((7.1, 5), 0), ((2, 7.8), 1), ((2, 7.9), 0), ((-1, 5), 0)]
)
def test_a_pir_sees_seven_metres_over_110_degrees(point, level):
    assert reading_at(room(), point).level == level


def test_a_pir_holds_then_is_blind_and_never_sees_a_still_person():
    model = Room(room())
    model.walk(0, "ada", [(3, 5), (3.6, 5)], Pace.SNEAK)
    assert levels(model.advance(4000)) == [(0, 1), (3100, 0)]
    model.walk(4000, "ada", [(3.6, 5), (1, 5)], Pace.SNEAK)
    assert levels(model.advance(6500)) == [(6100, 1)]
    model.advance(60_000)
    assert model.deadline() is None


def test_hold_and_blindness_can_be_set_on_the_sensor():
    model = Room(
        room('type = "pir"\npin = 17', sensor='position = [3, 5]\nholds_for = "9s"\nblind_for = "0s"')
    )
    model.walk(0, "ada", [(4, 5)], Pace.WALK)
    assert levels(model.advance(9100)) == [(0, 1), (9100, 0)]
    assert model.deadline() is None


def test_a_wall_stops_a_pir_but_not_a_life_sensor():
    assert reading_at(room(walls=SCREEN), (3, 5)).level == 0
    assert reading_at(room(RADAR, "life", SCREEN), (3.1, 5)) == Reading("device", 1, 3000)
    digital_output = PIR.replace('"pir"', '"switch"')
    assert reading_at(room(digital_output, "life", SCREEN), (3, 5)) == Reading("device", 1)


def test_nothing_leaks_through_the_joint_of_two_walls():
    assert reading_at(room(walls="[[2, 0], [1, 5]], [[2, 10], [1, 5]]"), (3, 5)).level == 0


@pytest.mark.parametrize("wall", ["[[0, 0], [0, 10]]", "[[0, 10], [0, 0]]"])
@pytest.mark.parametrize("device", [PIR, PIR.replace("facing = 0", "")])
def test_a_device_drawn_on_its_wall_looks_into_its_zone(wall, device):
    venue = room(device, walls=wall)
    assert [reading_at(venue, (x, 5)).level for x in (3, -3)] == [1, 0]


@pytest.mark.parametrize(
    ("pace", "metres", "level"),
    [("sneak", 2, 1), ("sneak", 3, 0), ("walk", 0.5, 2), ("walk", 9, 1), ("run", 3, 2), ("run", 4, 1)],
)
def test_a_microphone_hears_less_from_farther_off(pace, metres, level):
    assert reading_at(room(MICROPHONE, "sound"), (metres, 5), Pace(pace)).level == level


def test_a_noise_carries_and_a_wall_muffles_it():
    heard = []
    for walls in ("", SCREEN):
        model = Room(room(MICROPHONE, "sound", walls, ada="position = [8, 5]"))
        model.noise(0, "ada")
        heard.append((model.loudness("device"), levels(model.advance(5000))))
    assert heard[0][1] == [(0, 2), (1000, 0)]
    assert heard[1][1] == [(0, 1), (1000, 0)]
    assert heard[0][0] - heard[1][0] == pytest.approx(20, abs=0.1)


def test_a_radar_measures_the_nearest_and_keeps_a_still_person():
    model = Room(room(RADAR, "life", more="[characters.bram]"))
    model.walk(0, "ada", [(5.1, 5)], Pace.WALK)
    model.walk(0, "bram", [(7, 5), (4.4, 5)], Pace.WALK)
    assert [change.distance_mm for _, change in model.advance(60_000)] == [5000, 4750, 4500, 4250]
    assert model.deadline() is None


def test_a_mat_feels_weight_and_a_tremor_input_feels_steps():
    mat = Room(room(MAT, "tremor"))
    mat.walk(0, "ada", [(0.05, 1.5), (1.5, 1.5)], Pace.SNEAK)
    assert levels(mat.advance(60_000)) == [(1600, 1)]
    geophone = 'type = "pulses"\npin = 5\nposition = [5, 5]\n'
    assert reading_at(room(geophone, "tremor"), (7, 5), Pace.RUN).level == 1
    two_levels = room(geophone + "loud = 20", "tremor")
    assert [reading_at(two_levels, (7, 5), pace).level for pace in Pace] == [1, 1, 2]


@pytest.mark.parametrize(("ada", "zones"), [('zone = "hall"', ["annex", "hall"]), ("", [])])
def test_only_a_tracked_character_is_placed_on_crossing_a_threshold(ada, zones):
    model = Room(room(ada=ada, more=ANNEX))
    model.walk(0, "ada", [(9, 1), (12, 1), (9, 1), (9, -3)], Pace.RUN)
    assert [change.zone for _, change in model.advance(60_000)] == zones


def test_a_dragged_character_stops_short_of_a_wall():
    model = Room(room(walls=SCREEN, ada="position = [5, 5]"))
    for now_ms in (0, 5000):
        model.head_for(now_ms, "ada", (0, 5), Pace.RUN)
        model.advance(now_ms + 5000)
        assert model.positions["ada"] == pytest.approx((1.15, 5))


def test_a_drag_can_follow_a_curve_round_a_wall():
    model = Room(room(walls="[[4, 0], [4, 6]]", ada="position = [3, 5]"))
    for point in ((4, 7), (5, 5)):
        model.head_for(0, "ada", point, Pace.RUN, then=True)
    assert model.ahead_of("ada") == [(4, 7), (5, 5)]
    model.advance(5000)
    assert (model.positions["ada"], model.ahead_of("ada")) == ((5, 5), [])


def test_someone_with_no_position_is_not_sensed_until_they_move_and_a_reset_sends_them_back():
    model = Room(room(RADAR, "life"))
    assert (model.advance(1000), model.deadline()) == ([], None)
    model.head_for(1000, "ada", (5.1, 5), Pace.WALK)
    model.reset(2000)
    assert levels(model.advance(2000)) == [(1000, 1), (2000, 0)]
    assert (model.positions, model.deadline()) == ({"ada": (5, 5)}, None)


def test_someone_who_starts_on_a_mat_is_sensed_unless_a_walk_begins_elsewhere():
    venue = room(MAT, "tremor", ada="position = [1.5, 1.5]")
    model = Room(venue)
    assert levels(model.advance(1000)) == [(1, 1)]
    model.reset(1000)
    assert model.advance(9000) == []
    model = Room(venue)
    model.walk(0, "ada", [(8, 8)], Pace.WALK)
    assert model.advance(9000) == []


def test_a_place_puts_someone_down_in_that_zone_and_their_devices_let_go():
    model = Room(room(RADAR, "life", ada='zone = "hall"\nposition = [2, 5]', more=ANNEX))
    model.advance(1000)
    model.place(1000, "ada", "annex")
    assert (levels(model.advance(1000)), model.positions) == ([(1000, 0)], {"ada": (15, 5)})
    model.walk(2000, "ada", [(9, 1), (8, 1)], Pace.SNEAK)
    model.place(2500, "ada", "annex")
    assert [change.zone for _, change in model.advance(9000)] == ["hall", "hall"]


def test_characters_with_no_position_stand_apart_each_in_their_own_zone():
    venue = venue_of(palace())
    floor = floor_of(venue)
    assert len(set(floor.starts.values())) == 40
    assert all(floor.zone_at(floor.starts[name]) == sheet.zone for name, sheet in venue.characters.items())


def test_late_wake_ups_change_nothing():
    def changes(every_ms):
        model = Room(museum())
        model.walk(0, "ada", [(1, 1), (9, 1.5), (15, 6), (15, 9), (3, 9.5)], Pace.WALK)
        return [change for now_ms in range(0, 60_001, every_ms) for change in model.advance(now_ms)]

    assert len(changes(60_000)) > 10
    assert changes(30) == changes(60_000)


def test_what_is_drawn_of_a_cone_is_what_it_senses():
    sense = floor_of(room(walls="[[2, 4], [3, 6]], [[4, 0], [4, 4.5]]")).inputs["device"]
    drawn = sense.coverage()
    points = [(0.03 + x / 4, 0.07 + y / 4) for x in range(40) for y in range(40)]
    clear_of_the_rim = [point for point in points if abs(math.dist(point, (0, 5)) - 7) > 0.01]
    assert all(inside(drawn, point) == sense.level(point, Pace.WALK.effort) for point in clear_of_the_rim)


def test_a_cone_with_no_facing_is_refused():
    with pytest.raises(BadFile, match="device has a `cone`, so it needs a `facing`"):
        room(PIR.replace("facing = 0", "cone = 40"))


def test_the_room_needs_no_numpy():
    code = "import sys, tocsin.simulation.timeline; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
