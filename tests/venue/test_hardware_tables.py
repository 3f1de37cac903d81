"""Wiring mistakes are found in the file, before any device is opened."""

import re

import pytest

from support.devices.uno import SKETCH
from support.games import hall, venue_of
from tocsin.venue import BadFile
from tocsin.venue.ports import MOST_PINS_ON_A_BRIDGE

RADAR = 'inputs.radar = {type = "ld2410", port = "COM3"}\n'
PIN = 'inputs.mat = {type = "bridge", port = "com3 ", pin = 2}\n'
READER = 'type = "rfid", port = "COM5"'


def wired(lines):
    """The smallest venue, with lines such as `inputs.a = {type = "pir", pin = 4}` as further tables."""
    tables = (re.fullmatch(r"(\S+) = \{(.*)\}", line) for line in lines.splitlines())
    return hall(
        more="[characters.ada]\n[characters.bo]\n"
        + "".join(f"[{table[1]}]\n{table[2].replace(', ', chr(10))}\n" for table in tables)
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (RADAR + PIN, "inputs.radar.port: COM3 is already used by the bridge of inputs.mat"),
        (RADAR + 'inputs.b = {type = "rfid", port = "COM3"}', "COM3 is already used by inputs.radar"),
        (PIN + 'outputs.b = {port = "COM3", pin = "D2", when = "alarm"}', "pin 2 of COM3 is already used"),
        ('inputs.a = {type = "bridge", pin = 2}', "inputs.a.port: is required"),
        ('inputs.a = {type = "ld2450", port = " "}', "should name a serial port"),
        ('inputs.a = {type = "pulses", pin = 17}', "GPIO17 is already used"),
        ('inputs.a = {type = "pulses", pin = 37}', "from 0 to 27"),
        ('outputs.a = {pin = 37, when = "alarm"}', "from 0 to 27"),
        ('inputs.a = {type = "pulses", pin = 2, pull = "down"}', "fixed pull-up"),
        ('inputs.a = {type = "pulses", port = "COM3", pin = 2, pull = "down"}', "cannot pull a pin down"),
        ('inputs.a = {type = "pulses", pin = 4, soft = 9, loud = 9}', "should be above soft (9)"),
        ('inputs.a = {type = "analog", channel = 8}', "channels 0 to 7"),
        ('inputs.a = {type = "analog", channel = 0, soft = 300}', "inputs.a.soft:"),
        ('inputs.a = {type = "analog", port = "COM3", channel = 0, chip = 1}', "is for an MCP3008"),
        (f'inputs.a = {{{READER}, badges.123 = "ada"}}', "is no tag"),
        (f'inputs.a = {{{READER}, badges.0A00123456 = "eve"}}', "no character is named 'eve'"),
        (f'inputs.a = {{{READER}, badges.0A00123456 = "ada", badges.0a00123456 = "bo"}}', "given twice"),
        (
            f'inputs.a = {{{READER}, badges.0A00123456 = "ada"}}\n'
            'inputs.b = {type = "rfid", port = "COM6", badges.0A00123456 = "bo"}',
            "another reader says that this is bo's badge",
        ),
        (
            f'inputs.a = {{{READER}, badges.0A00123456 = "ada", props.0A00123456.gear = "heat-shield-good"}}',
            "also ada's badge",
        ),
        (
            f'inputs.a = {{{READER}}}\nsensors.b = {{kind = "heat", zone = "hall", inputs = "a"}}',
            "a badge reader gives no levels",
        ),
        (
            "".join(
                f'inputs.a{pin} = {{type = "bridge", port = "COM3", pin = {pin}}}\n' for pin in range(30)
            ),
            "inputs.a24.port: a bridge takes 24 pins, not 30",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_named_once(lines, words):
    with pytest.raises(BadFile) as caught:
        venue_of(wired(lines))
    (problem,) = caught.value.problems
    assert words in str(problem)


def test_the_same_number_on_another_board_or_bridge_is_another_pin():
    lines = (
        'inputs.a = {type = "bridge", port = "COM3", pin = 17}\n'
        'inputs.b = {type = "pulses", port = "COM4", pin = 17}\n'
        'inputs.c = {type = "ld2410", port = "COM3", node = "attic"}\n'
        'outputs.d = {port = "COM3", pin = 53, when = "alarm"}'
    )
    assert len(venue_of(wired(lines)).inputs) == 4


def test_an_output_on_the_boot_loader_s_lamp_gets_a_warning():
    venue = venue_of(wired('outputs.siren = {port = "COM3", pin = 13, when = "alarm"}'))
    assert any("blinks pin 13" in str(warning) for warning in venue.warnings())


def test_the_limit_of_pins_is_the_sketch_s():
    assert f"MOST_SLOTS = {MOST_PINS_ON_A_BRIDGE};" in (SKETCH / "tocsin_bridge.ino").read_text()
