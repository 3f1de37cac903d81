"""The transports of outgoing links. Each formats a message for its protocol, and queues it."""

import json
from abc import ABC, abstractmethod
from collections import deque
from functools import cached_property, partial
from typing import Any, NamedTuple

from tocsin.engine.events import Event
from tocsin.service.integrations.links import endpoints
from tocsin.service.integrations.links.workers import CueWorker, Job
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.service.runtime.referee import Referee
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.links import templates
from tocsin.venue.links.addresses import Url
from tocsin.venue.links.link_types import Outgoing, as_arguments
from tocsin.venue.links.templates import Values, fill

MOST_MQTT_CUES_WAITING = 1000


class TemplateContext:
    """A copy of the game's state at one moment, since a message is formatted a little later."""

    def __init__(self, referee: Referee, time: str) -> None:
        zones, state = referee.engine.zones, referee.engine.state
        self.time, self._venue = time, referee.venue
        self._zones = {name: (zone.state, zones.suspicion(name)) for name, zone in zones.records.items()}
        self._game = state.mode, state.difficulty, state.game_ms

    def values(self, zone: str | None) -> dict[str, object]:
        """The values for one zone. If no zone is given, they are the worst of all zones."""
        state, suspicion = self._zones[zone] if zone else self._worst
        mode, difficulty, game_ms = self._game
        return {
            "venue": self._venue.name,
            "state": state,
            "suspicion": suspicion,
            "game": mode,
            "difficulty": difficulty,
            "time": self.time,
            "game_ms": game_ms,
        }

    @cached_property
    def _worst(self) -> tuple[ZoneState, int]:
        states, suspicions = zip(*self._zones.values(), strict=True)
        return max(states, key=list(ZoneState).index), max(suspicions)


class LinkMessage(NamedTuple):
    target: str
    """A topic, the path and query of a URL, or an OSC address."""
    content: Any


class LinkTransport(ABC):
    def __init__(self, referee: Referee, source: str, link: Outgoing) -> None:
        self.referee, self.source, self.link = referee, source, link
        self._fields = link.fields
        self._filters = {key: name for key in ("zone", "watcher", "input") if (name := getattr(link, key))}

    def wants(self, event: Event) -> bool:
        """An event with no zone is for every zone. A link skips its own fault, since it would fail again."""
        return getattr(event, "source", None) != self.source and all(
            getattr(event, key, name) == name for key, name in self._filters.items()
        )

    def format(self, payload: object, context: TemplateContext, event: Event | None = None) -> LinkMessage:
        """`state` and `suspicion` are those of `{zone}` if the link has that field, else the worst."""
        from_event = event.to_dict(context.time) if event else {}
        zone = from_event.get("zone", self.link.zone) if "zone" in self._fields else None
        if zone is None:
            from_event.pop("state", None)
        known = context.values(zone) | self._filters | from_event
        return self._format(payload, {name: known[name] for name in self._fields})

    @abstractmethod
    def _format(self, payload: object, values: Values) -> LinkMessage: ...

    @abstractmethod
    def send_cue(self, born_ms: int, message: LinkMessage) -> None:
        """Queue the message as a cue, which is sent soon or never."""


def _body(payload: object, values: Values) -> str:
    return json.dumps(values) if payload is None else templates.fill_payload(payload, values)


class MqttQueue:
    """All links share it. A cue waits here in a short outage of the broker, but is never late or repeated."""

    def __init__(self, referee: Referee, connection: Connection) -> None:
        self._outbox = referee.outbox
        self._waiting: deque[tuple[int, str, str]] = deque(maxlen=MOST_MQTT_CUES_WAITING)
        connection.on_up.append(self._flush)

    def put(self, born_ms: int, topic: str, payload: str) -> None:
        self._waiting.append((born_ms, topic, payload))
        self._flush()

    def _flush(self) -> None:
        while self._waiting:
            born_ms, topic, payload = self._waiting[0]
            if now_ms() - born_ms <= LATE_AFTER_MS and not self._outbox.send(topic, payload):
                return
            self._waiting.popleft()


class MqttTransport(LinkTransport):
    def __init__(self, referee: Referee, source: str, link: Outgoing, topic: str, queue: MqttQueue) -> None:
        super().__init__(referee, source, link)
        self._topic, self._queue = topic, queue

    def _format(self, payload: object, values: Values) -> LinkMessage:
        return LinkMessage(fill(self._topic, values, templates.for_topic), _body(payload, values))

    def send_cue(self, born_ms: int, message: LinkMessage) -> None:
        self._queue.put(born_ms, *message)


class UrlTransport(LinkTransport):
    def __init__(self, referee: Referee, source: str, link: Outgoing, url: Url, worker: CueWorker) -> None:
        super().__init__(referee, source, link)
        self._url, self._worker = url, worker

    def send_cue(self, born_ms: int, message: LinkMessage) -> None:
        self._worker.put(born_ms, self.job_for(message))

    @abstractmethod
    def job_for(self, message: LinkMessage) -> Job: ...


class HttpTransport(UrlTransport):
    def _format(self, payload: object, values: Values) -> LinkMessage:
        headers = {"User-Agent": endpoints.user_agent(self.referee.venue.name)}
        body = None
        if self.link.verb != "GET":
            is_text = isinstance(payload, str)
            headers["Content-Type"] = "text/plain; charset=utf-8" if is_text else "application/json"
            if is_text and "x-www-form-urlencoded" in self.link.headers.get("Content-Type", ""):
                body = fill(str(payload), values, templates.for_url).encode()
            else:
                body = _body(payload, values).encode()
        target = fill(self._url.target, values, templates.for_url)
        return LinkMessage(target, (body, headers | self.link.headers))

    def job_for(self, message: LinkMessage) -> Job:
        link = self.link
        body, headers = message.content
        return partial(endpoints.request, self._url, link.verb, message.target, body, headers, link.timeout)


class OscTransport(UrlTransport):
    def _format(self, payload: object, values: Values) -> LinkMessage:
        arguments = templates.fill_data(as_arguments(payload), values)
        return LinkMessage(fill(self._url.target, values, templates.for_osc), arguments)

    def job_for(self, message: LinkMessage) -> Job:
        return partial(endpoints.send_osc, self._url, *message)
