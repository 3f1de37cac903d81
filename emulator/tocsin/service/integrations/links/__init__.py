"""Running the venue's `[links]`. They never block the loop, and act only after a verdict is published.

A link's table expands to basic links: incoming, outgoing or presence. An outgoing one sends either cues
(`cues`) or an output's value (`outputs`). Its transport formats each message (`transports`), and hands
it to the MQTT queue or to a thread (`workers`) that calls the endpoint (`endpoints`).
"""

from contextlib import ExitStack

from tocsin.service.errors import CannotRun
from tocsin.service.integrations.links import outputs, transports
from tocsin.service.integrations.links.cues import Dispatcher, EventCues, Heartbeat
from tocsin.service.integrations.links.endpoints import connect
from tocsin.service.integrations.links.incoming import Subscriptions, url_secret
from tocsin.service.integrations.links.presence import PresenceConnection
from tocsin.service.integrations.links.workers import CueWorker, Worker
from tocsin.service.parts import Daemon
from tocsin.service.runtime.clock import now_ms
from tocsin.venue.links.addresses import Url
from tocsin.venue.links.link_types import Incoming, Outgoing, Presence, incoming

CLOSE_TIMEOUT_MS = 1000
"""How long a stop waits for the last requests of all links together."""


def attach(daemon: Daemon, parts: ExitStack) -> None:
    _validate_http(daemon)
    referee, venue = daemon.referee, daemon.referee.venue
    outgoing = _OutgoingLinks(daemon)
    parts.callback(outgoing.close)
    for name, table in venue.links.items():
        source = f"links.{name}"
        basic_links = list(table.basic_links(venue))
        for output, output_link in table.outputs(name, venue).items():
            outgoing.add_output(output, source, output_link)
        incoming_links = [link for link in basic_links if isinstance(link, Incoming)]
        Subscriptions(referee, daemon.connection, source, incoming_links)
        for link in basic_links:
            if isinstance(link, Outgoing) and not link.follows:
                outgoing.add_cue(source, link)
            elif isinstance(link, Presence):
                parts.callback(PresenceConnection(daemon, link).connection.close)


class _OutgoingLinks:
    """Builds each outgoing link from its parts, and closes them all at a stop."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._referee = daemon, daemon.referee
        self._dispatcher = Dispatcher(daemon.referee)
        self._mqtt_queue = transports.MqttQueue(daemon.referee, daemon.connection)
        self._event_cues = EventCues(daemon.referee, self._dispatcher)
        self._outputs: list[outputs.ValueOutput] = []
        self._workers: list[Worker] = []
        self._cue_workers: dict[str, CueWorker] = {}

    def add_cue(self, source: str, link: Outgoing) -> None:
        transport = self._transport(source, link)
        self._event_cues.add(transport)
        if link.every:
            Heartbeat(transport, link.every, self._daemon.connection, self._dispatcher)

    def add_output(self, name: str, source: str, link: Outgoing) -> None:
        transport = self._transport(source, link)
        if link.otherwise is None:
            self._daemon.outputs.add(name, outputs.CueOutput(transport, self._dispatcher))
            return
        output = self._value_output(name, transport)
        self._outputs.append(output)
        self._daemon.outputs.add(name, output)

    def close(self) -> None:
        for output in self._outputs:
            output.close()
        self._dispatcher.flush()
        deadline_ms = now_ms() + CLOSE_TIMEOUT_MS
        for worker in self._workers:
            worker.close(deadline_ms)

    def _transport(self, source: str, link: Outgoing) -> transports.LinkTransport:
        if link.url is None:
            return transports.MqttTransport(self._referee, source, link, str(link.topic), self._mqtt_queue)
        kind = transports.OscTransport if link.url.scheme == "osc" else transports.HttpTransport
        return kind(self._referee, source, link, link.url, self._cue_worker(source, link.url, link.timeout))

    def _cue_worker(self, source: str, url: Url, timeout_ms: int) -> CueWorker:
        """All the cues of one table share a worker, so that a refund never overtakes its penalty."""
        if source not in self._cue_workers:
            probe = None if url.scheme == "osc" else lambda: connect(url, timeout_ms).close()
            self._cue_workers[source] = CueWorker(self._referee, source, probe)
            self._workers.append(self._cue_workers[source])
        return self._cue_workers[source]

    def _value_output(self, name: str, transport: transports.LinkTransport) -> outputs.ValueOutput:
        if isinstance(transport, transports.UrlTransport):
            output = outputs.UrlOutput(name, transport, self._dispatcher)
            self._workers.append(output.worker)
            return output
        if transport.link.retain:
            return outputs.RetainedOutput(name, transport, self._dispatcher)
        return outputs.MqttOutput(name, transport, self._dispatcher, self._daemon.connection)


def _validate_http(daemon: Daemon) -> None:
    """The console serves these paths, but it starts too late to refuse a bad set-up, so that is done here."""
    venue = daemon.referee.venue
    if (paths := venue.http.paths(venue)) and not daemon.options.console:
        raise CannotRun(
            f"this venue serves {', '.join(paths)} on the console's port: run it without --no-console."
        )
    if any(link.path for _, link in incoming(venue)):
        url_secret(venue.http)
