"""Commands from other software: the messages on its MQTT topics, and the secret for its URLs."""

import re
from functools import partial

from tocsin.engine.events import Rejected, Update
from tocsin.engine.messages import Message, Tick
from tocsin.service.errors import CannotRun
from tocsin.service.integrations.links.transports import TemplateContext
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import SHORTEST_SECRET, secret
from tocsin.service.runtime.clock import wall_time
from tocsin.service.runtime.commands import RetainedCommands, answer_in
from tocsin.service.runtime.referee import Referee
from tocsin.venue.commands import LARGEST_COMMAND
from tocsin.venue.links.link_types import Incoming
from tocsin.venue.links.settings import Http
from tocsin.venue.links.templates import fill_payload

LONGEST_ECHO = 200
SECRET_VARIABLE = "TOCSIN_URL_SECRET"


def url_secret(http: Http) -> str:
    """The secret of commands by GET. Its characters need no escaping, so it can be pasted into a URL."""
    key = (secret(SECRET_VARIABLE, http.secret_file) or "").strip()
    if not re.fullmatch(rf"[\w.~-]{{{SHORTEST_SECRET},}}", key, re.ASCII):
        raise CannotRun(
            f"commands by GET need a secret of at least {SHORTEST_SECRET} letters, digits, - or _:"
            f" put one in {SECRET_VARIABLE}, or in a file named by http.secret_file."
        )
    return key


def message_of(link: Incoming, source: str) -> Message:
    """A link's command, whose `ref` names the link. One that only replies brings the game up to date."""
    return link.command_for(ref=source) or Tick()


class Subscriptions:
    """The topics that one link listens to, and its replies."""

    def __init__(
        self, referee: Referee, connection: Connection, source: str, basic_links: list[Incoming]
    ) -> None:
        self._referee, self._source = referee, source
        self._commands = referee.command_queue(source)
        self._retained_commands = RetainedCommands()
        for topic in {link.topic for link in basic_links if link.topic}:
            on_topic = [link for link in basic_links if link.topic == topic]
            connection.subscribe(topic, partial(self._receive, topic, on_topic))

    def _receive(
        self, subscription: str, basic_links: list[Incoming], _topic: str, payload: bytes, retained: bool
    ) -> None:
        text = payload[:LARGEST_COMMAND].decode("utf-8-sig", errors="replace").strip()
        if not text:  # props send empty ones as they connect
            return
        for link in basic_links:
            if link.payload is None or link.payload.casefold() == text.casefold():
                if retained:
                    self._retained_commands.report(subscription)
                else:
                    echo = " ".join(text[:LONGEST_ECHO].split())
                    self._commands.put(message_of(link, self._source), partial(self._reply, link, echo))
                return

    def _reply(self, link: Incoming, text: str, updates: list[Update]) -> None:
        answer = answer_in(updates)
        reason = answer.reason if isinstance(answer, Rejected) else None
        template = link.reply if reason is None else link.refusal
        if link.reply_topic and template is not None:
            values = TemplateContext(self._referee, wall_time()).values(link.zone) | {
                "payload": text,
                "reason": reason,
            }
            self._referee.outbox.send(link.reply_topic, fill_payload(template, values))
