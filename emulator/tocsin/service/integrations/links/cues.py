"""Sending cues: messages that a link sends once, because of an event or at regular times."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

from tocsin.engine.events import Event
from tocsin.engine.when import when_words
from tocsin.service.integrations.links.transports import LinkMessage, LinkTransport, TemplateContext
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms, wall_time
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee, StepResult


class Dispatcher:
    """Runs the links' work in order, after the step that caused it, so that pins are switched first."""

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._callbacks: deque[Callable[[], object]] = deque()

    def call_soon(self, callback: Callable[[], object]) -> None:
        self._callbacks.append(callback)
        self._referee.loop.call(self.flush)

    def format(
        self, transport: LinkTransport, payload: object, then: Callable[[LinkMessage], object]
    ) -> None:
        """Fill the payload in with the present state of the game, and pass the message to `then`."""
        context = TemplateContext(self._referee, wall_time())
        self.call_soon(lambda: then(transport.format(payload, context)))

    def send_cue(self, transport: LinkTransport, payload: object) -> None:
        self.format(transport, payload, partial(transport.send_cue, now_ms()))

    def flush(self) -> None:
        while self._callbacks:
            try:
                self._callbacks.popleft()()
            except Exception as error:
                # The game must go on. The error's text is left out, because it may hold a secret URL.
                self._referee.report_fault("links", f"a link failed with {type(error).__name__}")


class Heartbeat:
    """The cue of a link that has `every`."""

    def __init__(
        self, transport: LinkTransport, every_ms: int, connection: Connection, dispatcher: Dispatcher
    ) -> None:
        self._transport, self._every_ms = transport, every_ms
        self._connection, self._dispatcher = connection, dispatcher
        self._timer = Timer(transport.referee.loop, self._send)
        callbacks = connection.on_up if transport.link.topic else transport.referee.on_start
        callbacks.append(self._send)

    def _send(self) -> None:
        transport = self._transport
        if transport.link.topic and self._connection.session is None:
            return  # it starts again when the broker is back
        self._timer.after(self._every_ms)
        transport.referee.catch_up()
        self._dispatcher.send_cue(transport, transport.link.payload)


class EventCues:
    """Sends the cues of every link that has `when`."""

    def __init__(self, referee: Referee, dispatcher: Dispatcher) -> None:
        self._referee, self._dispatcher = referee, dispatcher
        self._by_word: defaultdict[str, list[LinkTransport]] = defaultdict(list)
        referee.listen("links", self._handle_step)

    def add(self, transport: LinkTransport) -> None:
        for word in transport.link.when:
            self._by_word[word].append(transport)

    def _handle_step(self, result: StepResult) -> None:
        wanted = [
            (event, word)
            for event in result.updates
            if isinstance(event, Event)
            for word in when_words(event)
            if word in self._by_word
        ]
        if wanted and not result.late:
            context = TemplateContext(self._referee, result.time)
            self._dispatcher.call_soon(partial(self._send_cues, wanted, context, result.born_ms))

    def _send_cues(self, wanted: list[tuple[Event, str]], context: TemplateContext, born_ms: int) -> None:
        """One cause can raise several zones. Equal messages are sent once, so that it costs one penalty."""
        sent: set[tuple[LinkTransport, str]] = set()
        for event, word in wanted:
            for transport in self._by_word[word]:
                if transport.wants(event):
                    message = transport.format(transport.link.payload, context, event)
                    if (transport, repr(message)) not in sent:
                        sent.add((transport, repr(message)))
                        transport.send_cue(born_ms, message)
