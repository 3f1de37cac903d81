import asyncio
import contextlib

import pytest

from support.devices.loop import ManualLoop
from support.devices.ports import RecordingPort
from support.devices.serial_devices import Cable
from tocsin_bridge.gpio.pins import Board


@pytest.fixture(autouse=True)
def loop():
    with contextlib.closing(ManualLoop()) as loop:
        asyncio.set_event_loop(loop)
        yield loop
    asyncio.set_event_loop(None)


@pytest.fixture
def port():
    return RecordingPort()


@pytest.fixture
def board():
    with contextlib.closing(Board(mock=True)) as board:
        yield board


@pytest.fixture
def started():
    """Starts a device, and closes it after the test."""
    with contextlib.ExitStack() as stack:

        def start(device):
            stack.callback(device.close)
            device.start()
            return device

        yield start


@pytest.fixture
def cable(tmp_path):
    with Cable(tmp_path / "tty") as cable:
        yield cable
