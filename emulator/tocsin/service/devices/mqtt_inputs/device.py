"""One device on the broker: whether it is there, and which of its messages are news.

The broker replays retained messages, and ESPHome and Zigbee2MQTT say their last state again as they
connect. Neither is something that a player did, so neither makes a check.
"""

import logging
from collections.abc import Callable
from functools import partial

from tocsin.schema.units import readable_duration
from tocsin.service.devices.mqtt_inputs.payloads import Absent, Garbled, Reader, Sample, is_online
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import DRAIN_MS, Freezes
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.venue.inputs.mqtt import MqttInput
from tocsin_bridge.port import Port

log = logging.getLogger(__name__)

WARM_UP_MS = 3000
DISTANCE_WAIT_MS = 1200
"""ESPHome's radars publish their distance about once a second."""
COMPLAIN_EVERY_MS = 30_000
SLOWEST_HEARTBEAT_MS = 330_000
"""An `online` that follows another this soon, with no `offline` between, is a heartbeat."""

Step = Callable[[], object]


class Device:
    """Payloads are read on the network thread, and everything else happens on the loop."""

    def __init__(
        self, name: str, table: MqttInput, port: Port, loop: Loop, connection: Connection, freezes: Freezes
    ) -> None:
        self._freezes = freezes
        self._name, self._table, self._port, self._reader = name, table, port, Reader(table)
        self._faults: dict[str, str] = {}
        """Why it is not to be trusted, by cause: `broker`, `silence`, `payload` or an availability topic."""
        self._unheard = set(table.availability)
        self._beat_due: dict[str, int] = {}
        self._warming = self._waiting = self._restated = self._field_known = False
        self._level = 0
        self._distance_mm: int | None = None
        self._grievance, self._complain_at = "", 0

        self._warmed = Timer(loop, self._end_warm_up)
        self._roll_call = Timer(loop, self._miss_unheard)
        self._held = Timer(loop, partial(self._set, 0))
        self._ranging = Timer(loop, self._report)
        self._silence = Timer(loop, self._fall_silent)
        self._complaint = Timer(loop, self._complain)

        # Two lanes, so that a flood of readings cannot push out word that the device has gone.
        self._readings: RateLimiter[Step] = RateLimiter(loop, _take)
        self._notices: RateLimiter[Step] = RateLimiter(loop, _take)
        connection.subscribe(table.topic, self._read)
        if table.distance_topic:
            connection.subscribe(table.distance_topic, self._read_distance)
        for topic in table.availability:
            connection.subscribe(topic, self._read_availability)
        connection.on_up.append(self._came_up)
        connection.on_down.append(self._went_down)
        self._show_health()

    def _read(self, _topic: str, payload: bytes, retained: bool) -> None:
        if retained or not payload:  # an empty one only clears what was retained
            return
        try:
            self._readings.put(partial(self._hear, self._reader.sample(payload)))
        except Garbled as error:
            self._readings.put(partial(self._mishear, f"{self._table.topic} {error}"))
        except Absent as error:
            if not self._field_known:
                self._field_known = True
                log.warning("%s: a message on %s %s", self._name, self._table.topic, error)

    def _read_distance(self, topic: str, payload: bytes, retained: bool) -> None:
        if not retained:
            try:
                self._readings.put(partial(self._hear_distance, self._reader.distance(payload)))
            except Garbled as error:
                self._readings.put(partial(self._mishear, f"{topic} {error}"))

    def _read_availability(self, topic: str, payload: bytes, retained: bool) -> None:
        if payload:
            try:
                fault = None if is_online(payload) else f"{topic} says that it is offline"
            except Garbled as error:
                fault = f"{topic} {error}"
            self._notices.put(partial(self._hear_availability, topic, fault, retained))

    def _hear(self, sample: Sample) -> None:
        table, self._field_known = self._table, True
        if table.silent_after:
            self._silence.after(table.silent_after)
        self._complaint.cancel()
        if self._faults:
            if self._faults.pop("silence", None):
                self._begin_warm_up()
            self._faults.pop("payload", None)
            self._show_health()
        if sample.measure is not None:
            self._port.meter(sample.measure)
        if not table.distance_topic:
            self._distance_mm = sample.distance_mm
        if table.hold and self._freezes.is_old(now_ms()):
            return  # held from now, an old pulse would pass for a present level
        if self._is_news(sample.level):
            self._set(sample.level)
            if table.hold:
                self._held.after(table.hold)

    def _is_news(self, level: int) -> bool:
        table = self._table
        if not level:
            self._restated = False
            if self._warming and table.warm_up is None:
                self._end_warm_up()
            return not table.hold
        if self._faults or self._unheard or self._warming:
            # Zigbee2MQTT repeats every field from its cache, so this one returns with each battery report.
            self._restated = bool(table.field) and not (table.is_numeric or table.hold)
            return False
        return not self._restated

    def _set(self, level: int) -> None:
        was, self._level = self._level, level
        if level and not was and self._table.distance_topic and self._distance_mm is None:
            # Judged before its distance arrives, a far target would be taken for a near one.
            self._waiting = True
            self._ranging.after(DISTANCE_WAIT_MS)
        if not (self._waiting and level):
            if self._waiting:
                self._port.level(was)  # a pulse that ends during the wait still counts
            self._report()

    def _hear_distance(self, distance_mm: int | None) -> None:
        if distance_mm is None:
            return
        self._distance_mm = distance_mm
        if self._level:
            self._report()
        else:
            self._ranging.after(DISTANCE_WAIT_MS)  # it may be just ahead of its ON

    def _report(self) -> None:
        self._waiting = False
        if not self._level:
            self._distance_mm = None
        self._port.level(self._level, self._distance_mm)

    def _mishear(self, reason: str) -> None:
        """A device that mixes sense and nonsense must not fill the log with faults and recoveries."""
        self._forget()
        self._grievance = reason
        if now_ms() >= self._complain_at:
            self._complain()
        else:
            self._complaint.at(self._complain_at)

    def _complain(self) -> None:
        self._complain_at = now_ms() + COMPLAIN_EVERY_MS
        self._fail("payload", self._grievance)

    def _hear_availability(self, topic: str, fault: str | None, retained: bool) -> None:
        self._unheard.discard(topic)
        is_heartbeat = now_ms() < self._beat_due.pop(topic, 0)
        if fault:
            self._fail(topic, fault)
            return
        self._faults.pop(topic, None)
        if not retained:
            self._beat_due[topic] = now_ms() + SLOWEST_HEARTBEAT_MS
            if not is_heartbeat:  # even with no `offline` before it: a quick restart leaves no will
                self._begin_warm_up()
        self._show_health()

    def _miss_unheard(self) -> None:
        for topic in self._unheard:
            self._fail(topic, f"nothing is heard on {topic}: check the topic, and that the device is on")

    def _fall_silent(self) -> None:
        if self._freezes.is_old(now_ms()):  # its messages may be in the backlog
            self._silence.after(DRAIN_MS)
            return
        self._fail(
            "silence",
            f"no reading on {self._table.topic} for {readable_duration(self._table.silent_after or 0)}",
        )

    def _came_up(self) -> None:
        self._roll_call.after(WARM_UP_MS)
        if self._table.silent_after:
            self._silence.after(self._table.silent_after)
        if self._faults.pop("broker", None):
            self._begin_warm_up()
        self._show_health()

    def _went_down(self, _reason: str) -> None:
        for timer in (self._roll_call, self._silence, self._complaint):
            timer.cancel()
        self._faults.clear()
        self._beat_due.clear()
        self._unheard = set(self._table.availability)
        self._fail("broker", "the broker is out of reach")

    def _begin_warm_up(self) -> None:
        self._forget()
        self._warming = True
        self._warmed.after(WARM_UP_MS if self._table.warm_up is None else self._table.warm_up)

    def _end_warm_up(self) -> None:
        self._warming = False
        self._show_health()

    def _fail(self, cause: str, reason: str) -> None:
        self._forget()
        self._faults.setdefault(cause, reason)
        self._show_health()

    def _forget(self) -> None:
        self._level = 0
        self._report()

    def _show_health(self) -> None:
        if self._faults:
            self._port.fault(next(iter(self._faults.values())))
        elif self._warming or self._unheard:
            self._port.warming()
        else:
            self._port.ok()


def _take(_stamp: int, step: Step) -> None:
    step()
