"""Payloads as ESPHome, Tasmota and Zigbee2MQTT send them, and as nothing should."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tocsin.schema.reader import read
from tocsin.service.devices.mqtt_inputs.payloads import BadPayload, FieldMissing, PayloadReader, is_online
from tocsin.venue.inputs.mqtt import MqttInput


def reader(**keys):
    return PayloadReader(read(MqttInput, {"type": "mqtt", "topic": "t", **keys}))


@pytest.mark.parametrize(
    ("keys", "payload", "level"),
    [
        ({}, "ON", 1),
        ({}, "\ufeff off\r\n", 0),
        ({}, '"On"', 1),
        ({}, "1", 1),
        ({"level": 2}, "true", 2),
        ({"on": "OFF"}, "OFF", 1),
        ({"on": "OFF"}, "ON", 0),
        ({"on": ["tilt", "drop"], "field": "action"}, '{"action":"drop"}', 1),
        ({"on": ["tilt", "drop"], "field": "action"}, '{"action":""}', 0),
        ({"field": "occupancy"}, '{"battery":97,"occupancy":true}', 1),
        ({"field": "contact", "on": False}, '{"contact":false}', 1),
        ({"field": "contact", "on": False}, '{"contact":true}', 0),
        ({"field": "switch1.action"}, '{"Switch1":{"Action":"ON"}}', 1),
        ({"field": "zones.1"}, '{"zones":[0,1.0]}', 1),
        ({"field": ["PMS5003", "PM2.5"], "soft": 30}, '{"PMS5003":{"PM2.5":30}}', 1),
        ({"soft": 40, "loud": 70}, "39.9", 0),
        ({"soft": 40, "loud": 70}, "70.00", 2),
        ({"loud": 70}, "69", 0),
        ({"soft": 100, "loud": 20, "below": True}, "101", 0),
        ({"soft": 100, "loud": 20, "below": True}, "60", 1),
        ({"soft": 100, "loud": 20, "below": True}, "0", 2),
    ],
)
def test_levels(keys, payload, level):
    assert reader(**keys).sample(payload.encode()).level == level


@pytest.mark.parametrize(
    ("keys", "payload", "reason"),
    [
        ({}, b"TOGGLE", "'toggle', which is neither on nor off"),
        ({}, b'{"occupancy":true}', "`field` must lead to one value, such as 'occupancy'"),
        ({}, b"\xff\xfe", "not UTF-8"),
        ({}, b"x" * 70_000, "over the limit of 64 KiB"),
        ({"on": "open"}, b"unavailable", "neither on nor off"),
        ({"soft": 1}, b"nan", "not a number"),
        ({"soft": 1, "field": "a"}, b'{"a":true}', "not a number"),
        ({"field": "a"}, b"ON", "not JSON"),
        ({"field": "a"}, b"[" * 50_000, "not JSON"),
        ({"field": "Switch1"}, b'{"Switch1":{"Action":"ON"}}', "such as 'Action'"),
        ({"field": "Switch1.Action"}, b'{"Switch1":"ON"}', "check `field`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_nonsense_is_explained(keys, payload, reason):
    with pytest.raises(BadPayload, match=reason):
        reader(**keys).sample(payload)


@pytest.mark.parametrize(
    ("given_as", "unit", "distance_mm"),
    [(2.3, "m", 2250), (410, "cm", 4000), (10, "ft", 3000), (0, "m", None), (None, "m", None)],
)
def test_distances(given_as, unit, distance_mm):
    radar = reader(field="presence", distance_field="range", distance_unit=unit)
    assert radar.sample(json.dumps({"presence": True, "range": given_as}).encode()) == (1, None, distance_mm)


def test_availability():
    assert all(map(is_online, (b"online", b"Online", b'{"state":"online"}')))
    assert not any(map(is_online, (b"offline", b"Offline", b'{"state":"offline"}')))
    with pytest.raises(BadPayload, match="neither online nor offline"):
        is_online(b"asleep")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "B", "0", "state"]), inner),
    max_leaves=8,
)


@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_payload_gives_a_level_or_a_short_reason(payload):
    ranged = {"field": "a", "soft": 1, "distance_field": "b.0", "distance_unit": "m"}
    for keys in ({}, {"soft": 1}, {"field": "a.b"}, ranged):
        try:
            outcome = reader(**keys).sample(payload).level
        except (BadPayload, FieldMissing) as error:
            outcome = str(error)
        assert outcome in (0, 1) or (outcome.isprintable() and len(outcome) < 200)
    with contextlib.suppress(BadPayload):
        assert is_online(payload) in (True, False)
