"""A node itself: it reports its inputs, and drives its outputs for as long as a referee keeps saying so."""

import gc
import logging
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial

import msgspec
from msgspec.structs import asdict

from tocsin.engine.messages import Health, HealthReport, Reading
from tocsin.service.daemon import show_dead_workers, stop_on_signals
from tocsin.service.devices.input_gate import InputGate, Notice
from tocsin.service.devices.local import Devices
from tocsin.service.devices.nodes import protocol
from tocsin.service.devices.nodes.protocol import (
    Channel,
    Display,
    Goodbye,
    Heartbeat,
    InputChange,
    Meter,
    NodeOrder,
    Peer,
    Report,
)
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Will
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import Freezes
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.service.runtime.systemd import report_to_systemd
from tocsin.venue import Venue
from tocsin.venue.broker import Broker
from tocsin_bridge.outputs import Output

log = logging.getLogger(__name__)

REPORT_EVERY_MS = 3
"""Changes that come closer than this share a report, so a busy node stays within the rate limit."""
METERS_EVERY_MS = 200
QUICKEST_BEAT_MS = 50
MOST_CHANGES = 1000
MOST_IN_FLIGHT = 1000
_NO_METER: Meter = (None, ())
_NO_REFEREE = "no referee answers: check that it runs on this broker, and that its venue file has this node"


@contextmanager
def build_daemon(venue: Venue, name: str, broker: Broker, *, mock: bool) -> Iterator[Loop]:
    """A node whose loop is ready to run. Raises CannotRun."""
    loop = Loop()
    stop_on_signals(loop)
    node = Node(loop, Login.of(venue.mqtt, broker), venue, name)
    show_dead_workers(node.report_fault)
    with (
        closing(node.connection),
        closing(Devices(venue, node.ports, node.report_fault, mock=mock, node=name)) as devices,
    ):
        devices.start()
        node.start(devices.outputs)
        report_to_systemd(loop)
        gc.freeze()
        yield loop


class Node:
    """Only its ports and `report_fault` are for other threads."""

    def __init__(self, loop: Loop, login: Login, venue: Venue, name: str) -> None:
        self._loop, self._fingerprint = loop, protocol.fingerprints(venue)[name]
        self._channel, self._reports = Channel(), protocol.topic(venue, name, "report")
        self._referee: Peer | None = None
        self._status = ""
        self._freezes = Freezes(loop)
        self.ports = {
            key: InputGate(loop, self._freezes, key, table, self._queue_change).port
            for key, table in venue.inputs.items()
            if table.node == name
        }
        for key, port in self.ports.items():
            port.on_display = partial(loop.call, partial(self._report, displayed=[key]))
        # Beats use these copies, because a port may already hold a change that has not been reported.
        self._readings: dict[str, InputChange] = {}
        self._conditions: dict[str, InputChange] = {}
        self._faults: dict[str, str] = {}
        self._meters: dict[str, Meter] = {}
        self._changes: list[InputChange] = []
        self._oldest_ms = self._reported_ms = self._beat_ms = 0
        self._outputs: Mapping[str, Output] = {}
        self._values: dict[str, float] = {}

        self._next_report = Timer(loop, self._report)
        self._next_beat = Timer(loop, self._beat)
        self._next_meters = Timer(loop, self._report_meters)
        self._lease = Timer(loop, lambda: self._turn_outputs_off(_NO_REFEREE))
        self._orders: RateLimiter[NodeOrder | None] = RateLimiter(loop, self._obey)
        self._stops: RateLimiter[str] = RateLimiter(loop, lambda _, reason: self._turn_outputs_off(reason))
        self._warned = False

        goodbye = msgspec.json.encode(Goodbye(self._channel.name)).decode()
        self.connection = Connection(loop, login, Will(self._reports, goodbye))
        self.connection.subscribe(protocol.topic(venue, name, "order"), self._read_order)
        self.connection.subscribe(f"tocsin/{venue.name}/status", self._read_status)
        self.connection.drain_after(self._freezes)
        self.connection.on_up.append(self._came_up)
        self.connection.on_down.append(self._turn_outputs_off)

    def start(self, outputs: Mapping[str, Output]) -> None:
        self._outputs = outputs
        self.connection.start()

    def report_fault(self, source: str, reason: str | None) -> None:
        self._loop.call(self._record_fault, source, reason)

    def _record_fault(self, source: str, reason: str | None) -> None:
        if self._faults.get(source) != reason:
            log.warning("%s: %s", source, reason or "it works again")
            self._faults.pop(source, None)
            if reason:
                self._faults[source] = reason
            self._beat_soon()

    def _queue_change(self, stamp_ms: int, notice: Notice) -> None:
        change = InputChange(**asdict(notice))
        if isinstance(notice, Reading):
            self._readings[change.input] = change
        elif isinstance(notice, HealthReport):
            self._conditions[change.input] = change
            log.info("%s: %s", change.input, change.reason or change.health)
        if not self._changes:
            self._oldest_ms = stamp_ms
        self._changes.append(change)
        if len(self._changes) == MOST_CHANGES or now_ms() - self._reported_ms >= REPORT_EVERY_MS:
            self._report()
        else:
            self._next_report.within(REPORT_EVERY_MS)

    def _came_up(self) -> None:
        self._lease.after(protocol.SILENT_MS)
        self._beat()

    def _beat_soon(self) -> None:
        self._next_beat.at(self._beat_ms + QUICKEST_BEAT_MS)

    def _beat(self) -> None:
        self._freezes.check()
        unhealthy = [
            condition for condition in self._conditions.values() if condition.health is not Health.OK
        ]
        active = [reading for reading in self._readings.values() if reading.level]
        displayed = [name for name, port in self.ports.items() if port.percent is not None or port.remark]
        beat = Heartbeat(self._fingerprint, (*unhealthy, *active), self._faults)
        self._report(beat, self._read_meters(), displayed)
        self._beat_ms = now_ms()
        self._next_beat.after(protocol.BEAT_MS)

    def _report_meters(self) -> None:
        was = self._meters
        if (meters := self._read_meters()) and self._meters != was:
            self._report(meters=meters)

    def _read_meters(self) -> dict[str, Meter]:
        """Return the meters that show a value or have just lost it. If any moved, read them again soon."""
        was, self._meters = self._meters, {}
        for name, port in self.ports.items():
            measure = port.measure
            meter = (measure if measure is None or math.isfinite(measure) else None, tuple(port.positions_mm))
            if meter != _NO_METER:
                self._meters[name] = meter
        if self._meters != was:
            self._next_meters.after(METERS_EVERY_MS)
        return dict.fromkeys(was, _NO_METER) | self._meters

    def _report(
        self,
        beat: Heartbeat | None = None,
        meters: dict[str, Meter] | None = None,
        displayed: Iterable[str] = (),
    ) -> None:
        """A report that cannot be sent now is dropped. The referee notices the gap in the numbers."""
        changes, self._changes, self._reported_ms = tuple(self._changes), [], now_ms()
        self._next_report.cancel()
        displays = {name: Display(self.ports[name].percent, self.ports[name].remark) for name in displayed}
        report = Report(self._channel.envelope(self._referee), changes, meters or {}, beat, displays)
        stale = changes and self._reported_ms - self._oldest_ms > protocol.STALE_MS
        session = self.connection.session
        if session and session.in_flight < MOST_IN_FLIGHT and not stale:
            session.publish(self._reports, msgspec.json.encode(report))

    def _read_order(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload and not retained:
            self._orders.put(protocol.read(NodeOrder, payload))

    def _read_status(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload == b"offline" and not retained:
            self._stops.put("the referee has stopped")

    def _obey(self, stamp_ms: int, order: NodeOrder | None) -> None:
        if order is None:
            if not self._warned:
                self._warned = True
                log.warning(protocol.UNREADABLE)
            return
        peer, known = self._channel.receive(stamp_ms, order.envelope), self._referee
        if peer is None or (known and peer is not known and known.is_live):  # one referee at a time
            return
        self._referee = peer
        if peer is not known or order.envelope.to is None:
            self._beat_soon()
        if peer.fresh and not self._freezes.is_old(stamp_ms):  # our clock stands still in a suspension
            self._lease.at(peer.good_until)
            self._drive(order.outputs or {})
            if order.refusal:
                self._log_status(f"the referee refuses this node: {order.refusal}")
            elif order.outputs is not None:
                self._log_status("the referee answers")

    def _turn_outputs_off(self, reason: str) -> None:
        self._lease.cancel()
        if self._referee:
            self._referee.good_until = 0
        self._drive({})
        self._log_status(reason)

    def _drive(self, values: dict[str, float]) -> None:
        for name, output in self._outputs.items():
            if (value := values.get(name, 0)) != self._values.get(name, 0):
                output.set(value)
        self._values = values

    def _log_status(self, status: str) -> None:
        if status != self._status:
            self._status = status
            log.info("%s", status)
