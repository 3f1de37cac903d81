"""What a device's payload means."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from tocsin.schema.errors import quoted, suggest
from tocsin.schema.units import parse_distance
from tocsin.venue.inputs.mqtt import MqttInput, as_word
from tocsin_bridge.serial.radar import STEP_MM

LARGEST_PAYLOAD = 64 * 1024
FARTHEST_MM = 10**9

_ON, _OFF = ("on", "true", "yes", "1"), ("off", "false", "no", "0")
_NO_VALUE = ("nan", "none", "null", "unknown", "unavailable")


class BadPayload(Exception):
    """A payload that cannot be read. The message follows the topic's name."""


class FieldMissing(Exception):
    """JSON that is about something else, as most messages on a Tasmota RESULT topic are."""


class Sample(NamedTuple):
    level: int
    measure: float | None = None
    distance_mm: int | None = None


class PayloadReader:
    """Reads one input's payloads. It keeps no state."""

    def __init__(self, table: MqttInput) -> None:
        self._table = table
        self._words = dict.fromkeys(table.off or (() if table.on else _OFF), 0)
        self._words |= dict.fromkeys(table.on or _ON, table.level)
        self._unit_mm = parse_distance(f"1000{table.distance_unit or 'm'}") / 1000

    def sample(self, payload: bytes) -> Sample:
        """Read a payload of the input's main topic. Raises BadPayload or FieldMissing."""
        table = self._table
        document = _decode(payload, table.field)
        value = _value_at(document, table.field)
        distance_mm = None if table.distance_topic or not table.distance_field else self._distance(document)
        if table.is_numeric:
            number = _number(value)
            return Sample(self._level_at(number), number, distance_mm)
        return Sample(self._level_of(as_word(value)), None, distance_mm)

    def distance(self, payload: bytes) -> int | None:
        """Read a payload of `distance_topic`. Raises BadPayload."""
        return self._distance(_decode(payload, self._table.distance_field))

    def _distance(self, document: Any) -> int | None:
        """Radars say 0, nan or nothing when they have no target."""
        try:
            distance_mm = _number(_value_at(document, self._table.distance_field)) * self._unit_mm
        except (FieldMissing, BadPayload):
            return None
        return round(distance_mm) // STEP_MM * STEP_MM if 0 < distance_mm < FARTHEST_MM else None

    def _level_at(self, number: float) -> int:
        table = self._table
        for level, threshold in ((2, table.loud), (1, table.soft)):
            if threshold is not None and (number <= threshold if table.below else number >= threshold):
                return level
        return 0

    def _level_of(self, word: str) -> int:
        if (level := self._words.get(word)) is not None:
            return level
        if self._table.on and not self._table.off and word not in _NO_VALUE:
            return 0
        raise BadPayload(
            f"says {quoted(word)}, which is neither on nor off: set `on`, or `soft` for a number"
        )


def is_online(payload: bytes) -> bool:
    """ESPHome says `online`, Tasmota `Online` and Zigbee2MQTT `{"state":"online"}`. Raises BadPayload."""
    field = ("state",) if payload.lstrip().startswith(b"{") else None
    try:
        word = as_word(_value_at(_decode(payload, field), field))
    except FieldMissing:
        raise BadPayload("sends JSON with no `state`") from None
    if word not in ("online", "offline", *_ON, *_OFF):
        raise BadPayload(f"says {quoted(word)}, which is neither online nor offline")
    return word == "online" or word in _ON


def _decode(payload: bytes, field: Sequence[str] | None) -> Any:
    if len(payload) > LARGEST_PAYLOAD:
        raise BadPayload(f"sends payloads over the limit of {LARGEST_PAYLOAD // 1024} KiB")
    try:
        text = payload.decode().removeprefix("\ufeff").strip()
    except UnicodeDecodeError:
        raise BadPayload("sends something that is not UTF-8 text") from None
    if not field and not text.startswith(("{", '"')):
        return text
    try:
        return json.loads(text)  # It accepts NaN, which some devices send when they have no reading.
    except (ValueError, RecursionError):
        raise BadPayload(f"says {quoted(text)}, which is not JSON") from None


def _value_at(value: Any, field: Sequence[str] | None) -> Any:
    """The single value at a path. A key with no exact match may differ in letter case."""
    for key in field or ():
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict):
            raise BadPayload(f"says {quoted(value)} where JSON with {quoted(key)} should be: check `field`")
        found = key if key in value else next((name for name in value if name.lower() == key.lower()), key)
        if value.get(found) is None:
            raise FieldMissing(f"has no value for {quoted(key)}; {suggest(key, _names(value))}")
        value = value[found]
    if isinstance(value, dict | list):
        keys = _names(value) if isinstance(value, dict) else ["0"]
        raise BadPayload(f"sends JSON: `field` must lead to one value, such as {quoted(', '.join(keys))}")
    return value


def _names(table: dict[str, Any]) -> list[str]:
    """The keys that are short and printable enough to show in a message."""
    return [name for name in table if name.isprintable() and len(name) <= 64][:40]


def _number(value: object) -> float:
    try:
        if math.isfinite(number := float(str(value))):
            return number
    except ValueError:
        pass
    raise BadPayload(f"says {quoted(value)}, which is not a number")
