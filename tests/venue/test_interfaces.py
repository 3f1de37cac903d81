"""A pin is refused where the venue uses the interface that needs it."""

import re
import tomllib
from pathlib import Path

import pytest

from support.games import hall
from tocsin.venue import BadFile, load_venue
from tocsin.venue.interfaces import I2S, SPI, UART
from tocsin.venue.loading import parse_venue

ROOT = Path(__file__).parents[2]
RADAR = '[inputs.user]\ntype = "ld2410"\nport = "{}"\n'
MICROPHONE = '[inputs.user]\ntype = "microphone"\ndevice = "{}"\n'
ANALOG = '[inputs.user]\ntype = "analog"\nchannel = 0\n'
USERS = [
    (RADAR.format("/dev/serial0"), 14, '"/dev/ttyAMA10"'),
    (RADAR.format("/dev/ttyAMA0"), 15, "the UART (GPIO14 to GPIO15), which inputs.user uses"),
    (ANALOG + 'port = "/dev/ttyS0"\n', 14, "the UART"),
    ('[outputs.user]\nport = "/dev/ttyS0"\npin = 14\nwhen = "alarm"\n', 14, "outputs.user"),
    (ANALOG + '[inputs.second]\ntype = "analog"\nchannel = 1\n', 9, "SPI (GPIO7 to GPIO11)"),
    (MICROPHONE.format("googlevoicehat"), 18, "I2S (GPIO18 to GPIO21)"),
    ('[outputs.user]\nsound = "a.wav"\ndevice = "HiFiBerry DAC"\nwhen = "alarm"\n', 21, "I2S"),
]


def with_lamp(tables, pin, more=""):
    return hall(more=f'{tables}[outputs.lamp]\npin = {pin}\nwhen = "alarm"\n{more}')


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "a.wav").touch()
        (tmp_path / "venue.toml").write_text(text)
        return load_venue(tmp_path / "venue.toml")

    return load


@pytest.mark.parametrize(("user", "pin", "words"), USERS)
def test_the_pin_is_refused_once_and_only_on_that_board(load, user, pin, words):
    with pytest.raises(BadFile) as caught:
        load(with_lamp(user, pin))
    (problem,) = caught.value.problems
    assert str(problem).startswith(f"outputs.lamp.pin: GPIO{pin} belongs to ")
    assert words in str(problem)
    assert load(with_lamp(user, pin, 'node = "attic"')).nodes == ["attic"]


def test_a_node_is_checked_too(load):
    with pytest.raises(BadFile, match="GPIO7 belongs to SPI"):
        load(with_lamp(ANALOG + 'node = "attic"\n', 7, 'node = "attic"'))


@pytest.mark.parametrize(
    ("user", "pin"),
    [
        (RADAR.format("/dev/ttyAMA10"), 14),
        (RADAR.format("/dev/ttyUSB0"), 14),
        (ANALOG + 'port = "COM3"\n', 9),
        (MICROPHONE.format("USB to I2S"), 18),
    ],
)
def test_the_pins_of_an_unused_interface_are_free(load, user, pin):
    assert load(with_lamp(user, pin)).outputs["lamp"].gpio_pins() == [pin]


def test_a_journals_venue_opens_however_it_was_wired():
    assert "lamp" in parse_venue(tomllib.loads(with_lamp(RADAR.format("/dev/serial0"), 14))).outputs


def test_no_example_takes_a_pin_of_an_interface():
    reserved = {2, 3, *SPI.pins, *UART.pins, *I2S.pins}  # GPIO2 and GPIO3 are I2C
    files = [*ROOT.glob("config/**/*.toml"), *ROOT.glob("docs/**/*.md")]
    taken = {
        (file.name, int(pin))
        for file in files
        for table in re.split(r"(?m)^\[", file.read_text(encoding="utf-8"))
        if not re.search(r"(?m)^port =", table)
        for pin in re.findall(r'\bpin = "?(?:GPIO)?(\d+)', table)
    }
    assert taken
    assert not {(name, pin) for name, pin in taken if pin in reserved}
