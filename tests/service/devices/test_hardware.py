"""Each kind of device drives the real daemon to a verdict, and comes back from being unplugged."""

import signal

import pytest

from support.devices.pretend_pi import Header
from support.devices.serial_devices import Cable, ld2410, ld2450, rdm6300
from support.devices.uno import Uno
from support.waiting import wait_for

ADA = "[characters.ada]\nagility = 4\nstealth = 3\n"


@pytest.fixture
def cable(tmp_path):
    """The venue calls it "tty", beside the file."""
    with Cable(tmp_path / "tty") as cable:
        yield cable


def venue(more="", game="", sensor="", **inputs):
    """Each input, given as TOML lines, has a motion sensor and a zone of the same name."""
    tables = (
        f"[zones.{name}]\n[inputs.{name}]\n{lines}\n"
        f'[sensors.{name}]\nkind = "motion"\nzone = "{name}"\ninputs = ["{name}"]\n{sensor}\n'
        for name, lines in inputs.items()
    )
    return f'name = "test"\n[game]\ndice = "fixed"\n{game}\n{"".join(tables)}{more}'


def unplug_and_replug(device, dashboard, *inputs):
    checks = len(dashboard.events("check"))
    device.unplug()
    for name in inputs:
        dashboard.until(f"input/{name}/health", "fault")
    device.plug()
    for name in inputs:
        dashboard.event("fault", input=name, active=False)
        dashboard.until(f"input/{name}/health", "ok")
        assert len(dashboard.events("fault", input=name, active=True)) == 1
    assert len(dashboard.events("check")) == checks


def test_walking_toward_an_ld2410_goes_from_evaded_to_detected_on_the_same_dice(site, mosquitto, cable):
    cable.repeats = ld2410()
    text = venue(ADA, 'tl = 7\nround = "10min"', radar='type = "ld2410"\nport = "tty"\nwarm_up = "0s"')
    _, dashboard = site.play(text, mosquitto, mock=False)
    dashboard.until("input/radar/health", "ok")
    unplug_and_replug(cable, dashboard, "radar")

    cable.repeats = ld2410(moving=590)
    dashboard.event("check")
    cable.send(b"".join(ld2410(moving=cm) for cm in range(590, 20, -10)))
    cable.repeats = ld2410(moving=30)
    dashboard.event("alarm")
    checks = dashboard.events("check")
    assert [(check["outcome"], check["distance_m"]) for check in checks] == [
        ("evaded", 5.75),
        ("near_miss", 4.75),
        ("detected", 0.75),
    ]
    assert all(check["dice"] == checks[0]["dice"] for check in checks)
    assert dashboard.values("input/radar/level") == ["0", "1"]


def test_an_ld2450_gives_the_range_of_the_nearest_person(site, mosquitto, cable):
    cable.repeats = ld2450((0, 5500, 0))
    text = venue(radar='type = "ld2450"\nport = "tty"\nreach = "5m"\nwarm_up = "0s"')
    _, dashboard = site.play(text, mosquitto, mock=False)
    dashboard.until("input/radar/health", "ok")
    unplug_and_replug(cable, dashboard, "radar")
    cable.repeats = ld2450((0, 4500, 0), (-2400, 3200, 20))
    assert dashboard.event("check")["distance_m"] == 4


def test_a_badge_places_a_character_and_a_prop_shields_her(site, mosquitto, cable):
    reader = """
[zones.street]
[inputs.door]
type = "rfid"
port = "tty"
zone = "vault"
badges = { 0A00123456 = "ada" }
props = { 0B00000001 = { gear = "heat-shield-good", for = "10min" } }
"""
    text = venue(f'{ADA}zone = "street"\n{reader}', vault='type = "virtual"').replace("motion", "heat")
    _, dashboard = site.play(text, mosquitto, mock=False)
    dashboard.until("input/door/health", "ok")
    unplug_and_replug(cable, dashboard, "door")
    cable.send(rdm6300("0C00000002") + rdm6300("0A00123456") + rdm6300("0B00000001"))
    assert "does not know the tag 0C00000002" in dashboard.event("rejected")["reason"]
    dashboard.event("gear", character="ada")
    dashboard.send("trip", input="vault")
    check = dashboard.event("check")
    assert (check["character"], check["outcome"]) == ("ada", "evaded")


def test_a_bridge_serves_inputs_and_a_siren_that_drops_when_the_daemon_dies(site, mosquitto, cable):
    text = venue(
        '[outputs.siren]\nport = "tty"\npin = 8\nactive_low = true\nwhen = "alarm"',
        pir='type = "bridge"\nport = "tty"\npin = 2\nwarm_up = "0s"',
        floor='type = "pulses"\nport = "tty"\npin = "D4"',
        piezo='type = "analog"\nport = "tty"\nchannel = "A1"\nwarm_up = "0s"',
    )
    with Uno(cable) as uno:
        daemon, dashboard = site.play(text, mosquitto, mock=False)
        for name in ("pir", "floor", "piezo"):
            dashboard.until(f"input/{name}/health", "ok")
        unplug_and_replug(uno, dashboard, "pir", "floor", "piezo")
        assert [fault["active"] for fault in dashboard.events("fault", source="outputs.siren")] == [
            True,
            False,
        ]

        uno.pulse(2, ms=5)
        uno.pulse(4, ms=3, times=5)
        uno.volts(1, 1.0)
        for name in ("pir", "floor", "piezo"):
            dashboard.event("alarm", watcher=name)
        wait_for(lambda: uno.driven[8] == [255, 255, 0], "the siren to sound")
        daemon.stop(signal.SIGKILL)
        wait_for(lambda: uno.driven[8] == [255, 255, 0, 255], "the siren to stop")


class Chip:
    """The pretend Pi's MCP3008."""

    def __init__(self, file):
        self.file = file

    def plug(self, value=300):
        (draft := self.file.with_suffix(".new")).write_text(str(value))
        draft.replace(self.file)

    def unplug(self):
        self.file.unlink()


def test_an_mcp3008_drives_a_verdict(site, mosquitto, tmp_path):
    pi = Header(tmp_path / "pi")
    chip = Chip(pi.folder / "mcp3008")
    chip.plug(100)
    text = venue(nose='type = "analog"\nchannel = 3\nwarm_up = "100ms"')
    _, dashboard = site.play(text, mosquitto, mock=False, pi=pi)
    dashboard.until("input/nose/health", "ok")
    unplug_and_replug(chip, dashboard, "nose")
    chip.plug(400)
    dashboard.event("alarm", watcher="nose")


def test_mock_stands_in_for_every_device_and_pulses_come_through_its_pins(site, mosquitto):
    text = venue(
        '[outputs.siren]\nport = "absent"\npin = 8\nwhen = "alarm"',
        floor='type = "pulses"\npin = 22',
        pir='type = "bridge"\nport = "absent"\npin = 2',
        nose='type = "analog"\nchannel = 0',
        radar='type = "ld2410"\nport = "missing"',
    )
    daemon, dashboard = site.play(text, mosquitto)
    daemon.drive(22, 1, 0, 1, 0)
    dashboard.event("alarm", watcher="floor")
    assert dashboard.send("trip", input="radar", distance="3m")["type"] == "accepted"
    assert dashboard.event("check", watcher="radar")["distance_m"] == 3
    assert dashboard.events("fault") == []


def test_a_pir_on_a_bridge_and_a_radar_warm_up_and_a_switch_does_not(site, mosquitto, cable, tmp_path):
    text = venue(
        pir='type = "bridge"\nport = "tty"\npin = 2',
        door='type = "bridge"\nport = "tty"\npin = 3\nactive_low = true',
        radar='type = "ld2410"\nport = "radar"',
    )
    with Uno(cable), Cable(tmp_path / "radar") as radar:
        _, dashboard = site.play(text, mosquitto, mock=False)
        dashboard.until("input/door/health", "ok")
        radar.repeats = ld2410(moving=100)
        dashboard.until("input/radar/level", "1")
        assert [dashboard.values(f"input/{name}/health")[-1] for name in ("pir", "radar")] == ["warming"] * 2
