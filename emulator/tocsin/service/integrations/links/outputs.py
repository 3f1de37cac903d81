"""Links that are outputs: the engine says whether each is on, and this module sends that value.

A cue is sent soon or never. An output is different: only its latest value matters, and that value
must arrive. So it is never dropped, and is sent again until the device or the broker has taken it.
"""

from abc import ABC, abstractmethod
from functools import partial

from tocsin.service.integrations.links.cues import Dispatcher
from tocsin.service.integrations.links.transports import LinkMessage, LinkTransport, UrlTransport
from tocsin.service.integrations.links.workers import ValueWorker
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.outbox import MOST_IN_FLIGHT
from tocsin.service.mqtt.session import Session
from tocsin.service.runtime.loop import Timer

_FULL_WINDOW_RETRY_MS = 100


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


class ValueOutput(ABC):
    """A link that has an `otherwise`."""

    def __init__(self, name: str, transport: LinkTransport, dispatcher: Dispatcher) -> None:
        self._name, self._transport, self._dispatcher = name, transport, dispatcher
        self._referee = transport.referee
        self._on = False

    def switch(self, on: bool) -> None:
        self._on = on
        link, state = self._transport.link, self._referee.engine.state
        write = partial(self._write, on=on, at_once=state.released or state.mode != "running")
        self._dispatcher.format(self._transport, link.payload if on else link.otherwise, write)

    def settle(self) -> None:  # noqa: B027
        pass

    def restate(self) -> None:
        self.switch(self._referee.engine.outputs.records[self._name].on)

    def close(self) -> None:
        if self._on:
            self.switch(False)

    @abstractmethod
    def _write(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        """Bring the device to this value. `at_once` skips any earlier one that still waits."""


class RetainedOutput(ValueOutput):
    """The outbox keeps a retained topic at its value through every outage."""

    def _write(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        self._referee.outbox.retain(*message)
        self._referee.outbox.flush()


class MqttOutput(ValueOutput):
    """On each new connection it repeats off. It repeats on only if the broker may have missed it."""

    def __init__(self, name: str, transport: LinkTransport, dispatcher: Dispatcher, mqtt: Connection) -> None:
        super().__init__(name, transport, dispatcher)
        self._connection = mqtt
        self._latest: LinkMessage | None = None
        self._sent_in: Session | None = None
        self._retry = Timer(self._referee.loop, self._publish)
        mqtt.on_up.append(self._on_connected)

    def _write(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        self._latest = message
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


class UrlOutput(ValueOutput):
    """Hands each value to the link's worker, which sends it by HTTP or OSC."""

    def __init__(self, name: str, transport: UrlTransport, dispatcher: Dispatcher) -> None:
        super().__init__(name, transport, dispatcher)
        self._job_for = transport.job_for
        self.worker = ValueWorker(self._referee, transport.source)

    def _write(self, message: LinkMessage, *, on: bool, at_once: bool) -> None:
        self.worker.put(self._job_for(message), at_once=at_once)
