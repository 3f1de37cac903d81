"""The systemd unit, the shell scripts, and the outputs after a crash."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.devices.pretend_pi import Header
from support.games import hall
from support.waiting import program, wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"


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


def test_the_units_own_command_turns_off_what_the_daemon_listed(site, mosquitto, tmp_path):
    lines = (DEPLOY / "systemd/tocsin@.service").read_text().splitlines()
    words = {line.partition("=")[0]: line.partition("=")[2].split() for line in lines}
    _, *arguments, listed = words["ExecStopPost"]
    name = listed.removeprefix(f"/run/{words['RuntimeDirectory'][0]}/")
    assert not passes(sys.executable, *arguments, tmp_path / name).stderr  # with no outputs, and no GPIO

    pi = Header(tmp_path / "pi")
    venue = hall(more='[outputs.relay]\npin = 27\nactive_low = true\nwhen = "alarm"')
    env = {"RUNTIME_DIRECTORY": str(tmp_path)}
    daemon, dashboard = site.play(venue, mosquitto, mock=False, pi=pi, env=env)
    dashboard.send("trigger")
    wait_for(lambda: pi.level(27) == 0, "the relay to close")
    for process in psutil.Process(daemon.process.pid).children():  # as systemd does
        process.kill()
    daemon.kill()
    assert pi.level(27) == 0
    passes(*pi.command(), sys.executable, *arguments, tmp_path / name)
    assert pi.level(27) == 1
