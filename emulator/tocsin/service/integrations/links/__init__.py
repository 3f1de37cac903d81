"""`[links]` at work. Nothing here waits on the loop, and nothing runs before a verdict is published."""

from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from tocsin.service.errors import CannotRun
from tocsin.service.integrations.links.endpoints import connect
from tocsin.service.integrations.links.incoming import Inbox
from tocsin.service.integrations.links.outgoing import Switchboard, Tray
from tocsin.service.integrations.links.outputs import (
    Carrier,
    LinkCue,
    LinkOutput,
    MqttCarrier,
    RetainedCarrier,
    UrlCarrier,
)
from tocsin.service.integrations.links.presence import Beacon
from tocsin.service.integrations.links.queues import Courier, Post
from tocsin.service.integrations.links.secret import url_secret
from tocsin.service.integrations.links.transports import HttpSender, MqttSender, OscSender, Sender, UrlSender
from tocsin.service.runtime.clock import now_ms
from tocsin.venue.links.addresses import Url
from tocsin.venue.links.link_types import Incoming, Outgoing, Presence, incoming

if TYPE_CHECKING:
    from tocsin.service.parts import Daemon

FAREWELL_MS = 1000
"""How long a stop waits for the last requests of all links together."""


def attach(daemon: "Daemon", parts: ExitStack) -> None:
    _check_web(daemon)
    referee, venue = daemon.referee, daemon.referee.venue
    sending = _Sending(daemon)
    parts.callback(sending.close)
    for name, link in venue.links.items():
        source, basic_links = f"links.{name}", list(link.basic_links(venue))
        for output, follower in link.outputs(name, venue).items():
            sending.add_output(output, source, follower)
        Inbox(
            referee, daemon.connection, source, [wire for wire in basic_links if isinstance(wire, Incoming)]
        )
        for wire in basic_links:
            if isinstance(wire, Outgoing) and not wire.follows:
                sending.add_cue(source, wire)
            elif isinstance(wire, Presence):
                parts.callback(Beacon(daemon, wire).close)


class _Sending:
    """Every outgoing wire, joined to whatever carries its messages."""

    def __init__(self, daemon: "Daemon") -> None:
        self._daemon, self._referee = daemon, daemon.referee
        self._tray, self._post = Tray(daemon.referee), Post(daemon.referee, daemon.connection)
        self._switchboard = Switchboard(daemon.referee, daemon.connection, self._tray)
        self._outputs: list[LinkOutput] = []
        self._carriers: list[UrlCarrier] = []
        self._couriers: dict[str, Courier] = {}

    def add_cue(self, source: str, wire: Outgoing) -> None:
        self._switchboard.add(self._sender(source, wire))

    def add_output(self, name: str, source: str, wire: Outgoing) -> None:
        sender = self._sender(source, wire)
        if wire.otherwise is None:
            self._daemon.outputs.add(name, LinkCue(sender, self._tray))
            return
        self._outputs.append(output := LinkOutput(name, sender, self._carrier(sender), self._tray))
        self._daemon.outputs.add(name, output)

    def close(self) -> None:
        for output in self._outputs:
            output.close()
        self._tray.empty()
        by_ms = now_ms() + FAREWELL_MS
        workers: list[UrlCarrier | Courier] = [*self._carriers, *self._couriers.values()]
        for worker in workers:
            worker.close(by_ms)

    def _sender(self, source: str, wire: Outgoing) -> Sender:
        if wire.url is None:
            return MqttSender(self._referee, source, wire, str(wire.topic), self._post)
        kind = OscSender if wire.url.scheme == "osc" else HttpSender
        return kind(
            self._referee, source, wire, wire.url, partial(self._courier, source, wire.url, wire.timeout)
        )

    def _courier(self, source: str, url: Url, timeout_ms: int) -> Courier:
        """A link's wires share one, so that a refund never overtakes its penalty."""
        if source not in self._couriers:
            probe = None if url.scheme == "osc" else lambda: connect(url, timeout_ms).close()
            self._couriers[source] = Courier(self._referee, source, probe)
        return self._couriers[source]

    def _carrier(self, sender: Sender) -> Carrier:
        if isinstance(sender, UrlSender):
            self._carriers.append(carrier := UrlCarrier(sender))
            return carrier
        if sender.wire.retain:
            return RetainedCarrier(self._referee)
        return MqttCarrier(self._referee, self._daemon.connection)


def _check_web(daemon: "Daemon") -> None:
    """The console serves these paths, but starts too late to stop a daemon that cannot."""
    venue = daemon.referee.venue
    if (paths := venue.http.paths(venue)) and not daemon.options.console:
        raise CannotRun(
            f"this venue serves {', '.join(paths)} on the console's port: run it without --no-console."
        )
    if any(wire.path for _, wire in incoming(venue)):
        url_secret(venue.http)
