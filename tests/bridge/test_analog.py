import math
import random

import pytest

from support.devices.loop import wait_for
from support.devices.mcp3008 import MockMCP3008
from support.devices.ports import RecordingPort
from tocsin_bridge.gpio.mcp3008 import AnalogInput
from tocsin_bridge.signal.baseline import Baseline


def play(baseline, signal, seconds):
    """Sample `signal(t)` twenty times a second."""
    for tick in range(20 * seconds):
        value = round(signal(tick / 20))
        baseline.sample(tick / 20, value, value)


def test_a_slow_drift_is_no_stimulus_and_a_puff_on_top_of_it_is(port):
    noise = random.Random(1)
    play(Baseline(port), lambda t: 200 + t / 4 + noise.gauss(0, 3) + 60 * (1500 < t < 1510), 1800)
    assert port.levels == [0, 1, 0]


def test_noise_at_a_threshold_does_not_chatter(port):
    play(Baseline(port, soft=5, loud=20), lambda t: 300 + (t > 100) * (52 + 3 * math.sin(3 * t)), 130)
    assert port.levels == [0, 1]


def test_a_ringing_piezo_is_one_reading(port):
    play(Baseline(port, loud=30), lambda t: 400 * (10 < t < 12 and round(20 * t) % 4 == 1), 20)
    assert port.levels == [0, 2, 0]


@pytest.mark.parametrize(("seconds", "levels"), [(240, [0, 1]), (1800, [0, 1, 0])])
def test_someone_who_stays_is_not_learned_but_a_changed_room_is(port, seconds, levels):
    play(Baseline(port), lambda t: 300 + 100 * (t > 60), seconds)
    assert port.levels == levels


@pytest.mark.parametrize(("direction", "step", "level"), [("up", -99, 0), ("down", 99, 0), ("both", -99, 1)])
def test_direction(port, direction, step, level):
    play(Baseline(port, direction=direction), lambda t: 500 + step * (t > 10), 12)
    assert max(port.levels) == level


def test_a_warming_sensor_may_swing(port):
    baseline = Baseline(port, warm_up_ms=600_000)
    play(baseline, lambda t: 200 + 700 * math.exp(-t / 10), 60)
    baseline.reset()
    assert (port.health, port.levels) == ("warming", [0])
    assert port.meters[-1] < 1


def test_a_wire_that_comes_off_and_goes_back_is_a_fault_and_no_stimulus(port):
    play(Baseline(port), lambda t: 0 if 10 < t < 20 else 400 + 100 * (t >= 20), 30)
    assert (port.healths, port.levels, len(port.reasons)) == (["ok", "fault", "ok"], [0], 1)


def test_channels_of_one_mcp3008_are_read_apart(board, started):
    chip = MockMCP3008(board.factory)
    chip.channels[2], chip.channels[5] = 300, 700
    ports = {channel: RecordingPort() for channel in (2, 5)}
    for channel, port in ports.items():
        started(AnalogInput(board, port, Baseline(port, loud=25), channel=channel))
        wait_for(lambda port=port: port.meters)
    chip.channels[5] = 1023
    wait_for(lambda: ports[5].levels == [0, 2])
    assert ports[2].levels == [0]


def test_a_missing_mcp3008_is_a_fault_and_no_stimulus(board, port, started):
    chip = MockMCP3008(board.factory)
    chip.channels[0] = 300
    started(AnalogInput(board, port, Baseline(port), channel=0))
    wait_for(lambda: port.meters)
    chip.plugged = False
    wait_for(lambda: port.health == "fault")
    chip.channels[0], chip.plugged = 600, True
    wait_for(lambda: port.health == "ok", step_s=0.1)
    assert (port.levels, len(port.reasons)) == ([0], 1)
