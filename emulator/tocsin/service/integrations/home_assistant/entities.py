"""The venue as one Home Assistant device. Every entity reads and writes Tocsin's ordinary topics."""

import json
import re
from collections.abc import Iterator
from typing import Any, get_args

from tocsin import __version__
from tocsin.engine.messages import Health
from tocsin.engine.state import Mode
from tocsin.rules.check import Outcome
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState

Config = dict[str, Any]

# Home Assistant's alarm panel ignores any state that is not one of its own.
PANEL_STATES = {
    ZoneState.DISARMED: "disarmed",
    ZoneState.ARMING: "arming",
    ZoneState.ARMED: "armed_away",
    ZoneState.SUSPICIOUS: "armed_away",
    ZoneState.PENDING: "pending",
    ZoneState.ALARM: "triggered",
}
BUTTONS = {"reset": "mdi:restart", "pause": "mdi:pause", "resume": "mdi:play", "undo": "mdi:undo"}


def discovery(venue: Venue, components: dict[str, Config]) -> Config:
    return {
        "device": {
            "identifiers": [f"tocsin/{venue.name}"],
            "name": venue.label or venue.name,
            "manufacturer": "Tocsin",
            "model": "Game alarm",
            "sw_version": __version__,
        },
        "origin": {"name": "Tocsin", "sw_version": __version__},
        "qos": 1,
        "components": components,
    }


def components_of(venue: Venue) -> dict[str, Config]:
    """Every entity, under a key that stays the same while its zone or input keeps its name."""
    root = f"tocsin/{venue.name}"
    components = {}
    for key, short_id, config in (
        *_game_entities(venue, root),
        *_zone_entities(venue, root),
        *_input_entities(venue, root),
    ):
        entity_id = re.sub(r"[_-]+", "_", f"tocsin_{venue.name}_{short_id}".lower()).strip("_")
        components[key] = config | {
            "unique_id": _unique_id(venue, key),
            "default_entity_id": f"{config['platform']}.{entity_id}",
            "availability": [{"topic": f"{root}/status"}, *config.get("availability", ())],
            "availability_mode": "all",
        }
    return components


def placeholder(venue: Venue, key: str, platform: str) -> Config:
    """Just enough of an entity that has gone for Home Assistant to load it. It is never available."""
    nowhere = f"tocsin/{venue.name}/gone"
    topics = dict.fromkeys(("state_topic", "command_topic", "availability_topic"), nowhere)
    return {"platform": platform, "unique_id": _unique_id(venue, key), "name": key, **topics}


def _unique_id(venue: Venue, key: str) -> str:
    return f"tocsin/{venue.name}/{key}"


Entities = Iterator[tuple[str, str, Config]]
"""For each entity: its key, the end of its entity id, and its configuration."""


def _game_entities(venue: Venue, root: str) -> Entities:
    configs = {
        "state": _enum_sensor("State", "mdi:shield-home", f"{root}/state", list(ZoneState)),
        "game": _enum_sensor("Game", "mdi:dice-multiple", f"{root}/game", list(get_args(Mode))),
        "verdict": _event("Verdict", "mdi:gavel", f"{root}/event/check", "outcome", list(Outcome)),
        "alarm": _event("Alarm", "mdi:alarm-light", f"{root}/event/alarm", "type", ["alarm"]),
        "difficulty": {
            "platform": "select",
            "name": "Difficulty",
            "icon": "mdi:speedometer",
            "state_topic": f"{root}/difficulty",
            "options": list(venue.presets),
            "command_topic": f"{root}/command",
            "command_template": "{{ {'command': 'difficulty', 'preset': value} | to_json }}",
        },
    }
    for command, icon in BUTTONS.items():
        configs[command] = {
            "platform": "button",
            "name": command.title(),
            "icon": icon,
            "command_topic": f"{root}/command",
            "payload_press": command,
        }
    return ((key, key, config) for key, config in configs.items())


def _zone_entities(venue: Venue, root: str) -> Entities:
    for name, zone in venue.zones.items():
        label = zone.label or name
        panel = {
            "platform": "alarm_control_panel",
            "name": label,
            "state_topic": f"{root}/zone/{name}/state",
            "value_template": f"{{{{ {json.dumps(PANEL_STATES)}.get(value, '') }}}}",
            "command_topic": f"{root}/command",
            "supported_features": ["arm_away", "trigger"],
        }
        for action, command in (("arm_away", "arm"), ("disarm", "disarm"), ("trigger", "trigger")):
            panel[f"payload_{action}"] = json.dumps({"command": command, "zone": name})
        no_codes = {f"code_{action}_required": False for action in ("arm", "disarm", "trigger")}
        suspicion = {
            "platform": "sensor",
            "name": f"{label} suspicion",
            "icon": "mdi:eye",
            "state_topic": f"{root}/zone/{name}/suspicion",
            "unit_of_measurement": "%",
        }
        yield f"panel_{name}", name, panel | no_codes
        yield f"suspicion_{name}", f"{name}_suspicion", suspicion


def _input_entities(venue: Venue, root: str) -> Entities:
    """These have no device class: a home's real alarm would take `heat` or `gas` for a real danger."""
    for name, source in venue.inputs.items():
        health = f"{root}/input/{name}/health"
        level = {
            "platform": "binary_sensor",
            "name": name,
            "state_topic": f"{root}/input/{name}/level",
            "value_template": "{{ 'OFF' if value == '0' else 'ON' }}",
            # A faulty input shows as unavailable, so that nobody takes it for a quiet one.
            "availability": [
                {"topic": health, "value_template": "{{ 'offline' if value == 'fault' else 'online' }}"}
            ],
        }
        if source.gives_levels:
            yield f"input_{name}", name, level
        sensor = _enum_sensor(f"{name} health", "mdi:heart-pulse", health, list(Health))
        yield f"health_{name}", f"{name}_health", sensor | {"entity_category": "diagnostic"}


def _enum_sensor(name: str, icon: str, topic: str, options: list[str]) -> Config:
    config = {"platform": "sensor", "name": name, "icon": icon, "state_topic": topic}
    return config | {"device_class": "enum", "options": options}


def _event(name: str, icon: str, topic: str, field: str, kinds: list[str]) -> Config:
    """The event's own fields become the entity's attributes."""
    template = f"{{{{ dict(value_json, event_type=value_json.{field}) | to_json }}}}"
    config = {"platform": "event", "name": name, "icon": icon, "state_topic": topic}
    return config | {"event_types": kinds, "value_template": template}
