"""The driver and the real sketch together, in simavr."""

import pytest
import serial

from support.devices.loop import wait_for
from support.devices.ports import RecordingPort
from support.devices.uno import Uno, build_sketch
from tocsin_bridge.arduino import protocol
from tocsin_bridge.arduino.bridge import Bridge
from tocsin_bridge.arduino.protocol import Heartbeat, Mode, line
from tocsin_bridge.arduino.slots import AnalogSlot, ContactSlot, PulseSlot
from tocsin_bridge.signal.baseline import Baseline
from tocsin_bridge.signal.contact import Contact
from tocsin_bridge.signal.pulses import Burst


@pytest.fixture
def uno(cable):
    with Uno(cable) as uno:
        yield uno


def add_contact(bridge, pin, pull="none", min_pulse_ms=0):
    port = RecordingPort()
    contact = Contact(port, active_low=pull == "up", level=1, min_pulse_ms=min_pulse_ms)
    bridge.add(ContactSlot(port, contact, pin=pin, pull=pull))
    return port


def add_output(bridge, port, **wiring):
    output = bridge.output(lambda reason: port.fault(reason) if reason else port.ok(), **wiring)
    output.start()
    return output


def wait_until_ok(*ports):
    wait_for(lambda: all(port.health == "ok" for port in ports), "the bridge")


def test_inputs_and_outputs_share_one_port(uno, started):
    bridge = Bridge(uno.path)
    pir, door = add_contact(bridge, 2), add_contact(bridge, 3, pull="up")
    floor, gas, lamps = RecordingPort(), RecordingPort(), RecordingPort()
    bridge.add(PulseSlot(floor, Burst(floor, loud=40, window_ms=60_000), pin=4))
    bridge.add(AnalogSlot(gas, Baseline(gas), channel=1))
    siren = add_output(bridge, lamps, pin=7)
    relay = add_output(bridge, lamps, pin=8, active_low=True)
    lamp = add_output(bridge, lamps, pin=9, pwm=True)
    uno.volts(1, 1.0)
    started(bridge)
    wait_until_ok(pir, door, floor, gas, lamps)

    uno.pin(2, True)
    uno.pin(3, False)
    uno.pulse(4, ms=3, times=20)
    uno.volts(1, 1.5)
    wait_for(lambda: [port.levels for port in (pir, door, floor, gas)] == [[0, 1], [0, 1], [0, 1, 2], [0, 1]])
    assert floor.meters[-1] == 40

    siren.set(1)
    relay.set(1)
    lamp.set(0.25)
    wait_for(lambda: uno.driven == {7: [0, 255], 8: [255, 0], 9: [0, 64]})
    bridge.close()
    wait_for(lambda: uno.driven == {7: [0, 255, 0], 8: [255, 0, 255], 9: [0, 64, 0]})


def test_no_short_pulse_is_missed_on_a_full_board_beside_a_floating_pin(uno, started):
    bridge = Bridge(uno.path)
    ports = [add_contact(bridge, pin) for pin in range(2, 14)]
    for channel in range(6):
        bridge.add(AnalogSlot(port := RecordingPort(), Baseline(port), channel=channel))
    started(bridge)
    wait_until_ok(*ports)
    for _ in range(10):
        uno.pulse(2, ms=3)
        uno.pulse(3, ms=1, times=25)
    wait_for(lambda: ports[0].levels == [0] + [1, 0] * 10)


def test_an_unplugged_or_restarted_board_is_a_fault_and_comes_back_as_it_was(uno, port, started):
    bridge = Bridge(uno.path)
    pir = add_contact(bridge, 2)
    add_output(bridge, port, pin=7).set(1)
    started(bridge)
    wait_for(lambda: uno.driven[7] == [0, 255])
    uno.unplug()
    wait_for(lambda: pir.health == "fault")
    uno.plug()
    wait_for(lambda: uno.driven[7] == [0, 255] * 2)
    wait_until_ok(pir)
    uno.reset()
    wait_for(lambda: uno.driven[7] == [0, 255] * 3)
    wait_until_ok(pir)
    assert pir.levels == [0]
    unplugged, restarted = pir.reasons
    assert " is unplugged" in unplugged
    assert " restarted:" in restarted


def test_a_pin_that_the_board_lacks_faults_only_itself(uno, port, started):
    bridge = Bridge(uno.path)
    serial_pin, absent, good = (add_contact(bridge, pin) for pin in (1, 40, 2))
    add_output(bridge, port, pin=7, pwm=True)
    add_output(bridge, RecordingPort(), pin=8).set(1)
    started(bridge)
    wait_for(lambda: serial_pin.reasons and absent.reasons and port.reasons and uno.driven[8] == [0, 255])
    wait_until_ok(good)
    assert absent.reasons == [f"the bridge on {uno.path} has no free pin 40"]
    assert port.reasons == [f"the bridge on {uno.path} has no PWM pin 7"]


def test_a_new_host_clears_what_the_last_one_set_up(uno, started):
    for pin in (2, 3):
        bridge = Bridge(uno.path)
        pir = add_contact(bridge, pin)
        uno.pin(3, True)
        started(bridge)
        wait_until_ok(pir)
        if pin == 3:
            wait_for(lambda pir=pir: pir.levels == [0, 1])
        bridge.close()


def test_the_board_ignores_bad_lines_and_drops_its_outputs_when_the_host_goes_silent(uno):
    reports = protocol.frames()
    with serial.Serial(uno.path, timeout=0.05) as host:

        def hear(beat):
            wait_for(lambda: beat in reports.feed(host.read(100)), beat)

        hear(Heartbeat(1, 0, False))
        host.write(protocol.set_up(0, Mode.OUTPUT, 8, inverted=True))
        hear(Heartbeat(1, 1, True))
        damaged = protocol.outputs([255]).replace(b"FF", b"FE", 1)
        host.write(damaged + line("O FFFF") + b"$" + b"O" * 200 + b"\n" + line("S 5 output 7 0"))
        host.write(protocol.set_up(1, Mode.INPUT, 2, inverted=False))
        hear(Heartbeat(1, 2, True))
        assert uno.driven == {8: [255]}
        host.write(protocol.outputs([255]))
        hear(Heartbeat(1, 2, False))
    wait_for(lambda: uno.driven == {8: [255, 0, 255]})


def test_another_version_of_the_sketch_is_a_fault_that_says_what_to_do(cable, started):
    bridge = Bridge(cable.path)
    pir = add_contact(bridge, 2)
    cable.repeats = b"boot\xff\x00$$" + line("H 2 0 0")
    started(bridge)
    assert "speaks version 2 of the protocol, not 1: flash" in wait_for(lambda: pir.reasons)[0]


def test_a_lost_line_loses_no_pulse_even_as_the_count_wraps():
    bridge = Bridge("")
    pir = add_contact(bridge, 2)
    bridge.receive(b"".join(map(line, ["H 1 0 0", "H 1 1 1", "D 0 0 65535 10", "D 0 0 1 90", "D 0 0 1 90"])))
    assert pir.levels == [0, 1, 0]


@pytest.mark.parametrize("board", ["BOARD_TAG=leonardo", "BOARD_TAG=mega BOARD_SUB=atmega2560"])
def test_the_sketch_builds_for_other_boards(tmp_path, board):
    assert build_sketch(tmp_path, *board.split()).exists()
