"""How loud the players are, from a microphone's port to the broker and a lamp, on the referee or a node."""

import json

import pytest

from support.games import ATTIC, hall
from support.waiting import wait_for
from tocsin.service.devices.nodes.protocol import Report, read

LAMP = 18
METER, STATE = "input/mic/meter", "output/lamp/state"
VENUE = hall(
    'start = "disarmed"', more=f'{ATTIC}[outputs.lamp]\npin = {LAMP}\nmode = "meter"\ninput = "mic"\n'
)
ON_A_NODE = VENUE.replace('"microphone"', '"microphone"\nnode = "loft"') + 'node = "loft"\n'


def shown(board, dashboard, percent):
    dashboard.until(METER, str(percent))
    dashboard.until(STATE, f"{percent / 100:g}")
    wait_for(lambda: board.history(LAMP)[-1] == pytest.approx(percent / 100), f"the lamp at {percent}%")


@pytest.fixture
def loud(site, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto)
    shown(daemon, dashboard, 0)
    daemon.report("mic", "loudness", 30)
    shown(daemon, dashboard, 30)
    return daemon, dashboard


def test_it_is_silent_at_rest_and_writes_nothing_to_the_journal(site, loud):
    daemon, dashboard = loud
    daemon.report("mic", "loudness", 0)
    shown(daemon, dashboard, 0)
    sent = dashboard.values(METER)
    daemon.skip(3)
    dashboard.send("ready")
    assert dashboard.values(METER) == sent
    daemon.stop()
    (journal,) = site.state.rglob("*.jsonl")
    records = map(json.loads, journal.read_text().splitlines())
    assert "mic" not in str([record for record in records if record["kind"] == "step"])


def test_a_trip_between_two_showings_is_shown(loud):
    daemon, dashboard = loud
    daemon.report("mic", "level", 2)
    daemon.report("mic", "level", 0)
    wait_for(lambda: "100" in dashboard.values(METER), "the peak")
    shown(daemon, dashboard, 30)


def test_a_noise_that_does_not_count_is_not_shown(loud):
    daemon, dashboard = loud
    for command, fields in (("mute", {}), ("bypass", {"input": "mic"})):
        dashboard.send(command, **fields, for_="20s")
        shown(daemon, dashboard, 0)
        daemon.skip(20)
        shown(daemon, dashboard, 30)
    daemon.report("mic", "fault", "unplugged")
    shown(daemon, dashboard, 0)
    dashboard.send("trip", input="mic")
    shown(daemon, dashboard, 50)


def test_the_lamp_is_off_when_other_outputs_are(loud):
    daemon, dashboard = loud
    for off, on in (("pause", "resume"), ("release", "arm"), ("walk_test", "reset")):
        dashboard.send(off)
        dashboard.until(STATE, "0")
        assert daemon.history(LAMP)[-1] == 0
        dashboard.send(on)
        shown(daemon, dashboard, 30)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_no_noise_outlives_the_daemon(site, mosquitto, loud, end):
    daemon, dashboard = loud
    getattr(daemon, end)()
    dashboard.until("status", "offline")
    if end == "stop":
        shown(daemon, dashboard, 0)
    site.dashboard(mosquitto.port).until(METER, "0")


def test_a_noise_that_ends_in_an_outage_ends_on_the_broker(mosquitto, loud):
    daemon, dashboard = loud
    mosquitto.stop()
    daemon.report("mic", "loudness", 80)
    wait_for(lambda: daemon.history(LAMP)[-1] == pytest.approx(0.8), "the lamp, which needs no broker")
    daemon.report("mic", "loudness", 0)
    wait_for(lambda: daemon.history(LAMP)[-1] == 0, "the lamp to be dark")
    mosquitto.start()
    dashboard.until(METER, "0")
    assert "80" not in dashboard.values(METER)


def test_it_crosses_from_a_node_and_back_and_ends_with_the_node(site, mosquitto):
    referee, dashboard = site.play(ON_A_NODE, mosquitto)
    node = site.start("node", site.venue, "loft", "--mock", "--broker", mosquitto.url)
    wait_for(lambda: "the referee answers" in node.stderr, "the node", timeout=60)
    node.report("mic", "loudness", 40)
    shown(node, dashboard, 40)

    referee.stop()
    shown(node, dashboard, 0)
    site.run(mosquitto.url)
    shown(node, dashboard, 40)
    node.kill()
    dashboard.until(METER, "0")


def test_a_report_of_a_node_that_knows_no_loudness_is_read():
    envelope = {"version": 1, "sender": "a", "number": 1, "sent_ms": 0}
    report = read(Report, json.dumps({"envelope": envelope, "meters": {"mic": [-40, []]}}).encode())
    assert (report.meters, report.displays) == ({"mic": (-40, ())}, {})
