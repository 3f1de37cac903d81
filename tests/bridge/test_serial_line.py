import os

import pytest

from support.devices import serial_devices as wire
from support.devices.loop import advance, wait_for
from support.devices.ports import RecordingPort
from tocsin_bridge import stream
from tocsin_bridge.serial import line as serial_line
from tocsin_bridge.serial.ld2410 import LD2410
from tocsin_bridge.serial.radar import SILENCE_S
from tocsin_bridge.serial.rdm6300 import RDM6300


def test_a_missing_port_is_one_fault_and_is_tried_until_it_comes(cable, port, started, monkeypatch):
    tries = []
    real = serial_line.serial.Serial.open
    monkeypatch.setattr(serial_line.serial.Serial, "open", lambda self: tries.append(self) or real(self))
    cable.unplug()
    started(LD2410(port, path=cable.path))
    wait_for(lambda: len(tries) >= 3, step_s=0.05)
    cable.plug()
    cable.repeats = wire.ld2410()
    wait_for(lambda: port.health == "ok")
    (reason,) = port.reasons
    assert reason.startswith(f"{cable.path} is unplugged")
    assert port.levels == [0]


@pytest.mark.parametrize("loop_can_wait", [True, False])
def test_each_unplugging_is_one_fault(cable, port, started, monkeypatch, loop_can_wait):
    for module in (stream, serial_line):
        monkeypatch.setattr(module, "LOOP_CAN_WAIT", loop_can_wait)
    cable.repeats = wire.ld2410(still=200)
    started(LD2410(port, path=cable.path))
    for _ in range(2):
        wait_for(lambda: port.levels[-1] == 1)
        cable.unplug()
        wait_for(lambda: port.health == "fault")
        cable.plug()
    wait_for(lambda: port.levels == [0, 1, 0, 1, 0, 1])
    assert len(port.reasons) == 2


@pytest.mark.parametrize("noise", [b"", b"ets Jan  8 2013,rst cause:2\r\n\xf4\xf3\xf2\xf1\xff"])
def test_a_port_that_is_silent_or_talks_nonsense_is_a_fault(cable, port, started, noise):
    cable.repeats = noise
    started(LD2410(port, path=cable.path))
    wait_for(lambda: port.reasons, step_s=0.1)
    assert "is silent" in port.reasons[0]
    assert "256000 baud" in port.reasons[0]
    assert (port.healths, port.levels) == (["ok", "warming", "fault"], [0])


def test_a_freeze_of_the_loop_is_not_taken_for_silence(loop, cable, port, started):
    cable.repeats = wire.ld2410()
    started(LD2410(port, path=cable.path))
    wait_for(lambda: port.health == "ok")
    cable.repeats = b""
    loop.skipped_s += 10 * SILENCE_S
    advance()
    cable.send(wire.ld2410(moving=100))
    wait_for(lambda: port.levels == [0, 1])
    assert port.reasons == []


def test_writing_to_a_full_port_does_not_block(cable, port, started):
    line = started(serial_line.SerialLine(cable.path, 9600, RDM6300(port, path="")))
    port.warming()
    wait_for(lambda: port.health == "ok")
    for _ in range(1000):
        line.write(bytes(1000))
    assert 0 < len(os.read(cable.fd, 1_000_000)) < 1_000_000
    cable.send(wire.rdm6300("0A00123456"))
    assert wait_for(lambda: port.badges) == ["0A00123456"]


def test_a_port_that_another_reader_holds_is_named(cable, port, started):
    started(RDM6300(port, path=cable.path))
    wait_for(lambda: port.health == "ok")
    second = RecordingPort()
    started(RDM6300(second, path=cable.path))
    assert wait_for(lambda: second.reasons) == [f"{cable.path} is in use by another program"]


def test_a_file_is_no_serial_port(tmp_path, port, started):
    (tmp_path / "notes").touch()
    started(RDM6300(port, path=str(tmp_path / "notes")))
    assert "is no serial port" in wait_for(lambda: port.reasons)[0]


def test_an_error_in_the_driver_is_a_fault_and_the_line_goes_on(cable, port, started):
    port.meter = lambda value: 1 / value
    cable.repeats = wire.ld2410()
    started(LD2410(port, path=cable.path))
    assert "ZeroDivisionError" in wait_for(lambda: port.reasons)[0]
    cable.repeats = wire.ld2410(moving=100)
    wait_for(lambda: port.readings[-1] == (1, 1000))


def test_a_badge_counts_once_each_time_that_it_is_shown(cable, port, started):
    started(RDM6300(port, path=cable.path))
    wait_for(lambda: port.health == "ok")
    cable.send(wire.rdm6300("0A00123456") * 5 + wire.rdm6300("0B00000001") * 5)
    wait_for(lambda: len(port.badges) == 2)
    advance(2)
    cable.send(wire.rdm6300("0B00000001"))
    wait_for(lambda: len(port.badges) >= 3)
    assert port.badges == ["0A00123456", "0B00000001", "0B00000001"]


def test_closing_frees_the_port_and_may_be_repeated(cable, port, started):
    RDM6300(port, path=cable.path).close()
    for each in (port, RecordingPort()):
        reader = started(RDM6300(each, path=cable.path))
        wait_for(lambda each=each: each.health == "ok")
        reader.close()
        assert each.reasons == []
