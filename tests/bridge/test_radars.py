import random

from support.devices.serial_devices import ld2410, ld2450
from tocsin_bridge.serial.ld2410 import LD2410
from tocsin_bridge.serial.ld2450 import LD2450
from tocsin_bridge.serial.radar import HOLD_FRAMES


def test_an_approach_is_reported_at_once_in_steps(port):
    LD2410(port, path="").receive(b"".join(ld2410(moving=cm) for cm in range(300, 190, -10)) + ld2410())
    assert port.readings == [(0, None), (1, 3000), (1, 2750), (1, 2500), (1, 2250), (1, 2000), (0, None)]


def test_a_retreat_is_reported_when_it_has_lasted(port):
    radar = LD2410(port, path="")
    radar.receive(ld2410(moving=100) + ld2410(moving=400) * (HOLD_FRAMES - 1))
    assert port.readings[-1] == (1, 1000)
    radar.receive(ld2410(moving=400))
    assert port.readings[-1] == (1, 4000)


def test_a_person_standing_on_the_edge_of_a_step_floods_nothing(port):
    jitter = random.Random(1)
    frames_in_ten_minutes = 6000
    LD2410(port, path="").receive(
        b"".join(ld2410(still=round(jitter.gauss(300, 10))) for _ in range(frames_in_ten_minutes))
    )
    assert len(port.readings) < 60


def test_the_nearer_of_a_moving_and_a_still_target_counts(port):
    LD2410(port, path="").receive(ld2410(moving=400, still=150))
    assert port.readings[-1] == (1, 1500)


def test_stillness_can_win(port):
    LD2410(port, path="", still=False).receive(ld2410(still=100) + ld2410(moving=400, still=100))
    assert port.readings == [(0, None), (1, 4000)]


def test_energy_makes_it_loud(port):
    LD2410(port, path="", loud=80).receive(ld2410(moving=200, energy=79) + ld2410(moving=200, energy=80))
    assert port.readings == [(0, None), (1, 2000), (2, 2000)]


def test_someone_beyond_the_wall_is_not_seen(port):
    LD2410(port, path="", range_mm=3000).receive(ld2410(moving=301))
    assert port.levels == [0]


def test_a_radar_that_calibrates_is_warming(port):
    LD2410(port, path="").receive(ld2410(moving=100) + ld2410(moving=100, state=5) + ld2410())
    assert (port.healths, port.levels) == (["ok", "warming", "ok"], [0, 1, 0])


def test_the_loudest_then_nearest_track_counts(port):
    radar = LD2450(port, path="", loud=150)
    radar.receive(ld2450((3000, 4000, 10), (-1200, 1600, -20)))
    assert port.positions == [(3000, 4000), (-1200, 1600)]
    radar.receive(ld2450((3000, 4000, -150), (-1200, 1600, -20)))
    assert port.readings == [(0, None), (1, 2000), (2, 5000)]


def test_a_track_that_flickers_is_one_visit(port):
    radar = LD2450(port, path="")
    radar.receive((ld2450((0, 2000, 0)) + ld2450() * 3) * 20)
    assert port.levels == [0, 1]
    radar.receive(ld2450() * HOLD_FRAMES)
    assert port.levels == [0, 1, 0]
