"""The referee's side of a node. It decides whether to trust the inputs, and sends the outputs' values.

A node is trusted from a fresh beat on, for as long as its reports come fresh and unbroken. At any
other time its inputs are faults, so a reading that is lost or late never looks like a quiet room.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import msgspec

from tocsin.engine.messages import Health
from tocsin.service.devices.nodes import protocol
from tocsin.service.devices.nodes.protocol import (
    Channel,
    Fingerprint,
    Goodbye,
    Heartbeat,
    InputChange,
    NodeOrder,
    Peer,
    Report,
)
from tocsin.service.devices.ports import InputPort
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.service.runtime.referee import Referee

log = logging.getLogger(__name__)

MOST_REPORTS_WAITING = 500
_SAME_NAME = "two boards run under this name: stop one, or give it its own"
_OTHER_FILE = "its venue file differs from the referee's: copy the file over, and restart the node"
_SILENT = "it is silent: check its power and network, and that `tocsin node` runs on it"


def join_nodes(
    referee: Referee, connection: Connection, ports: Mapping[str, InputPort], *, awaited: bool
) -> dict[str, Callable[[float], None]]:
    """Return a setter for each output on a node. A node that never connects is a fault only if `awaited`."""
    setters: dict[str, Callable[[float], None]] = {}
    for name, fingerprint in protocol.fingerprints(referee.venue).items():
        node = RemoteNode(name, fingerprint, referee, connection, ports)
        if awaited:
            node.expect()
        setters |= {output: partial(node.set, output) for output in node.values}
    return setters


class RemoteNode:
    def __init__(
        self,
        name: str,
        fingerprint: Fingerprint,
        referee: Referee,
        connection: Connection,
        ports: Mapping[str, InputPort],
    ) -> None:
        venue = referee.venue
        self._name, self._fingerprint, self._referee = name, fingerprint, referee
        self._ports = {key: ports[key] for key, table in venue.inputs.items() if table.node == name}
        self.values = {key: 0.0 for key, table in venue.outputs.items() if table.node == name}
        self._channel = Channel()
        self._trusted: Peer | None = None
        self._faults: dict[str, str] = {}
        self._expected = False
        self._warned: set[str] = set()
        self._orders = protocol.topic(venue, name, "order")
        self._silence = Timer(referee.loop, lambda: self._distrust(_SILENT))
        self._reports: RateLimiter[Report | Goodbye | None] = RateLimiter(
            referee.loop, self._receive, hold=MOST_REPORTS_WAITING
        )
        connection.subscribe(protocol.topic(venue, name, "report"), self._read)
        connection.on_up.append(self._came_up)
        connection.on_down.append(self._went_down)

    def expect(self) -> None:
        self._expected = True
        for port in self._ports.values():
            port.warming()

    def set(self, output: str, value: float) -> None:
        self.values[output] = value
        if self._trusted:
            self._order(self._trusted)

    def _read(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload and not retained:
            self._reports.put(protocol.read(Report, payload) or protocol.read(Goodbye, payload))

    def _receive(self, stamp_ms: int, message: Report | Goodbye | None) -> None:
        match message:
            case Report():
                if peer := self._channel.receive(stamp_ms, message.envelope):
                    self._take(peer, message)
            case Goodbye():
                if (peer := self._channel.peers.get(message.gone)) and peer.is_live:
                    peer.good_until = 0
                    if not self._channel.live():
                        self._distrust("it has stopped, or lost the broker")
            case None:
                self._warn_once(protocol.UNREADABLE)

    def _take(self, peer: Peer, report: Report) -> None:
        if peer is self._trusted and not (peer.fresh and peer.unbroken):
            self._distrust("its reports come late, or not all of them: check the network")
        if peer.fresh:
            self._silence.at(peer.good_until)
        if peer is self._trusted:
            self._apply(report.changes)
        if report.beat:
            self._answer(peer, report.beat)
        if peer is self._trusted:
            self._display(report)

    def _display(self, report: Report) -> None:
        for name, port in self._ports.items():
            if meter := report.meters.get(name):
                port.measure, port.positions_mm = meter
            if display := report.displays.get(name):
                port.note(display.note)
                if display.loudness is not None:
                    port.loudness(display.loudness)

    def _answer(self, peer: Peer, beat: Heartbeat) -> None:
        refusal = None
        if peer.fresh:
            if len(self._channel.live()) > 1:
                self._distrust(refusal := _SAME_NAME)  # nothing tells which is the right one
            elif beat.venue.share != self._fingerprint.share:
                self._distrust(refusal := _OTHER_FILE)
            else:
                if peer is not self._trusted:
                    self._trust(peer, beat)
                self._show_faults(beat.troubles)
        self._order(peer, refusal)

    def _trust(self, peer: Peer, beat: Heartbeat) -> None:
        self._trusted, self._expected = peer, True
        self._referee.report_fault(f"nodes.{self._name}", None)
        unhealthy = {change.input for change in beat.inputs if change.health}
        for name, port in self._ports.items():
            port.level(0)
            if name not in unhealthy:
                port.ok()
        self._apply(beat.inputs)
        if beat.venue != self._fingerprint:
            self._warn_once("its venue file differs from the referee's, though in nothing that it uses")

    def _apply(self, changes: Iterable[InputChange]) -> None:
        for change in changes:
            if port := self._ports.get(change.input):
                match change:
                    case InputChange(level=int(level)):
                        port.level(level, change.distance_mm)
                    case InputChange(tag=str(tag)):
                        port.badge(tag)
                    case InputChange(health=Health.OK):
                        port.ok()
                    case InputChange(health=Health.WARMING):
                        port.warming()
                    case InputChange(health=Health.FAULT):
                        port.fault(f"on node {self._name}, {change.reason}")

    def _show_faults(self, troubles: dict[str, str]) -> None:
        if troubles != self._faults:
            for source in self._faults | troubles:
                is_output = source.removeprefix("outputs.") in self.values and source.startswith("outputs.")
                self._referee.report_fault(
                    source if is_output else f"nodes.{self._name}.{source}", troubles.get(source)
                )
            self._faults = troubles

    def _came_up(self) -> None:
        self._order(None)  # The node answers this at once, before its next beat is due.
        if self._expected:
            self._silence.after(protocol.SILENT_MS)

    def _went_down(self, _reason: str) -> None:
        self._silence.cancel()
        if self._expected:
            self._distrust("the broker is out of reach")

    def _distrust(self, reason: str) -> None:
        self._trusted = None
        self._referee.report_fault(f"nodes.{self._name}", reason)
        for port in self._ports.values():
            port.fault(f"node {self._name}: {reason}")

    def _order(self, peer: Peer | None, refusal: str | None = None) -> None:
        values = self.values if peer and peer is self._trusted else None
        order = NodeOrder(self._channel.envelope(peer), values, refusal)
        self._referee.outbox.send(self._orders, msgspec.json.encode(order))

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("node %s: %s", self._name, warning)
