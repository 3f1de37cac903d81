"""Messages on other software's topics, as game commands."""

from functools import partial

from tocsin.engine.events import Rejected
from tocsin.engine.messages import Unreadable
from tocsin.service.connection import Connection
from tocsin.service.links.facts import Glance
from tocsin.service.loop import Lane
from tocsin.service.referee import MOST_COMMANDS_WAITING, Referee
from tocsin.service.wall_time import wall_time
from tocsin.venue.commands import LARGEST_COMMAND
from tocsin.venue.links.templates import fill_payload
from tocsin.venue.links.wires import Incoming

LONGEST_ECHO = 200


def obey(referee: Referee, stamp_ms: int, source: str, wire: Incoming) -> str | None:
    """Carry out a wire's command, and give the reason if it is rejected. Its `ref` names the link."""
    if (command := wire.order(ref=source)) is None:
        referee.catch_up()
        return None
    news = referee.handle(stamp_ms, command)
    return next((item.reason for item in news if isinstance(item, Rejected)), None)


class Inbox:
    """One link's subscriptions."""

    def __init__(self, referee: Referee, connection: Connection, source: str, wires: list[Incoming]) -> None:
        self._referee, self._source = referee, source
        self._lane: Lane[tuple[Incoming, str]] = Lane(
            referee.loop, self._answer, hold=MOST_COMMANDS_WAITING, dropped=self._dropped
        )
        for topic in {wire.topic for wire in wires if wire.topic}:
            connection.subscribe(topic, partial(self._take, [wire for wire in wires if wire.topic == topic]))

    def _take(self, wires: list[Incoming], _topic: str, payload: bytes, retained: bool) -> None:
        """A retained message would run again at every restart; props send empty ones as they connect."""
        text = payload[:LARGEST_COMMAND].decode("utf-8-sig", errors="replace").strip()
        if retained or not text:
            return
        for wire in wires:
            if wire.payload is None or wire.payload.casefold() == text.casefold():
                self._lane.put((wire, " ".join(text[:LONGEST_ECHO].split())))
                return

    def _answer(self, stamp_ms: int, heard: tuple[Incoming, str]) -> None:
        wire, text = heard
        reason = obey(self._referee, stamp_ms, self._source, wire)
        template = wire.reply if reason is None else wire.refusal
        if wire.reply_topic and template is not None:
            values = Glance(self._referee, wall_time()).values(wire.zone) | {
                "payload": text,
                "reason": reason,
            }
            self._referee.outbox.send(wire.reply_topic, fill_payload(template, values))

    def _dropped(self, count: int) -> None:
        self._referee.submit(Unreadable(f"{count} messages were dropped: too many at once", ref=self._source))
