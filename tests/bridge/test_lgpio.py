"""gpiozero's real lgpio back end, over a stand-in for lgpio itself: its kernel calls need a Pi."""

import contextlib
import sys
from pathlib import Path

import pytest

from support.devices.mcp3008 import FAKE_PI
from tocsin_bridge.gpio.mcp3008 import AnalogInput
from tocsin_bridge.gpio.pins import Board, PinInput
from tocsin_bridge.outputs import PinOutput
from tocsin_bridge.port import DeviceError
from tocsin_bridge.signal.baseline import Baseline


@pytest.fixture
def pi(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FAKE_PI)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpiozero.pins.local.get_pi_revision", None)  # restored after the stand-in sets it
    with contextlib.closing(Board(mock=False)) as board:
        assert board.factory
        yield board
    del sys.modules["lgpio"], sys.modules["gpiozero.pins.lgpio"]


def test_lgpio_leaves_nothing_in_the_working_directory(pi, tmp_path):
    assert Path.cwd() == tmp_path
    assert not (tmp_path / ".lgd-nfy0").exists()


def test_an_active_low_relay_is_claimed_high_and_left_high(pi):
    relay = PinOutput(pi, pin=27, active_low=True)
    relay.start()
    relay.close()
    pi.close()
    assert sys.modules["lgpio"].driven == [None, 1, 1]


def test_an_input_that_starts_active_is_reported_and_then_follows_its_edges(pi, port, started):
    started(PinInput(pi, port, pin=17))
    edge = sys.modules["lgpio"].callback.call_args.args[-1]
    edge(0, 17, 0, 10**9)
    assert port.levels == [0, 1, 0]


def test_spi_that_is_turned_off_says_how_to_turn_it_on(pi, port):
    with pytest.raises(DeviceError, match=r"can not open SPI device.*do_spi"):
        AnalogInput(pi, port, Baseline(port), channel=0).start()
