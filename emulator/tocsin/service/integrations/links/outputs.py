"""Links that are outputs: the engine says whether each is on, and this module sends that value.

A cue is sent soon or never. An output is different: only its latest value matters, and that value
must arrive. So a writer never drops it, and tries again until the device or the broker has taken it.
"""

from typing import Protocol

from tocsin.service.integrations.links.cues import Dispatcher
from tocsin.service.integrations.links.transports import LinkMessage, LinkTransport, UrlTransport
from tocsin.service.integrations.links.workers import ValueWorker
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.outbox import MOST_IN_FLIGHT
from tocsin.service.mqtt.session import Session
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee

_FULL_WINDOW_RETRY_MS = 100


class ValueWriter(Protocol):
    def set(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        """Bring the device to this value. `at_once` skips any earlier one that still waits."""


class ValueOutput:
    """A link that has an `otherwise`."""

    def __init__(
        self, name: str, transport: LinkTransport, writer: ValueWriter, dispatcher: Dispatcher
    ) -> None:
        self._name, self._transport, self._writer, self._dispatcher = name, transport, writer, dispatcher
        self._on = False

    def switch(self, on: bool) -> None:
        transport, state = self._transport, self._transport.referee.engine.state
        self._on = on
        at_once = state.released or state.mode != "running"
        payload = transport.link.payload if on else transport.link.otherwise
        self._dispatcher.format(
            transport, payload, lambda message: self._writer.set(message, on=on, at_once=at_once)
        )

    def settle(self) -> None:
        pass

    def restate(self) -> None:
        self.switch(self._transport.referee.engine.outputs.records[self._name].on)

    def close(self) -> None:
        if self._on:
            self.switch(False)


class CueOutput:
    """A link with `active` and no `otherwise`. It sends a cue each time that its input trips."""

    def __init__(self, transport: LinkTransport, dispatcher: Dispatcher) -> None:
        self._transport, self._dispatcher = transport, dispatcher

    def switch(self, on: bool) -> None:
        if on:
            self._dispatcher.send_cue(self._transport, self._transport.link.payload)

    def settle(self) -> None:
        pass

    def restate(self) -> None:
        pass


class RetainedWriter:
    """The outbox keeps a retained topic at its value through every outage."""

    def __init__(self, referee: Referee) -> None:
        self._outbox = referee.outbox

    def set(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        self._outbox.retain(*message)
        self._outbox.flush()


class MqttWriter:
    """On each new connection it repeats off. It repeats on only if the broker may have missed it."""

    def __init__(self, referee: Referee, connection: Connection) -> None:
        self._connection = connection
        self._latest: LinkMessage | None = None
        self._on = False
        self._sent_in: Session | None = None
        self._retry = Timer(referee.loop, self._publish)
        connection.on_up.append(self._on_connected)

    def set(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        self._latest, self._on = message, on
        self._sent_in = None
        self._publish()

    def _on_connected(self) -> None:
        if not self._on or self._sent_in is None or self in self._sent_in.unacknowledged():
            self._publish()

    def _publish(self) -> None:
        self._retry.cancel()
        if self._latest is None or (session := self._connection.session) is None:
            return
        if session.in_flight >= MOST_IN_FLIGHT:
            self._retry.after(_FULL_WINDOW_RETRY_MS)
        else:
            session.publish(*self._latest, token=self)
            self._sent_in = session


class UrlWriter:
    """Hands each value to the link's worker, which sends it by HTTP or OSC."""

    def __init__(self, transport: UrlTransport, worker: ValueWorker) -> None:
        self._transport, self._worker = transport, worker

    def set(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        self._worker.put(self._transport.job_for(message), at_once=at_once)
