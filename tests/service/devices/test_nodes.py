"""A referee and its nodes, each a real process, through a real broker and every outage."""

import signal
import socket
import tempfile
from pathlib import Path

import msgspec
import pytest

from support.daemons import tocsin
from support.devices.serial_devices import Cable, ld2410, rdm6300
from support.games import venue_of
from support.waiting import free_port, wait_for
from tocsin.service.devices.nodes.protocol import Channel, InputChange, Report, fingerprints, read

PIR, SIREN = 17, 27
VENUE = """
name = "test"
[game]
alarm_for = "latched"
[zones.hall]
[inputs.pir]
type = "pir"
pin = 17
node = "cellar"
[sensors.eye]
kind = "motion"
zone = "hall"
inputs = ["pir"]
[outputs.siren]
pin = 27
when = ["alarm"]
node = "cellar"
"""
REPORT, ORDER = "node/cellar/report", "node/cellar/order"


def start_node(site, url, venue=None, **options):
    path = site.venue
    if venue:
        (path := site.folder / "other.toml").write_text(venue)
    return site.start("node", path, "cellar", "--mock", "--broker", url, **options)


def siren(node, value):
    wait_for(lambda: node.history(SIREN)[-1:] == [value], f"the siren to be {value}")


def complaint(dashboard, words):
    def said():
        return [
            fault for fault in dashboard.events("fault", source="nodes.cellar") if words in fault["reason"]
        ]

    return wait_for(said, f"a fault that says {words!r}")[0]


@pytest.fixture
def room(site, mosquitto):
    site.write(VENUE)
    node = start_node(site, mosquitto.url)
    assert "runs" in wait_for(lambda: node.stderr, "the node to start", timeout=60)
    referee, dashboard = site.play(VENUE, mosquitto)
    dashboard.until("input/pir/health", "ok")
    return referee, node, dashboard


@pytest.fixture
def alarmed(room):
    _, node, _ = room
    node.drive(PIR, 1, 0)
    siren(node, 1)
    return room


def test_every_edge_arrives_and_the_siren_follows(room):
    _, node, dashboard = room
    node.drive(PIR, *[1, 0] * 20)
    assert dashboard.event("alarm")["watcher"] == "eye"
    wait_for(lambda: dashboard.values("input/pir/level")[-40:] == ["1", "0"] * 20, "every edge")
    siren(node, 1)
    dashboard.send("reset")
    siren(node, 0)
    dashboard.send("trigger")
    siren(node, 1)
    assert dashboard.events("fault") == []

    assert node.stop() == 0
    assert node.history(SIREN) == [0, 1, 0, 1, 0]
    complaint(dashboard, "it has stopped")


def test_the_shortest_pulse_of_an_output_arrives(site):
    port = free_port()
    site.write(VENUE + 'mode = "pulse"\nfor = "1ms"')
    site.run(f"embedded:{port}")
    node, dashboard = start_node(site, f"embedded:{port}"), site.dashboard(port)
    dashboard.until("input/pir/health", "ok")
    node.drive(PIR, 1, 0)
    wait_for(lambda: node.history(SIREN) == [0, 1, 0], "one pulse")


def test_a_killed_node_is_a_fault_with_no_level_left_and_its_successor_plays(room, site, mosquitto):
    _, node, dashboard = room
    dashboard.send("disarm")
    node.drive(PIR, 1)
    dashboard.until("input/pir/level", "1")
    node.kill()
    dashboard.until("input/pir/health", "fault")
    dashboard.until("input/pir/level", "0")
    dashboard.send("arm")

    node = start_node(site, mosquitto.url)
    dashboard.until("input/pir/health", "ok")
    dashboard.event("fault", source="nodes.cellar", active=False)
    assert dashboard.events("check") == []
    node.drive(PIR, 1, 0)
    siren(node, 1)
    assert not any("two boards" in fault["reason"] for fault in dashboard.events("fault"))


def test_a_frozen_node_is_a_fault_until_it_thaws(room):
    _, node, dashboard = room
    node.process.send_signal(signal.SIGSTOP)
    complaint(dashboard, "it is silent")
    dashboard.until("input/pir/health", "fault")
    node.process.send_signal(signal.SIGCONT)
    dashboard.until("input/pir/health", "ok")
    assert dashboard.events("check") == []


def test_outputs_drop_while_the_referee_is_frozen(alarmed):
    referee, node, _ = alarmed
    referee.process.send_signal(signal.SIGSTOP)
    siren(node, 0)
    wait_for(lambda: "no referee answers" in node.stderr, "the reason")
    referee.process.send_signal(signal.SIGCONT)
    siren(node, 1)


def test_outputs_drop_when_the_referee_dies_and_follow_the_next(alarmed, site, mosquitto):
    referee, node, dashboard = alarmed
    referee.kill()
    siren(node, 0)
    wait_for(lambda: "the referee has stopped" in node.stderr, "the reason")
    site.run(mosquitto.url, "--feed", _empty_scenario(site))
    dashboard.until("status", "online")
    wait_for(lambda: node.stderr.count("the referee answers") == 2, "the new referee")
    assert node.history(SIREN) == [0, 1, 0]
    node.drive(PIR, 1, 0)
    siren(node, 1)


def _empty_scenario(site):
    (path := site.folder / "scenario.toml").write_text('[[step]]\nat = "0s"\ncommand = "arm"')
    return path


@pytest.mark.parametrize(("fail", "mend"), [("stop", "start"), ("freeze", "thaw")])
def test_outputs_drop_without_a_broker_and_return_with_it(alarmed, mosquitto, fail, mend):
    _, node, _ = alarmed
    getattr(mosquitto, fail)()
    siren(node, 0)
    getattr(mosquitto, mend)()
    siren(node, 1)


def test_a_reading_that_waited_in_the_network_makes_no_check(room):
    referee, node, dashboard = room
    referee.process.send_signal(signal.SIGSTOP)
    node.drive(PIR, 1, 0)
    wait_for(lambda: "no referee answers" in node.stderr, "time to pass")
    referee.process.send_signal(signal.SIGCONT)
    dashboard.event("fault", input="pir", active=False)
    assert dashboard.events("check") == []


def test_old_messages_do_nothing_whether_replayed_or_retained(alarmed, site, mosquitto):
    _, node, dashboard = alarmed
    reading = next(report for report in dashboard.values(REPORT) if '"level":1' in report)
    order = wait_for(lambda: [order for order in dashboard.values(ORDER) if '"siren":1' in order])[0]
    dashboard.until("input/pir/level", "0")
    dashboard.send("reset")
    siren(node, 0)

    def replay():
        for topic, payload in ((REPORT, "{broken"), (ORDER, "[]"), (REPORT, reading), (ORDER, order)) * 2:
            dashboard.publish(dashboard.prefix + topic, payload, retain=True)
        beats = len(dashboard.values(ORDER))
        wait_for(lambda: len(dashboard.values(ORDER)) > beats + 1, "another beat")

    replay()
    assert node.history(SIREN) == [0, 1, 0]
    assert node.stderr.count("cannot be read") == 1
    node.kill()
    dashboard.until("input/pir/health", "fault")
    node = start_node(site, mosquitto.url)
    dashboard.until("input/pir/health", "ok")
    replay()
    assert node.history(SIREN) == [0]
    assert len(dashboard.events("check")) == 1


def test_two_boards_with_one_name_are_both_refused_until_one_stops(alarmed, site, mosquitto):
    _, node, dashboard = alarmed
    twin = start_node(site, mosquitto.url)
    complaint(dashboard, "two boards run under this name")
    for board in (node, twin):
        wait_for(lambda board=board: "two boards" in board.stderr, "each to be told")
    siren(node, 0)
    assert twin.history(SIREN) == [0]
    twin.stop()
    siren(node, 1)


def test_a_node_with_other_wiring_is_refused(site, mosquitto):
    _, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("trigger")
    node = start_node(site, mosquitto.url, VENUE.replace("pin = 17", "pin = 18"))
    wait_for(lambda: "venue file differs" in node.stderr, "the node to be told")
    assert "venue file differs" in dashboard.send("ready")["reason"]
    assert (dashboard.latest("input/pir/health"), node.history(SIREN)) == ("fault", [0])


def test_a_node_whose_file_differs_elsewhere_is_named_and_plays(site, mosquitto):
    referee, _ = site.play(VENUE, mosquitto)
    node = start_node(site, mosquitto.url, VENUE.replace("latched", "5s"))
    wait_for(lambda: "node cellar: its venue file differs" in referee.stderr, "the warning")
    node.drive(PIR, 1, 0)
    siren(node, 1)


def test_comments_layout_and_logins_are_no_difference():
    retyped = VENUE.replace('type = "pir"\npin = 17', '# by the stairs\npin=17\ntype="pir"')
    assert fingerprints(venue_of(retyped + '[mqtt]\nusername = "cellar"')) == fingerprints(venue_of(VENUE))


SERIAL = """
name = "test"
[zones.hall]
[characters.ada]
[inputs.radar]
type = "ld2410"
warm_up = "0s"
port = "{0}/radar"
node = "cellar"
[inputs.reader]
type = "rfid"
port = "{0}/reader"
zone = "hall"
badges = {{ 0A00123456 = "ada" }}
node = "cellar"
[sensors.eye]
kind = "motion"
zone = "hall"
inputs = ["radar"]
[outputs.siren]
port = "{0}/missing"
pin = 9
when = ["alarm"]
node = "cellar"
"""


def test_distances_badges_meters_and_faults_all_cross(site, mosquitto):
    with Cable(site.folder / "radar") as radar, Cable(site.folder / "reader") as reader:
        _, dashboard = site.play(SERIAL.format(site.folder), mosquitto)
        radar.repeats = ld2410()
        site.start("node", site.venue, "Cellar", "--broker", mosquitto.url)
        for name in ("radar", "reader"):
            dashboard.until(f"input/{name}/health", "ok")
        assert "missing" in dashboard.event("fault", source="outputs.siren")["reason"]

        reader.send(rdm6300("0A00123456"))
        dashboard.event("accepted", command="place")
        radar.repeats = ld2410(moving=310, energy=77)
        assert dashboard.event("check", character="ada")["distance_m"] == 3
        wait_for(lambda: any('"radar":[77' in report for report in dashboard.values(REPORT)), "its meter")

        radar.unplug()
        dashboard.until("input/radar/health", "fault")
        assert "on node cellar" in dashboard.events("fault", input="radar")[-1]["reason"]
        radar.plug()
        dashboard.until("input/radar/health", "ok")


def test_an_unknown_name_is_bad_usage(site):
    site.write(VENUE)
    result = tocsin("node", site.venue, "celar", "--mock")
    assert result.returncode == 2
    assert "did you mean 'cellar'" in result.stderr


def test_systemd_is_told(site, mosquitto):
    site.write(VENUE)
    with tempfile.TemporaryDirectory() as short, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(Path(short) / "notify"))
        systemd.settimeout(60)
        start_node(site, mosquitto.url, env={"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "90000"})
        assert [systemd.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


@pytest.mark.parametrize(("tag", "legible"), [("0A00123456", True), ("", False), ("not a tag!", False)])
def test_a_report_with_an_illegible_tag_never_reaches_the_game(tag, legible):
    payload = msgspec.json.encode(Report(Channel().envelope(None), (InputChange("door", tag=tag),)))
    assert (read(Report, payload) is not None) == legible
