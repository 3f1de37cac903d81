"""Messages on other software's topics, as game commands."""

from functools import partial

from tocsin.engine.events import Rejected, Update
from tocsin.engine.messages import Message, Tick
from tocsin.service.integrations.links.template_context import Glance
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import wall_time
from tocsin.service.runtime.commands import RetainedCommands, answer_in
from tocsin.service.runtime.referee import Referee
from tocsin.venue.commands import LARGEST_COMMAND
from tocsin.venue.links.link_types import Incoming
from tocsin.venue.links.templates import fill_payload

LONGEST_ECHO = 200


def message_of(wire: Incoming, source: str) -> Message:
    """A wire's command, whose `ref` names the link. A wire that only replies brings the game up to date."""
    return wire.order(ref=source) or Tick()


class Inbox:
    """One link's subscriptions."""

    def __init__(
        self, referee: Referee, connection: Connection, source: str, basic_links: list[Incoming]
    ) -> None:
        self._referee, self._source = referee, source
        self._lane = referee.command_queue(source)
        self._retained_commands = RetainedCommands()
        for topic in {wire.topic for wire in basic_links if wire.topic}:
            on_topic = [wire for wire in basic_links if wire.topic == topic]
            connection.subscribe(topic, partial(self._take, topic, on_topic))

    def _take(
        self, subscription: str, basic_links: list[Incoming], _topic: str, payload: bytes, retained: bool
    ) -> None:
        text = payload[:LARGEST_COMMAND].decode("utf-8-sig", errors="replace").strip()
        if not text:  # props send empty ones as they connect
            return
        for wire in basic_links:
            if wire.payload is None or wire.payload.casefold() == text.casefold():
                if retained:
                    self._retained_commands.report(subscription)
                else:
                    echo = " ".join(text[:LONGEST_ECHO].split())
                    self._lane.put(message_of(wire, self._source), partial(self._reply, wire, echo))
                return

    def _reply(self, wire: Incoming, text: str, updates: list[Update]) -> None:
        answer = answer_in(updates)
        reason = answer.reason if isinstance(answer, Rejected) else None
        template = wire.reply if reason is None else wire.refusal
        if wire.reply_topic and template is not None:
            values = Glance(self._referee, wall_time()).values(wire.zone) | {
                "payload": text,
                "reason": reason,
            }
            self._referee.outbox.send(wire.reply_topic, fill_payload(template, values))
