"""The systemd unit, the shell scripts, and the outputs after a crash."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.waiting import program
from tocsin.service.devices import outputs_off
from tocsin.venue.loading import parse_venue
from tocsin_bridge.gpio.pins import Board
from tocsin_bridge.port import DeviceError

DEPLOY = Path(__file__).parents[2] / "deploy"
VENUE = """
name = "vault"
[zones.hall]
[inputs.mat]
type = "switch"
pin = 17
[sensors.floor]
kind = "tremor"
zone = "hall"
inputs = ["mat"]
[outputs]
siren = { pin = 27, when = "alarm" }
relay = { pin = 22, when = "alarm", active_low = true }
lamp = { pin = 18, mode = "suspicion" }
voice = { sound = "deleted-since.wav", when = "alarm" }
strobe = { pin = 5, port = "/dev/ttyUSB9", when = "alarm" }
bell = { pin = 6, when = "alarm", node = "attic" }
"""


def passes(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def unit(pi):
    pi.install()
    installed = (pi.root / "etc/systemd/system/tocsin@.service").read_text()
    (unit := pi.root / "tocsin@vault.service").write_text(installed.replace("=/opt/", f"={pi.root}/opt/"))
    return unit


def test_systemd_accepts_the_unit_and_finds_its_exposure_under_4(unit):
    assert not passes(program("systemd-analyze"), "verify", "--recursive-errors=no", unit).stderr
    passes(program("systemd-analyze"), "security", "--offline=true", "--threshold=39", unit)


def test_the_scripts_pass_shellcheck():
    passes(
        program("shellcheck"), "-x", f"--source-path={DEPLOY.parent}", *DEPLOY.glob("*.sh"), DEPLOY / "tocsin"
    )


@pytest.fixture
def claimed(monkeypatch):
    """Every level that each mock pin has had as an output. GPIO4 is someone else's."""
    pins, claim = {}, Board.output

    def output(board, number, high):
        if number == 4:
            raise DeviceError("GPIO4 is busy")
        board.factory.pin(number).output_with_state(not high)  # on, as the crash left it
        pins[number] = claim(board, number, high)
        return pins[number]

    monkeypatch.setattr(Board, "output", output)
    return lambda: {number: [int(state.state) for state in pin.states] for number, pin in pins.items()}


@pytest.mark.parametrize(("node", "levels"), [(None, {27: [0], 22: [1], 18: [0]}), ("attic", {6: [0]})])
def test_after_a_crash_this_boards_pins_go_off_with_no_blip(tmp_path, claimed, node, levels):
    (file := tmp_path / "venue.toml").write_text(VENUE)
    assert outputs_off.main(str(file), node, mock=True) is None
    assert claimed() == levels


def test_a_pin_that_is_taken_does_not_leave_the_others_on(claimed):
    venue = parse_venue(tomllib.loads(VENUE.replace("pin = 27", "pin = 4")))
    assert outputs_off.turn_off(venue, None, mock=True) == ["outputs.siren may still be on: GPIO4 is busy"]
    assert claimed() == {22: [1], 18: [0]}


def test_the_units_own_command_runs_and_needs_no_gpio_for_a_venue_without_pins(tmp_path):
    (file := tmp_path / "venue.toml").write_text(VENUE.partition("[outputs]")[0])
    lines = (DEPLOY / "systemd/tocsin@.service").read_text().splitlines()
    words = {line.partition("=")[0]: line.split() for line in lines}
    *_, copy = words["ExecStartPre"]
    _, *arguments, _ = words["ExecStopPost"]
    assert arguments.pop() == copy
    assert not passes(sys.executable, *arguments, file).stderr
