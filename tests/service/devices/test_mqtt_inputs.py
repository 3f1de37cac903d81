"""`mqtt` inputs in the real daemon, with a client that publishes as the devices do."""

import pytest

from support.waiting import wait_for


def venue(lines):
    return f"""
name = "test"
[zones.hall]
[inputs.esp]
type = "mqtt"
topic = "esp/state"
{lines}
[sensors.eye]
kind = "motion"
zone = "hall"
inputs = ["esp"]
"""


AVAILABLE = 'availability = "esp/status"\n'


@pytest.fixture
def device(site, mosquitto):
    site.write(venue(""))
    return site.dashboard(mosquitto.port)


def settle(dashboard):
    """Wait until all that was published so far has been judged."""
    for _ in range(2):
        dashboard.send("resume")


def test_a_retained_on_makes_no_check_and_a_live_one_does(site, mosquitto, device):
    device.publish("esp/status", "online", retain=True)
    device.publish("esp/state", "ON", retain=True)
    _, dashboard = site.play(venue(AVAILABLE), mosquitto)
    dashboard.until("input/esp/health", "ok")
    settle(dashboard)
    assert (dashboard.events("check"), dashboard.values("input/esp/level")) == ([], ["0"])

    device.publish("esp/state", "ON", retain=True)
    device.publish("esp/state", "OFF", retain=True)
    assert dashboard.event("check")["input"] == "esp"
    wait_for(lambda: dashboard.values("input/esp/level") == ["0", "1", "0"], "both edges")
    assert dashboard.events("fault") == []


def test_a_device_that_drops_out_and_restates_itself_raises_no_alarm(site, mosquitto, device):
    device.publish("esp/status", "online", retain=True)
    daemon, dashboard = site.play(venue(AVAILABLE), mosquitto)
    dashboard.send("disarm")
    device.publish("esp/state", "ON")
    dashboard.until("input/esp/level", "1")
    device.publish("esp/status", "offline", retain=True)
    assert "esp/status says that it is offline" in dashboard.event("fault", input="esp")["reason"]
    dashboard.until("input/esp/level", "0")

    dashboard.send("arm")
    device.publish("esp/status", "online", retain=True)
    device.publish("esp/state", "ON")
    dashboard.until("input/esp/health", "warming")
    settle(device)
    daemon.skip(3)
    dashboard.until("input/esp/health", "ok")
    settle(dashboard)
    assert dashboard.events("check") == []
    device.publish("esp/state", "ON")
    dashboard.event("alarm")


def test_zigbee2mqtt_repeats_its_cache_in_vain(site, mosquitto, device):
    for topic in ("z/bridge/state", "z/pir/availability"):
        device.publish(topic, '{"state":"online"}', retain=True)
    lines = 'field = "occupancy"\navailability = ["z/bridge/state", "z/pir/availability"]\nwarm_up = "9s"'
    daemon, dashboard = site.play(venue(lines), mosquitto)
    device.publish("z/bridge/state", '{"state":"offline"}', retain=True)
    dashboard.until("input/esp/health", "fault")
    device.publish("z/bridge/state", '{"state":"online"}', retain=True)
    device.publish("esp/state", '{"occupancy":true,"battery":90}')
    settle(device)
    daemon.skip(9)
    dashboard.until("input/esp/health", "ok")
    device.publish("esp/state", '{"occupancy":true,"battery":89}')
    settle(dashboard)
    assert dashboard.events("check") == []
    device.publish("esp/state", '{"occupancy":false}')
    device.publish("esp/state", '{"occupancy":true}')
    dashboard.event("alarm")


def test_a_lost_broker_leaves_no_level_stuck(site, mosquitto):
    _, dashboard = site.play(venue(""), mosquitto)
    dashboard.send("disarm")
    dashboard.publish("esp/state", "ON", retain=True)
    dashboard.until("input/esp/level", "1")
    mosquitto.stop()
    wait_for(lambda: not dashboard.subscribed.is_set(), "the broker to go")
    mosquitto.start()
    wait_for(dashboard.subscribed.is_set, "the broker to return")
    dashboard.until("input/esp/level", "0")
    dashboard.publish("esp/state", "OFF")
    dashboard.until("input/esp/health", "ok")
    dashboard.send("arm")
    assert dashboard.events("check") == []
    dashboard.publish("esp/state", "ON")
    dashboard.event("alarm")


def test_nonsense_is_one_fault_however_often_it_comes(site, mosquitto):
    daemon, dashboard = site.play(venue(""), mosquitto)
    dashboard.publish("esp/state", b"x" * 100_000)
    assert "esp/state sends payloads over the limit" in dashboard.event("fault", input="esp")["reason"]
    for count in range(20):
        dashboard.publish("esp/state", f"garbage {count}")
        dashboard.publish("esp/state", "OFF")
    dashboard.publish("esp/state", "ON")
    dashboard.event("alarm")
    assert [fault["active"] for fault in dashboard.events("fault")] == [True, False]
    assert "garbage" not in daemon.stderr + daemon.stdout


def test_tasmota_shares_its_topic_and_a_missing_field_is_reported_once(site, mosquitto):
    daemon, dashboard = site.play(venue('field = "Switch1.Action"'), mosquitto)
    for _ in range(3):
        dashboard.publish("esp/state", '{"Switch2":{"Action":"ON"}}')
    dashboard.publish("esp/state", '{"Switch1":{"Action":"ON"}}')
    dashboard.event("alarm")
    assert dashboard.events("fault") == []
    assert daemon.stderr.count("has no value for 'Switch1'; did you mean 'Switch2'") == 1


def test_a_check_waits_for_its_distance_but_not_for_ever(site, mosquitto):
    daemon, dashboard = site.play(venue('distance_topic = "esp/cm"\ndistance_unit = "cm"'), mosquitto)
    for topic, payload in (("cm", "0"), ("state", "ON"), ("cm", "430"), ("state", "OFF")):
        dashboard.publish(f"esp/{topic}", payload)
    assert dashboard.event("check")["distance_m"] == 4.25
    dashboard.until("input/esp/level", "0")
    for count, payloads in enumerate((["ON", "OFF"], ["ON"]), start=2):
        dashboard.send("reset")
        for payload in payloads:
            dashboard.publish("esp/state", payload)
        settle(dashboard)
        daemon.skip(1.2)
        wait_for(lambda count=count: len(dashboard.events("check")) == count, "another check")
        assert dashboard.events("check")[-1]["distance_m"] == 0


def test_a_device_that_never_says_off_is_held_for_a_while(site, mosquitto):
    _, dashboard = site.play(venue('field = "action"\non = "tilt"\nhold = "100ms"'), mosquitto)
    dashboard.publish("esp/state", '{"action":"tilt"}')
    wait_for(lambda: dashboard.values("input/esp/level") == ["0", "1", "0"], "a pulse")


def test_silence_is_a_fault_until_the_next_reading(site, mosquitto):
    _, dashboard = site.play(venue('soft = 40\nsilent_after = "300ms"'), mosquitto)
    assert "no reading on esp/state for 0.3 s" in dashboard.event("fault", input="esp")["reason"]
    dashboard.publish("esp/state", "12.5")
    dashboard.event("fault", input="esp", active=False)


def test_a_device_that_was_never_there_is_a_fault(site, mosquitto):
    daemon, dashboard = site.play(venue(AVAILABLE), mosquitto)
    daemon.skip(3)
    assert "nothing is heard on esp/status" in dashboard.event("fault", input="esp")["reason"]
    assert dashboard.values("input/esp/health")[0] == "warming"


def test_a_heartbeat_of_online_neither_blinds_it_nor_ends_its_level(site, mosquitto):
    _, dashboard = site.play(venue(AVAILABLE), mosquitto)
    for topic, payload in (("status", "online"), ("state", "OFF"), ("status", "online"), ("state", "ON")):
        dashboard.publish(f"esp/{topic}", payload)
    dashboard.event("alarm")
    dashboard.publish("esp/status", "online")
    settle(dashboard)
    assert (dashboard.values("input/esp/health")[-1], dashboard.values("input/esp/level")[-1]) == ("ok", "1")


def test_the_very_first_message_counts(site, mosquitto):
    _, dashboard = site.play(venue(""), mosquitto)
    dashboard.publish("esp/state", "ON")
    dashboard.event("alarm")
    assert dashboard.values("input/esp/health") == ["ok"]
