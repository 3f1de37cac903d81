"""Discovery as a broker sees it, and then as a real Home Assistant does."""

import json
import re
import subprocess

import pytest
import yaml

from support.games import hall
from support.installed import ROOT, installed
from support.waiting import wait_for

CONFIG = "homeassistant/device/tocsin_test/config"
ROOF = '[zones.Roof-Top]\nlabel = "The \\"roof\\" {{ 1 }}"\n'


def venue(more="", **keys):
    return hall(more=f"{more}\n[home_assistant]", **keys)


def configs(dashboard):
    return [json.loads(heard.payload) for heard in list(dashboard.heard) if heard.topic == CONFIG]


def removals(dashboard):
    components = wait_for(lambda: configs(dashboard))[-1]["components"]
    return {key for key, component in components.items() if component.keys() == {"platform"}}


def test_no_fictional_sensor_has_a_class_that_a_home_would_act_on(site, mosquitto):
    _, dashboard = site.play(venue(kind="heat"), mosquitto)
    components = wait_for(lambda: configs(dashboard))[0]["components"]
    assert {component.get("device_class") for component in components.values()} == {None, "enum"}


def test_its_birth_brings_discovery_and_every_state_again(site, mosquitto):
    _, dashboard = site.play(venue(), mosquitto)
    dashboard.send("ready")
    dashboard.heard.clear()
    dashboard.publish("homeassistant/status", "online")
    wait_for(lambda: configs(dashboard))
    dashboard.until("zone/hall/state", "armed")
    dashboard.until("status", "online")


@pytest.mark.parametrize("new", ["broker", "state folder"])
def test_a_removed_zone_is_taken_back_even_with_a_new(new, site, mosquitto):
    daemon, dashboard = site.play(venue(ROOF), mosquitto)
    assert removals(dashboard) == set()
    daemon.stop()
    if new == "broker":
        mosquitto.stop()
        mosquitto.start()
    else:
        site.state = site.folder / "another"
    _, dashboard = site.play(venue(), mosquitto)
    wait_for(lambda: removals(dashboard) == {"panel_Roof-Top", "suspicion_Roof-Top"})


class HomeAssistant:
    def __init__(self, port, folder):
        python = installed("home-assistant") / "bin/python"
        (folder / "configuration.yaml").touch()
        self._log = folder / "home-assistant.log"
        with self._log.open("w") as log:
            command = [python, "-I", ROOT / "tests/support/real_home_assistant.py", str(port), folder]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    @property
    def log(self):
        return self._log.read_text()

    def entities(self, call=None):
        print(json.dumps(call), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self.log
        return json.loads(line)

    def call(self, service, entity, **data):
        self.entities([entity.partition(".")[0], service, {"entity_id": entity, **data}])

    def until(self, entity, value, attribute=""):
        wait_for(lambda: self.entities().get(entity, {}).get(attribute) == value, f"{entity}: {value}", 60)

    def close(self):
        self._process.kill()
        self._process.communicate()
        print(self.log)


@pytest.fixture
def hass(mosquitto, tmp_path):
    hass = HomeAssistant(mosquitto.port, tmp_path)
    yield hass
    hass.close()


@pytest.mark.timeout(300)
def test_a_real_home_assistant_makes_every_entity_follows_an_alarm_and_disarms_it(hass, site, mosquitto):
    hall_panel, roof_panel = (f"alarm_control_panel.tocsin_test_{zone}" for zone in ("hall", "roof_top"))
    door = '[inputs.door]\ntype = "mqtt"\ntopic = "door"\navailability = "door/status"\n'
    game = 'alarm_for = "latched"\npending_for = "1h"\nexit_delay = "1h"'
    daemon, dashboard = site.play(venue(ROOF + door, game=game), mosquitto)
    components = wait_for(lambda: configs(dashboard))[0]["components"]
    expected = {component["default_entity_id"] for component in components.values()}
    wait_for(lambda: hass.entities().keys() == expected, "every entity", 60)
    hass.until(hall_panel, "armed_away")
    hass.until("binary_sensor.tocsin_test_pir", "off")
    assert hass.entities()[roof_panel]["friendly_name"] == 'test The "roof" {{ 1 }}'

    daemon.drive(17, 1)
    hass.until(hall_panel, "pending")
    hass.until("binary_sensor.tocsin_test_pir", "on")
    hass.until("sensor.tocsin_test_hall_suspicion", "100")
    hass.until("event.tocsin_test_verdict", "detected", "event_type")
    daemon.drive(17, 0)
    hass.call("alarm_trigger", hall_panel)
    hass.until(hall_panel, "triggered")
    hass.until("sensor.tocsin_test_state", "alarm")
    hass.until("event.tocsin_test_alarm", dashboard.event("check")["reason"], "reason")
    hass.call("alarm_disarm", hall_panel)
    dashboard.until("zone/hall/state", "disarmed")
    hass.until(hall_panel, "disarmed")
    assert hass.entities()[roof_panel][""] == "armed_away"

    hass.call("alarm_arm_away", hall_panel)
    hass.until(hall_panel, "arming")
    hass.call("select_option", "select.tocsin_test_difficulty", option="kids")
    hass.until("select.tocsin_test_difficulty", "kids")
    hass.call("press", "button.tocsin_test_pause")
    hass.until("sensor.tocsin_test_game", "paused")
    hass.call("press", "button.tocsin_test_reset")
    hass.until(hall_panel, "armed_away")

    dashboard.publish("door/status", "offline")
    hass.until("sensor.tocsin_test_door_health", "fault")
    hass.until("binary_sensor.tocsin_test_door", "unavailable")
    daemon.kill()
    hass.until(hall_panel, "unavailable")
    site.play(venue(), mosquitto)
    kept = {entity for entity in expected if "roof" not in entity and "door" not in entity}
    wait_for(lambda: hass.entities().keys() == kept, "the removed entities to go")
    hass.until(hall_panel, "armed_away")

    site.state = site.folder / "starter"
    site.play((ROOT / "config/starter/venue.toml").read_text() + "\n[home_assistant]", mosquitto)
    board = yaml.safe_load((ROOT / "deploy/dashboards/home-assistant.yaml").read_text())
    shown = set(re.findall(r"\w+\.tocsin_\w+", str(board)))
    wait_for(lambda: hass.entities().keys() - kept == shown, "the shipped dashboard to show every entity")
    assert not re.search(r"(WARNING|ERROR):homeassistant\.(components|helpers\.(entity|template))", hass.log)


@pytest.mark.timeout(300)
def test_a_zone_that_was_removed_while_home_assistant_was_down_goes_too(hass, site, mosquitto):
    daemon, _ = site.play(venue(ROOF + '[inputs.roof]\ntype = "virtual"'), mosquitto)
    hass.until("alarm_control_panel.tocsin_test_roof_top", "armed_away")
    hass.until("binary_sensor.tocsin_test_roof", "off")
    hass.until("sensor.tocsin_test_roof_health", "ok")
    kept = {entity for entity in hass.entities("stop") if "roof" not in entity}
    daemon.stop()
    _, dashboard = site.play(venue(), mosquitto)
    assert wait_for(lambda: removals(dashboard))
    hass.entities("start")
    wait_for(lambda: hass.entities().keys() == kept, "the removed entities to go", 60)
    hass.until("alarm_control_panel.tocsin_test_hall", "armed_away")
    wait_for(lambda: not any("Roof" in key for key in configs(dashboard)[-1]["components"]), "no more ghosts")
    assert not re.search(r"(WARNING|ERROR):homeassistant\.components", hass.log)
