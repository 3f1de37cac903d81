"""Every event arrives, with its id, and an old one never arrives as fresh."""

import json
import select

from support.games import hall
from support.journals import events_in
from support.waiting import wait_for
from tocsin.service.mqtt import session as sessions
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.outbox import MOST_IN_MEMORY
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.venue.broker import Broker

VENUE = hall('alarm_for = "latched"')
OLD_S = LATE_AFTER_MS / 1000 + 0.5


def alarm_unseen(daemon):
    daemon.drive(17, 1, 0)
    wait_for(lambda: "ALARM" in daemon.stdout, "play to go on")


def test_an_alarm_during_an_outage_arrives_late_and_the_state_is_fresh(site, relay, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto, "--broker", relay.url)
    relay.cut()
    alarm_unseen(daemon)
    daemon.skip(OLD_S)
    relay.mend()
    assert dashboard.event("alarm", under="late") == events_in(site.state, "alarm")[0]
    dashboard.until("status", "online")
    assert dashboard.values("state") == ["armed", "alarm"]
    assert dashboard.events("alarm") == []


def test_an_alarm_in_flight_when_the_link_broke_arrives_late(site, relay, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto, "--broker", relay.url)
    relay.swallow()
    alarm_unseen(daemon)
    daemon.skip(OLD_S)
    relay.mend()
    dashboard.event("alarm", under="late")
    assert dashboard.events("alarm") == []


def test_a_frozen_broker_does_not_pass_an_old_alarm_on_as_fresh(site, mosquitto):
    daemon, dashboard = site.play(hall('pending_for = "2s"'), mosquitto)
    daemon.drive(17, 1)
    dashboard.until("state", "pending")
    mosquitto.freeze()
    daemon.skip(2 + OLD_S)
    wait_for(lambda: "frozen" in daemon.stdout, "the daemon to notice")
    mosquitto.thaw()
    dashboard.event("alarm", under="late")
    assert dashboard.events("alarm") == []


def test_an_alarm_from_before_a_crash_arrives_late(site, relay, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto, "--broker", relay.url)
    relay.cut()
    alarm_unseen(daemon)
    daemon.kill()
    site.run(mosquitto.url)
    assert dashboard.event("alarm", under="late") == events_in(site.state, "alarm")[0]
    assert dashboard.events("alarm") == []


def test_what_was_delivered_is_not_sent_again_after_a_clean_stop(site, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("trigger")
    daemon.stop()
    _, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("ready")
    assert [heard for heard in dashboard.heard if "/late/" in heard.topic] == []


def test_a_backlog_too_big_for_memory_comes_back_from_the_journal(site, relay, mosquitto):
    daemon, dashboard = site.play(
        hall('round = "1ms"', 'distance = "100m"'), mosquitto, "--broker", relay.url
    )
    relay.cut()
    daemon.drive(17, 1)
    wait_for(lambda: daemon.stdout.count("\n") > MOST_IN_MEMORY + 500, "a long backlog")
    daemon.drive(17, 0)
    relay.mend()
    dashboard.until("input/pir/level", "0")
    dashboard.event("fault", source="mqtt", active=False)
    owed = {event["id"] for event in events_in(site.state)}

    def arrived():
        return {
            json.loads(heard.payload)["id"]
            for heard in list(dashboard.heard)
            if heard.topic.split("/")[2] in ("event", "late")
        }

    wait_for(lambda: owed <= arrived(), "the whole backlog", timeout=60)


def test_an_answer_that_waited_through_our_own_freeze_is_read_before_the_broker_is_given_up(
    mosquitto, monkeypatch
):
    session = sessions.Session(Login(Broker.parse(mosquitto.url)), "frozen")
    session.publish("anything", "at all")
    wait_for(lambda: select.select([session._socket], [], [], 0)[0], "the broker's answer")
    thawed = sessions.now_s() + 10
    monkeypatch.setattr(sessions, "now_s", lambda: thawed)
    session._exchange(readable=False)  # as from the keep-alive timer
    assert session.in_flight == 0
    session.abort()
