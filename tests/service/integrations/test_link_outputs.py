"""Links that are outputs, in the real daemon: each device ends at the value that the game says."""

import signal
from contextlib import closing

import pytest

from support.games import hall
from support.network.endpoints import WebRelay
from support.waiting import free_port, wait_for
from tocsin.service.journal.downtime import boot_id
from tocsin.service.runtime.freezes import LATE_AFTER_MS

ON_OFF = 'payload = "ON"\notherwise = "OFF"\n'


@pytest.fixture
def web():
    with closing(WebRelay()) as relay:
        yield relay


def lamps(url, when='when = "alarm"', more=""):
    routes = {
        "web": f'url = "{url}"\n{more}',
        "plain": 'topic = "plain"',
        "kept": 'topic = "kept"\nretain = true',
    }
    tables = "".join(f"[links.{name}]\n{when}\n{ON_OFF}{route}\n" for name, route in routes.items())
    return hall('alarm_for = "latched"', more=tables)


def heard(dashboard, topic):
    return [each.payload for each in list(dashboard.heard) if each.topic == topic]


def until_all(dashboard, web, value):
    def states():
        return [web.state, *heard(dashboard, "plain")[-1:], *heard(dashboard, "kept")[-1:]]

    wait_for(lambda: states() == [value] * 3, f"every lamp to be {value}")


def lit(site, mosquitto, web, **options):
    daemon, dashboard = site.play(lamps(web.url, **options), mosquitto)
    until_all(dashboard, web, "OFF")
    dashboard.send("trigger")
    until_all(dashboard, web, "ON")
    return daemon, dashboard


def test_they_are_off_whenever_a_pin_would_be(site, mosquitto, web):
    _, dashboard = lit(site, mosquitto, web)
    for command, fields, value in [
        ("pause", {}, "OFF"),
        ("resume", {}, "ON"),
        ("walk_test", {}, "OFF"),
        ("walk_test", {"on": False}, "ON"),
        ("release", {}, "OFF"),
    ]:
        dashboard.send(command, **fields)
        until_all(dashboard, web, value)
        dashboard.until("output/links.web/state", "1" if value == "ON" else "0")


def test_a_stop_turns_them_off_and_a_restart_in_the_alarm_on_again(site, mosquitto, web):
    daemon, dashboard = lit(site, mosquitto, web)
    assert daemon.stop() == 0
    until_all(dashboard, web, "OFF")
    dashboard.until("output/links.web/state", "0")
    site.run(mosquitto.url)
    until_all(dashboard, web, "ON")
    assert [request.body for request in web.requests] == ["OFF", "ON", "OFF", "ON"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_after_a_reboot_in_an_alarm_they_are_off_and_never_blip(site, mosquitto, web, how):
    daemon, dashboard = lit(site, mosquitto, web)
    daemon.stop(how)
    for path in site.state.glob("games/*"):
        path.write_text(path.read_text().replace(boot_id(), boot_id()[::-1]))
    _, second = site.play(lamps(web.url), mosquitto)
    second.until("game", "paused")
    until_all(dashboard, web, "OFF")
    for sent in (
        [request.body for request in web.requests],
        heard(dashboard, "plain"),
        heard(dashboard, "kept"),
    ):
        assert sent.count("ON") == 1


def test_off_is_sent_until_it_is_taken(site, mosquitto, web):
    _, dashboard = lit(site, mosquitto, web)
    web.refusals = 2
    dashboard.send("release")
    until_all(dashboard, web, "OFF")
    dashboard.event("fault", source="links.web", active=False)
    assert [fault["active"] for fault in dashboard.events("fault")] == [True, False]


def test_a_device_that_was_out_of_reach_gets_only_the_latest_value(site, mosquitto):
    port = free_port()
    daemon, dashboard = site.play(lamps(f"http://127.0.0.1:{port}"), mosquitto)
    for command in ("trigger", "disarm", "trigger", "release"):
        dashboard.send(command)
    dashboard.event("fault", source="links.web")
    wait_for(lambda: heard(dashboard, "plain").count("OFF") == 3)
    with closing(WebRelay(port)) as web:
        daemon.skip(2)
        dashboard.event("fault", source="links.web", active=False)
        assert {request.body for request in web.requests} == {"OFF"}


def test_a_chattering_input_and_a_slow_device_end_off(site, mosquitto, web):
    daemon, dashboard = site.play(lamps(web.url, 'when = "active"\ninput = "pir"'), mosquitto)
    web.delay_s = 0.03
    while heard(dashboard, "plain").count("ON") < 120:
        daemon.drive(17, *[1, 0] * 10)
        dashboard.send("ready")
    dashboard.until("input/pir/level", "0")
    dashboard.send("ready")
    until_all(dashboard, web, "OFF")
    assert dashboard.events("fault") == []


def test_a_request_that_was_given_up_cannot_leave_a_slow_device_on(site, mosquitto, web):
    daemon, dashboard = site.play(lamps(web.url, more='timeout = "100ms"'), mosquitto)
    until_all(dashboard, web, "OFF")
    web.delay_s = 1
    dashboard.send("trigger")
    dashboard.event("fault", source="links.web")
    web.delay_s = 0
    dashboard.send("release")
    dashboard.event("fault", source="links.web", active=False)
    wait_for(lambda: web.state == "ON", "the device to act on the old request")
    daemon.skip(LATE_AFTER_MS / 1000)
    until_all(dashboard, web, "OFF")


def test_what_changed_while_the_broker_was_away_is_sent_when_it_returns(site, mosquitto, web):
    daemon, dashboard = site.play(lamps(web.url), mosquitto)
    until_all(dashboard, web, "OFF")
    mosquitto.stop()
    wait_for(lambda: "mqtt:" in daemon.stdout, "the broker to be missed")
    daemon.drive(17, 1)
    wait_for(lambda: web.state == "ON")
    daemon.process.send_signal(signal.SIGSTOP)  # so that the dashboard is back first
    mosquitto.start()
    wait_for(dashboard.subscribed.is_set)
    daemon.process.send_signal(signal.SIGCONT)
    until_all(dashboard, web, "ON")


def test_m3_hears_yes_and_no_for_each_alarm_of_a_held_input(site, mosquitto):
    venue = hall('alarm_for = "50ms"\nround = "20ms"', more='[links.m3]\npreset = "m3"')
    daemon, dashboard = site.play(venue, mosquitto)
    daemon.drive(17, 1)
    wait_for(lambda: len(dashboard.events("alarm")) >= 6)
    daemon.drive(17, 0)
    dashboard.until("state", "armed")
    wait_for(
        lambda: heard(dashboard, "test/solve") == ["No", *["Yes", "No"] * len(dashboard.events("alarm"))]
    )


def test_an_alarm_that_fell_due_in_a_freeze_does_not_beat_a_release_that_waited(site, mosquitto, web):
    venue = lamps(web.url).replace("[game]", '[game]\npending_for = "3s"')
    daemon, dashboard = site.play(f'{venue}[links.prop]\nwhen = "alarm"\ntopic = "prop"', mosquitto)
    daemon.drive(17, 1, 0)
    dashboard.until("state", "pending")
    with daemon.frozen():
        dashboard.publish(f"{site.prefix}command", "release")
        wait_for(lambda: dashboard.values("command"), "the broker to pass it on")
    dashboard.until("state", "disarmed")
    dashboard.send("pause")
    assert dashboard.events("alarm") == heard(dashboard, "prop") == []
    assert "ON" not in heard(dashboard, "plain") + [request.body for request in web.requests]
