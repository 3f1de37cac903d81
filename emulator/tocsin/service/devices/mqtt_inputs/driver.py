"""The driver for a device that publishes on the broker.

It decides whether the device works, and which of its messages a player caused. The broker replays
retained messages, and ESPHome and Zigbee2MQTT repeat their last state when they connect. Neither may
make a check. So retained readings are dropped, and the input warms up whenever the device or the broker
returns. Each cause of a fault is kept apart, and the input is healthy only when none is left.
"""

import logging
from collections.abc import Callable
from functools import partial

from tocsin.schema.units import readable_duration
from tocsin.service.devices.mqtt_inputs.payloads import (
    BadPayload,
    FieldMissing,
    PayloadReader,
    Sample,
    is_online,
)
from tocsin.service.devices.ports import InputPort
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import DRAIN_MS, Freezes
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.venue.inputs.mqtt import MqttInput

log = logging.getLogger(__name__)

WARM_UP_MS = 3000
DISTANCE_WAIT_MS = 1200
"""ESPHome's radars publish their distance about once a second."""
PAYLOAD_FAULT_EVERY_MS = 30_000
SLOWEST_HEARTBEAT_MS = 330_000
"""An `online` that follows another this soon, with no `offline` between, is a heartbeat."""

Job = Callable[[], object]


class MqttDriver:
    def __init__(
        self, loop: Loop, connection: Connection, freezes: Freezes, table: MqttInput, port: InputPort
    ) -> None:
        self._connection, self._freezes, self._table, self._port = connection, freezes, table, port
        self._reader = PayloadReader(table)
        self._faults: dict[str, str] = {}
        """The reason for each fault, by cause: `broker`, `silence`, `payload` or an availability topic."""
        self._awaited_topics = set(table.availability)
        self._heartbeat_due: dict[str, int] = {}
        self._warming = self._awaits_distance = self._is_repeating = self._field_known = False
        self._level = 0
        self._distance_mm: int | None = None
        self._payload_error = ""
        self._next_payload_fault_ms = 0

        self._warm_up_timer = Timer(loop, self._end_warm_up)
        self._availability_timer = Timer(loop, self._fail_awaited_topics)
        self._hold_timer = Timer(loop, partial(self._set_level, 0))
        self._distance_timer = Timer(loop, self._report_level)
        self._silence_timer = Timer(loop, self._handle_silence)
        self._payload_fault_timer = Timer(loop, self._report_payload_fault)

        # Readings are limited separately, so that a flood of them cannot displace an `offline`.
        self._readings: RateLimiter[Job] = RateLimiter(loop, lambda _, job: job())
        self._notices: RateLimiter[Job] = RateLimiter(loop, lambda _, job: job())

    def start(self) -> None:
        connection, table = self._connection, self._table
        connection.subscribe(table.topic, self._read)
        if table.distance_topic:
            connection.subscribe(table.distance_topic, self._read_distance)
        for topic in table.availability:
            connection.subscribe(topic, self._read_availability)
        connection.on_up.append(self._handle_connect)
        connection.on_down.append(self._handle_disconnect)
        self._report_health()

    def close(self) -> None:
        """Its subscriptions end when the connection closes."""

    def _read(self, _topic: str, payload: bytes, retained: bool) -> None:
        if retained or not payload:  # An empty payload only clears what was retained.
            return
        try:
            self._readings.put(partial(self._handle_sample, self._reader.sample(payload)))
        except BadPayload as error:
            self._readings.put(partial(self._handle_bad_payload, f"{self._table.topic} {error}"))
        except FieldMissing as error:
            if not self._field_known:
                self._field_known = True
                log.warning("%s: a message on %s %s", self._port.name, self._table.topic, error)

    def _read_distance(self, topic: str, payload: bytes, retained: bool) -> None:
        if not retained:
            try:
                self._readings.put(partial(self._handle_distance, self._reader.distance(payload)))
            except BadPayload as error:
                self._readings.put(partial(self._handle_bad_payload, f"{topic} {error}"))

    def _read_availability(self, topic: str, payload: bytes, retained: bool) -> None:
        if payload:
            try:
                fault = None if is_online(payload) else f"{topic} says that it is offline"
            except BadPayload as error:
                fault = f"{topic} {error}"
            self._notices.put(partial(self._handle_availability, topic, fault, retained))

    def _handle_sample(self, sample: Sample) -> None:
        table = self._table
        self._field_known = True
        if table.silent_after:
            self._silence_timer.after(table.silent_after)
        self._payload_fault_timer.cancel()
        if self._faults:
            if self._faults.pop("silence", None):
                self._begin_warm_up()
            self._faults.pop("payload", None)
            self._report_health()
        if sample.measure is not None:
            self._port.meter(sample.measure)
        if not table.distance_topic:
            self._distance_mm = sample.distance_mm
        if table.hold and self._freezes.is_old(now_ms()):
            return  # This pulse came during a freeze. Holding it now would make it look new.
        if self._should_report(sample.level):
            self._set_level(sample.level)
            if table.hold:
                self._hold_timer.after(table.hold)

    def _should_report(self, level: int) -> bool:
        table = self._table
        if not level:
            self._is_repeating = False
            if self._warming and table.warm_up is None:
                self._end_warm_up()
            return not table.hold
        if self._faults or self._awaited_topics or self._warming:
            # Zigbee2MQTT repeats every field from its cache, so this value returns with each battery report.
            self._is_repeating = bool(table.field) and not (table.is_numeric or table.hold)
            return False
        return not self._is_repeating

    def _set_level(self, level: int) -> None:
        was, self._level = self._level, level
        if level and not was and self._table.distance_topic and self._distance_mm is None:
            # Wait for the distance, or a far target would be judged as a near one.
            self._awaits_distance = True
            self._distance_timer.after(DISTANCE_WAIT_MS)
        if not (self._awaits_distance and level):
            if self._awaits_distance:
                self._port.level(was)  # A pulse that ends during the wait still counts.
            self._report_level()

    def _handle_distance(self, distance_mm: int | None) -> None:
        if distance_mm is None:
            return
        self._distance_mm = distance_mm
        if self._level:
            self._report_level()
        else:
            self._distance_timer.after(DISTANCE_WAIT_MS)  # The distance may come just before its ON.

    def _report_level(self) -> None:
        self._awaits_distance = False
        if not self._level:
            self._distance_mm = None
        self._port.level(self._level, self._distance_mm)

    def _handle_bad_payload(self, reason: str) -> None:
        """This fault is reported at most every 30 s, or good and bad payloads in turn would fill the log."""
        self._clear_level()
        self._payload_error = reason
        if now_ms() >= self._next_payload_fault_ms:
            self._report_payload_fault()
        else:
            self._payload_fault_timer.at(self._next_payload_fault_ms)

    def _report_payload_fault(self) -> None:
        self._next_payload_fault_ms = now_ms() + PAYLOAD_FAULT_EVERY_MS
        self._fail("payload", self._payload_error)

    def _handle_availability(self, topic: str, fault: str | None, retained: bool) -> None:
        self._awaited_topics.discard(topic)
        is_heartbeat = now_ms() < self._heartbeat_due.pop(topic, 0)
        if fault:
            self._fail(topic, fault)
            return
        self._faults.pop(topic, None)
        if not retained:
            self._heartbeat_due[topic] = now_ms() + SLOWEST_HEARTBEAT_MS
            if not is_heartbeat:  # After a quick restart there is no `offline` before it.
                self._begin_warm_up()
        self._report_health()

    def _fail_awaited_topics(self) -> None:
        for topic in self._awaited_topics:
            self._fail(topic, f"nothing is heard on {topic}: check the topic, and that the device is on")

    def _handle_silence(self) -> None:
        if self._freezes.is_old(now_ms()):  # Its messages may still be waiting after a freeze.
            self._silence_timer.after(DRAIN_MS)
            return
        self._fail(
            "silence",
            f"no reading on {self._table.topic} for {readable_duration(self._table.silent_after or 0)}",
        )

    def _handle_connect(self) -> None:
        self._availability_timer.after(WARM_UP_MS)
        if self._table.silent_after:
            self._silence_timer.after(self._table.silent_after)
        if self._faults.pop("broker", None):
            self._begin_warm_up()
        self._report_health()

    def _handle_disconnect(self, _reason: str) -> None:
        for timer in (self._availability_timer, self._silence_timer, self._payload_fault_timer):
            timer.cancel()
        self._faults.clear()
        self._heartbeat_due.clear()
        self._awaited_topics = set(self._table.availability)
        self._fail("broker", "the broker is out of reach")

    def _begin_warm_up(self) -> None:
        self._clear_level()
        self._warming = True
        self._warm_up_timer.after(WARM_UP_MS if self._table.warm_up is None else self._table.warm_up)

    def _end_warm_up(self) -> None:
        self._warming = False
        self._report_health()

    def _fail(self, cause: str, reason: str) -> None:
        self._clear_level()
        self._faults.setdefault(cause, reason)
        self._report_health()

    def _clear_level(self) -> None:
        self._level = 0
        self._report_level()

    def _report_health(self) -> None:
        if self._faults:
            self._port.fault(next(iter(self._faults.values())))
        elif self._warming or self._awaited_topics:
            self._port.warming()
        else:
            self._port.ok()
