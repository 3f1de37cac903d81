"""Two real daemons with one venue name on one broker."""

import pytest

from support.games import hall
from support.waiting import wait_for

VENUE = hall(
    'alarm_for = "latched"',
    more="""
[links.lamp]
topic = "room/lamp"
when = "alarm"
payload = "on"
otherwise = "off"
retain = true
[links.alive]
topic = "room/alive"
payload = "yes"
will = "no"
""",
)


def start_rival(site, url, name="other"):
    return site.run(url, "--state", site.folder / name)


def assert_stood_down(daemon):
    assert daemon.process.wait(30) == 3
    assert "another referee already plays test" in daemon.stderr
    assert "Traceback" not in daemon.stderr


def lamp(dashboard):
    return [heard.payload for heard in list(dashboard.heard) if heard.topic == "room/lamp"]


def test_a_newcomer_stands_down_and_disturbs_nothing(site, mosquitto):
    first, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("trigger")
    dashboard.until("output/links.lamp/state", "1")
    wait_for(lambda: ("room/alive", "yes", False) in dashboard.heard, "the presence link")
    dashboard.send("ready")
    before = len(dashboard.heard)
    newcomer = start_rival(site, mosquitto.url)
    assert_stood_down(newcomer)
    dashboard.send("ready")
    topics = {heard.topic.removeprefix(site.prefix) for heard in dashboard.heard[before:]}
    assert topics == {"referee", "command", "event/rejected"}
    assert "told to stand down" in first.stderr
    assert list((site.folder / "other").rglob("*.jsonl")) == []


def test_of_three_that_start_together_one_plays(site, mosquitto):
    site.write(VENUE)
    dashboard = site.dashboard(mosquitto.port)
    daemons = [start_rival(site, mosquitto.url, name) for name in "abc"]
    wait_for(lambda: [daemon.process.poll() for daemon in daemons].count(3) == 2, "two to stand down", 60)
    dashboard.until("status", "online")
    dashboard.send("trigger")
    dashboard.send("ready")
    assert len(dashboard.events("alarm")) == 1
    assert [daemon.process.poll() for daemon in daemons].count(None) == 1


def test_when_a_partition_heals_the_older_game_goes_on_and_restates_its_outputs(site, mosquitto, relay):
    site.write(VENUE)
    dashboard = site.dashboard(mosquitto.port)
    older = site.run(relay.url)
    dashboard.until("status", "online")
    relay.cut()
    dashboard.until("status", "offline")
    younger = start_rival(site, mosquitto.url)
    dashboard.until("status", "online")
    dashboard.send("trigger")
    wait_for(lambda: lamp(dashboard)[-1] == "on", "the younger one's lamp")
    relay.mend()
    assert_stood_down(younger)
    dashboard.until("state", "armed")
    wait_for(lambda: lamp(dashboard)[-1] == "off", "the older one's lamp")
    assert dashboard.latest("status") == "online"
    assert older.process.poll() is None


@pytest.mark.parametrize("left_behind", ["offline", "online"])
def test_a_lone_daemon_is_no_rival_to_its_earlier_life(site, mosquitto, left_behind):
    daemon, dashboard = site.play(VENUE, mosquitto)
    daemon.kill()
    dashboard.until("status", "offline")
    dashboard.publish("tocsin/test/status", left_behind, retain=True)
    daemon, dashboard = site.play(VENUE, mosquitto)
    assert dashboard.send("pause")["type"] == "accepted"
    assert "stand" not in daemon.stderr
