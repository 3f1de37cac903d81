"""`tocsin doctor`, as a command and on a made-up /dev and /proc."""

import os
import re
import socket
import subprocess
import sys
import tomllib
from collections import defaultdict
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from support.daemons import tocsin
from support.devices.pretend_pi import Header
from support.devices.sound_card import sound_cards
from support.games import VAULT
from support.network.brokers import Mosquitto
from support.waiting import free_port, program
from tocsin.cli.commands.doctor import doctor as doctor_command
from tocsin.service.doctor import disk, network, pins, serial_ports
from tocsin.service.doctor.diagnosis import Machine, permission_problem
from tocsin.service.journal.files import try_lock
from tocsin.venue.loading import parse_venue

PINS = """
[inputs.pir]
type = "pir"
pin = 4
[outputs]
siren = { pin = 27, when = "alarm", active_low = true }
lamp = { pin = 22, when = "alarm" }
bell = { pin = 5, when = "alarm", node = "attic" }
"""


def doctor(site, broker, *arguments, console=None, **variables):
    """The exit status, and each finding on one line, however the screen wrapped it."""
    options = ("--broker", broker, "--state", site.state, "--console", f"127.0.0.1:{console or free_port()}")
    done = tocsin("doctor", site.venue, *options, *arguments, env={**os.environ, **variables})
    assert not done.stderr
    return done.returncode, "\n".join(
        " ".join(line.split()) for line in re.split(r"\n(?! {6})", done.stdout.rstrip())
    )


def findings(part, tables, root):
    venue = parse_venue(tomllib.loads(VAULT + tables))
    target = Machine(venue, None, venue.mqtt.broker, venue.console.listen, root / "state", root)
    return {found.subject: f"{found.grade}: {found.text}" for found in part.examine(target)}


def radar_on(port):
    return f'[inputs.radar]\ntype = "ld2410"\nport = "{port}"\n'


@pytest.fixture
def pty():
    ends = os.openpty()
    yield ends[1]
    for end in ends:
        os.close(end)


def test_a_sound_machine_passes_and_is_left_as_it_was(site):
    site.write(VAULT)
    status, screen = doctor(site, f"embedded:{free_port()}")
    assert (status, screen.splitlines()[-1]) == (0, "No faults, no warnings.")
    assert not site.state.exists()


def test_every_fault_is_shown_at_once_with_its_fix(site):
    site.write(VAULT + radar_on("/dev/no-such-port"))
    site.state.parent.joinpath("state").mkdir()
    (site.state / "games").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, screen = doctor(site, f"embedded:{port}", console=port, TOCSIN_TOKEN="é")
    assert status == 1
    assert "fault inputs.radar there is no serial port /dev/no-such-port: plug the device in" in screen
    assert (
        f"fault broker port {port} is taken: use that broker with --broker mqtt://127.0.0.1:{port}" in screen
    )
    assert f"fault console port {port} is taken" in screen
    assert "fault console TOCSIN_TOKEN should hold the console's token" in screen
    assert "fault state cannot write in" in screen
    assert screen.endswith("5 faults, no warnings.")


def test_a_login_is_tried_and_so_are_its_rights(site, tmp_path, monkeypatch):
    site.write(VAULT)
    (passwords := tmp_path / "passwords").write_text("referee:sesame\ndashboard:sesame\n")
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
    (acl := tmp_path / "acl").write_text("user referee\ntopic readwrite #\nuser dashboard\ntopic read #\n")
    # With no limit on its queues, Mosquitto 2.0.11 hangs up on a forbidden message.
    broker = Mosquitto(
        tmp_path, f"password_file {passwords}\nacl_file {acl}\nmax_queued_messages 1000"
    ).start()

    def as_user(name, password):
        options = ["--broker", broker.url, "--state", site.state, "--console", f"127.0.0.1:{free_port()}"]
        login = {"TOCSIN_MQTT_USERNAME": name, "TOCSIN_MQTT_PASSWORD": password}
        done = CliRunner().invoke(doctor_command, [str(site.venue), *map(str, options)], env=login)
        return " ".join(done.output.split())

    try:
        screens = [as_user("referee", "sesame"), as_user("referee", "barley")]
        monkeypatch.setattr(network, "_ECHO_WITHIN_S", 0.1)  # This login's echo never comes.
        screens.append(as_user("dashboard", "sesame"))
    finally:
        broker.stop()
    screens.append(as_user("referee", "sesame"))
    seen = [
        "ok topics it may publish",
        "refused the login",
        "may not both publish and read",
        "nothing listens",
    ]
    for expected, screen in zip(seen, screens, strict=True):
        assert expected in screen
        assert "sesame" not in screen
        assert "barley" not in screen


def test_beside_a_game_it_disturbs_nothing_and_passes_on_the_daemons_faults(site, mosquitto):
    more = '[inputs.mic]\ntype = "microphone"\n[inputs.far]\ntype = "switch"\npin = 4\nnode = "attic"\n'
    daemon, dashboard = site.play(VAULT + more, mosquitto)
    daemon.skip(5)
    daemon.skip(5)  # the node's time to report
    dashboard.until("input/far/health", "fault")
    dashboard.send("arm")
    before = len(dashboard.heard)

    _, screen = doctor(site, mosquitto.url)
    assert screen.startswith("vault is running")
    assert "ok inputs.mic left to the daemon" in screen
    assert "fault inputs.far the daemon reports a fault" in screen
    assert "tocsin/vault/command" not in {heard.topic for heard in dashboard.heard[before:]}
    assert daemon.process.poll() is None
    assert dashboard.send("disarm")["type"] == "accepted"


def test_a_node_is_asked_only_about_its_own_share(site, mosquitto):
    site.write(
        VAULT + radar_on("/dev/here") + radar_on("/dev/there").replace("radar", "far") + 'node = "attic"'
    )
    _, screen = doctor(site, mosquitto.url, TOCSIN_NODE="attic")
    assert "/dev/there" in screen
    assert "ok broker" in screen
    assert not any(word in screen for word in ("/dev/here", "console", "Disk"))


def test_microphones_and_speakers_are_opened(site):
    import numpy as np
    import soundfile

    soundfile.write(site.folder / "siren.wav", np.zeros(8000), 8000)
    (site.folder / "text.wav").write_text("not a sound")
    site.write(
        VAULT
        + """
        [inputs.muted]
        type = "microphone"
        device = "hall_mic"
        [inputs.lost]
        type = "microphone"
        device = "USB"
        [outputs]
        siren = { sound = "siren.wav", device = "hall_speaker", when = "alarm" }
        voice = { sound = "text.wav", device = "hall_speaker", when = "alarm" }
        """
    )
    with sound_cards("hall"):
        _, screen = doctor(site, f"embedded:{free_port()}")
    assert "fault inputs.muted it gives pure silence: unmute it" in screen
    assert 'fault inputs.lost No free microphone has "USB" in its name' in screen
    assert "ok outputs.siren siren.wav lasts 1.0 s; the speaker opens" in screen
    assert "text.wav is not a sound file" in screen


def install_tool(folder, name, output, status=0):
    (folder / name).write_text(f"#!/bin/sh\n[ $1 = get ] && echo '{output}'\nexit {status}\n")
    (folder / name).chmod(0o755)


def test_pins_are_asked_about_and_never_claimed(site, tmp_path):
    header = Header(tmp_path / "pi")
    install_tool(tmp_path, "pinctrl", " 4: a2    pn | hi // GPIO4 = TXD2\n22: no    pd | -- // GPIO22 = none")
    site.write(VAULT + PINS)
    options = ["--broker", f"embedded:{free_port()}", "--console", f"127.0.0.1:{free_port()}"]
    command = [sys.executable, "-m", "tocsin", "doctor", site.venue, "--state", site.state, *options]
    done = subprocess.run(
        [*header.command(), *command],
        env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    screen = " ".join(done.stdout.split())
    assert (done.returncode, done.stderr) == (1, "")
    assert "fault inputs.pir GPIO4 belongs to an interface, as TXD2: use another pin, or turn" in screen
    assert "ok outputs.lamp GPIO22 is free" in screen
    assert "outputs.bell" not in screen
    assert not list(header.folder.glob("edges-*"))  # each claim makes such a file


@pytest.fixture
def holders(tmp_path, monkeypatch):
    """Who holds each line, which the pretend Pi does not record. Only `tmp_path` has tools."""
    holders = defaultdict(lambda: None)
    monkeypatch.setattr(pins, "find_header", lambda: "/dev/gpiochip0")
    monkeypatch.setattr(pins, "_holders", lambda *_: holders)
    monkeypatch.setenv("PATH", str(tmp_path))
    return holders


@pytest.mark.parametrize(
    ("tool", "output"),
    [
        (
            "pinctrl",
            " 2: a3    pu | hi // GPIO2 = SDA1\n 5: op dh pd | hi // GPIO5 = output\n"
            "14: a5    -- | hi // GPIO14 = TXD1\n18: a0    pn | lo // GPIO18 = PCM_CLK\n"
            "105: a1    pd | lo // GPIO5 = OTHER_CHIP",
        ),
        (
            "raspi-gpio",
            "BANK0 (GPIO 0 to 27):\n  GPIO 02: level=1 fsel=4 alt=0 func=SDA1\n"
            "  GPIO 05: level=1 fsel=0 alt=  func=INPUT\nGPIO 14: level=1 alt=5 func=TXD1 pull=NONE\n"
            "GPIO 18: level=0 fsel=4 alt=0 func=PCM_CLK",
        ),
    ],
)
def test_a_pin_of_an_interface_is_a_fault_though_the_kernel_calls_it_free(tmp_path, holders, tool, output):
    install_tool(tmp_path, "pinctrl", "", status=1)
    install_tool(tmp_path, tool, output)
    lamps = "".join(f'[outputs.lamp{pin}]\npin = {pin}\nwhen = "alarm"\n' for pin in (2, 5, 14, 18))
    found = findings(pins, lamps, tmp_path)
    assert re.match("fault: .*SDA1.*do_i2c 1", found["outputs.lamp2"])
    assert re.match("fault: .*TXD1.*do_serial_hw 1", found["outputs.lamp14"])
    assert re.match("fault: .*PCM_CLK.*config.txt", found["outputs.lamp18"])
    assert found["outputs.lamp5"] == "ok: GPIO5 is free"


def test_the_holder_of_a_pin_is_named(tmp_path, holders):
    holders |= {4: "onewire@0", 27: "tocsin", 22: "gpioset"}
    found = findings(pins, PINS, tmp_path)
    assert found["GPIO"].startswith("warning: cannot tell whether an interface uses a pin")
    assert "raspi-config nonint do_onewire 1" in found["inputs.pir"]
    assert found["outputs.siren"].startswith("fault: GPIO27 is held by another venue")
    assert found["outputs.lamp"].startswith("fault: GPIO22 is held by gpioset")

    lock = try_lock(tmp_path / "state")
    assert findings(pins, PINS, tmp_path)["outputs.siren"] == "ok: GPIO27 is in the daemon's hands"
    os.close(lock)


def test_spi_must_be_on(tmp_path):
    gas = '[inputs.gas]\ntype = "analog"\nchannel = 0\nchip = 1\n'
    assert "do_spi 0" in findings(pins, gas, tmp_path)["inputs.gas"]
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/spidev0.1").touch()
    assert findings(pins, gas, tmp_path)["inputs.gas"].startswith("ok")


def test_a_device_that_is_forbidden_names_the_group_to_join(tmp_path, monkeypatch):
    assert permission_problem(tmp_path) is None
    monkeypatch.setattr("os.access", lambda *_: False)  # root, as CI is, may use anything
    monkeypatch.setattr("pathlib.Path.group", lambda _: "dialout")
    monkeypatch.setenv("LOGNAME", "pi")
    assert "`sudo adduser pi dialout`" in permission_problem(tmp_path)


def test_a_serial_port_that_may_move_or_carries_the_console(tmp_path, pty):
    (by_path := tmp_path / "dev/serial/by-path").mkdir(parents=True)
    (tmp_path / "proc").mkdir()
    for link in (lasting := by_path / "usb-0:1.2", numbered := tmp_path / "dev/ttyUSB0"):
        link.symlink_to(os.ttyname(pty))

    assert findings(serial_ports, radar_on(lasting), tmp_path)["inputs.radar"].startswith("ok")
    assert f'set port = "{lasting}"' in findings(serial_ports, radar_on(numbered), tmp_path)["inputs.radar"]
    (tmp_path / "proc/cmdline").write_text("console=ttyUSB0,115200 console=tty1 rootwait\n")
    assert "do_serial_cons 1" in findings(serial_ports, radar_on(numbered), tmp_path)["inputs.radar"]


def test_a_serial_port_that_another_program_holds(site, pty):
    site.write(VAULT + radar_on(os.ttyname(pty)))
    _, screen = doctor(site, f"embedded:{free_port()}")
    assert f"(process {os.getpid()}): stop it" in screen


@pytest.mark.parametrize(("free_mib", "grade"), [(10, "fault"), (100, "warning"), (1000, "ok")])
def test_the_disk_needs_room_for_the_journals(tmp_path, monkeypatch, free_mib, grade):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free_mib * 2**20))
    assert findings(disk, "", tmp_path)["state"].startswith(grade)
