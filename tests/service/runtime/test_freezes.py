"""Whatever waited in a socket, a port or a pipe while a real process was stopped is old."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.consoles import Console
from support.devices.serial_devices import Cable, ld2410, rdm6300
from support.devices.sound_card import sound_cards
from support.devices.sounds import clap, write
from support.devices.uno import Uno
from support.waiting import wait_for
from tocsin.service.runtime import freezes
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Loop, Timer

SECRET = "a-secret-for-urls"
RADAR = 'type = "ld2410"\nport = "tty"\nwarm_up = "0s"'


def venue(more="", **inputs):
    """Each input has a sensor and a zone of the same name."""
    tables = "".join(
        f"[zones.{name}]\n[inputs.{name}]\n{lines}\n"
        f'[sensors.{name}]\nkind = "motion"\nzone = "{name}"\ninputs = ["{name}"]\n'
        for name, lines in inputs.items()
    )
    return f'name = "test"\n[game]\ndice = "fixed"\nround = "2s"\n{tables}{more}'


def checked(dashboard):
    return {check["input"] for under in ("event", "late") for check in dashboard.events("check", under)}


def until_commands_count(dashboard):
    wait_for(lambda: dashboard.send("mute", on=False)["type"] == "accepted", "the backlog to be drained")


@pytest.fixture
def cable(tmp_path):
    with Cable(tmp_path / "tty") as cable:
        yield cable


def test_old_readings_and_commands_do_nothing_and_present_levels_count(site, mosquitto):
    more = """
[outputs.siren]
pin = 27
when = ["alarm"]
zone = "pulse"
[links.button]
topic = "room/button"
command = "trigger"
[links.by_get]
path = "/trigger"
command = "trigger"
"""
    text = venue(
        more,
        pulse='type = "mqtt"\ntopic = "room/pulse"',
        held='type = "mqtt"\ntopic = "room/held"\nhold = "30s"',
        stays='type = "mqtt"\ntopic = "room/stays"',
        edge='type = "pir"\npin = 17',
        high='type = "pir"\npin = 18',
        burst='type = "pulses"\npin = 22',
    )
    console = Console().start(site, mosquitto, text, env={"TOCSIN_URL_SECRET": SECRET})
    daemon, dashboard = console.daemon, console.dashboard
    console.state()
    with ThreadPoolExecutor() as pool, daemon.frozen():
        for topic, payload in [("pulse", "ON"), ("pulse", "OFF"), ("held", "ON"), ("stays", "ON")]:
            dashboard.publish(f"room/{topic}", payload)
        dashboard.publish("room/button", "pressed")
        dashboard.publish("tocsin/test/command", "trigger")
        daemon.drive(17, 1, 0)
        daemon.drive(18, 1)
        daemon.drive(22, *[1, 0] * 10)
        requests = [
            pool.submit(console.send, "trigger"),
            pool.submit(console.request, f"/trigger?key={SECRET}"),
        ]
    for answer in (request.result() for request in requests):
        assert (answer.status, "frozen" in answer.text) == (409, True)
    wait_for(lambda: len(dashboard.events("check")) >= 2, "the inputs that are still active to count")
    assert len(dashboard.events("rejected", command="trigger")) == 4
    daemon.drive(18, 0)
    dashboard.until("input/high/level", "0")
    daemon.skip(1.2)  # the longest that a burst is held back
    until_commands_count(dashboard)
    assert checked(dashboard) == {"stays", "high"}
    assert dashboard.events("accepted", command="trigger") == []
    assert daemon.history(27) == [0]
    daemon.drive(17, 1, 0)
    dashboard.event("check", input="edge")


def test_a_level_from_before_the_freeze_is_not_checked_during_it(site, mosquitto):
    text = venue(pir='type = "pir"\npin = 17').replace('"2s"', '"3s"\nstrikes = 2')
    daemon, dashboard = site.play(text, mosquitto)
    daemon.drive(17, 1)
    dashboard.event("check")
    with daemon.frozen():
        daemon.drive(17, 0)
    dashboard.until("input/pir/level", "0")
    dashboard.until("input/pir/health", "ok")
    assert len(dashboard.events("check") + dashboard.events("check", "late")) == 1
    assert dashboard.events("alarm") + dashboard.events("alarm", "late") == []


@pytest.mark.parametrize("broker_restarts", [False, True])
def test_an_old_release_is_obeyed_even_from_a_broken_connection(site, mosquitto, broker_restarts):
    text = venue('[outputs.siren]\npin = 27\nwhen = ["alarm"]', pir='type = "pir"\npin = 17')
    daemon, dashboard = site.play(text, mosquitto)
    dashboard.send("trigger")
    wait_for(lambda: daemon.history(27) == [0, 1], "the siren to start")
    with daemon.frozen():
        for command in ["mute"] * 100 + ["release", "arm"]:
            dashboard.publish("tocsin/test/command", json.dumps({"command": command}))
        wait_for(lambda: len(dashboard.values("command")) == 103, "the broker to pass them on")
        if broker_restarts:
            mosquitto.stop()
            mosquitto.start()
    wait_for(lambda: daemon.history(27) == [0, 1, 0], "the siren to stop")
    dashboard.until("state", "disarmed")
    until_commands_count(dashboard)
    assert dashboard.latest("state") == "disarmed"


@pytest.mark.parametrize("on_a_node", [False, True])
def test_old_bytes_from_a_radar_and_a_badge_reader_do_nothing(site, mosquitto, cable, on_a_node):
    place = '\nnode = "cellar"' if on_a_node else ""
    reader = f'[inputs.door]\ntype = "rfid"\nport = "reader"{place}'
    cable.repeats = ld2410()
    with Cable(site.folder / "reader") as badges:
        board, dashboard = site.play(venue(reader, radar=RADAR + place), mosquitto, mock=False)
        if on_a_node:
            board = site.start("node", site.venue, "cellar", "--broker", mosquitto.url)
        for name in ("radar", "door"):
            dashboard.until(f"input/{name}/health", "ok")
        with board.frozen():
            cable.send(ld2410(moving=100) * 20)
            badges.send(rdm6300("0C00000001"))
        wait_for(lambda: "shown during a freeze" in board.stderr, "the old tag to be ignored")

        def fresh_tag_is_read():
            badges.send(rdm6300("0C00000002") + rdm6300("0C00000003"))
            time.sleep(0.1)
            return dashboard.events("rejected")

        assert "0C00000001" not in wait_for(fresh_tag_is_read, "a fresh tag")[0]["reason"]
        assert checked(dashboard) == set()
        cable.repeats = ld2410(moving=300)
        assert dashboard.event("check")["distance_m"] == 3


def test_an_old_pulse_on_a_bridge_makes_no_check(site, mosquitto, cable):
    pin = 'type = "bridge"\nport = "tty"\nwarm_up = "0s"\npin = '
    with Uno(cable) as uno:
        daemon, dashboard = site.play(venue(pulse=f"{pin}2", stays=f"{pin}3"), mosquitto, mock=False)
        dashboard.until("input/stays/health", "ok")
        with daemon.frozen():
            uno.pin(2, 1)
            uno.pin(3, 1)
            time.sleep(0.2)
            uno.pin(2, 0)
        dashboard.event("check", input="stays")
        assert checked(dashboard) == {"stays"}


def test_an_old_noise_makes_no_check(site, mosquitto):
    text = venue(mic='type = "microphone"\ndevice = "hall_mic"\nsoft = -40\nloud = -20').replace(
        "motion", "sound"
    )
    with sound_cards("hall") as (card,):
        daemon, dashboard = site.play(text, mosquitto, mock=False)
        dashboard.until("input/mic/health", "ok")
        noise = write(site.folder / "clap.wav", clap(-10))
        with daemon.frozen():
            card.play(noise)
        until_commands_count(dashboard)
        dashboard.until("input/mic/health", "ok")
        assert checked(dashboard) == set()
        # A clap that comes while the old one may still be fading is taken for part of it.
        wait_for(lambda: card.play(noise) or checked(dashboard), "a check")


def test_a_quiet_spell_is_no_freeze(site, mosquitto):
    daemon, dashboard = site.play(venue(pir='type = "pir"\npin = 17'), mosquitto)
    daemon.skip(60)
    daemon.drive(17, 1, 0)
    dashboard.event("check")
    assert "frozen" not in daemon.stderr


def test_a_suspension_is_a_freeze_though_the_loops_clock_stands_still(monkeypatch):
    loop, seen = Loop(), []
    watch = freezes.Freezes(loop)

    def suspend():
        seen.append(watch.is_old(now_ms()))
        monkeypatch.setattr(freezes, "uptime_ms", lambda: awake() + 60_000)
        seen.append(watch.is_old(now_ms()))

    awake = freezes.uptime_ms
    watch.on_thaw.append(lambda _: loop.stop())
    Timer(loop, suspend).after(10)
    loop.run_forever()
    assert seen == [False, True]
