"""An outgoing wire's templates filled in, and handed to whatever carries them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tocsin.engine.events import Event
from tocsin.service.integrations.links import endpoints
from tocsin.service.integrations.links.queues import Courier, Errand, Post
from tocsin.service.integrations.links.template_context import Glance
from tocsin.service.runtime.referee import Referee
from tocsin.venue.links import templates
from tocsin.venue.links.addresses import Url
from tocsin.venue.links.link_types import Outgoing, as_arguments
from tocsin.venue.links.templates import Values, fill


class Note(NamedTuple):
    target: str
    content: Any


class Sender(ABC):
    def __init__(self, referee: Referee, source: str, wire: Outgoing) -> None:
        self.referee, self.source, self.wire = referee, source, wire
        self._fields = wire.fields
        self._filters = {key: name for key in ("zone", "watcher", "input") if (name := getattr(wire, key))}

    def wants(self, event: Event) -> bool:
        """An event with no zone, such as a reset, is for every zone. Its own fault would only fail again."""
        return getattr(event, "source", None) != self.source and all(
            getattr(event, key, name) == name for key, name in self._filters.items()
        )

    def write(self, payload: object, glance: Glance, event: Event | None = None) -> Note:
        """`state` and `suspicion` are those of `{zone}` if the wire has that field, else the worst."""
        told = event.to_dict(glance.time) if event else {}
        zone = told.get("zone", self.wire.zone) if "zone" in self._fields else None
        if zone is None:
            told.pop("state", None)
        known = glance.values(zone) | self._filters | told
        return self._write(payload, {name: known[name] for name in self._fields})

    @abstractmethod
    def _write(self, payload: object, values: Values) -> Note: ...

    @abstractmethod
    def send(self, born_ms: int, note: Note) -> None:
        """As a cue: soon or never."""


def _body(payload: object, values: Values) -> str:
    return json.dumps(values) if payload is None else templates.fill_payload(payload, values)


class MqttSender(Sender):
    def __init__(self, referee: Referee, source: str, wire: Outgoing, topic: str, post: Post) -> None:
        super().__init__(referee, source, wire)
        self._topic, self._post = topic, post

    def _write(self, payload: object, values: Values) -> Note:
        return Note(fill(self._topic, values, templates.for_topic), _body(payload, values))

    def send(self, born_ms: int, note: Note) -> None:
        self._post.send(born_ms, *note)


class UrlSender(Sender):
    def __init__(
        self, referee: Referee, source: str, wire: Outgoing, url: Url, courier: Callable[[], Courier]
    ) -> None:
        super().__init__(referee, source, wire)
        self._url, self._courier = url, courier

    def send(self, born_ms: int, note: Note) -> None:
        self._courier().send(born_ms, self.errand(note))

    @abstractmethod
    def errand(self, note: Note) -> Errand: ...


class HttpSender(UrlSender):
    def _write(self, payload: object, values: Values) -> Note:
        headers = {"User-Agent": endpoints.agent(self.referee.venue.name)}
        body = None
        if self.wire.verb != "GET":
            is_text = isinstance(payload, str)
            headers["Content-Type"] = "text/plain; charset=utf-8" if is_text else "application/json"
            if is_text and "x-www-form-urlencoded" in self.wire.headers.get("Content-Type", ""):
                body = fill(str(payload), values, templates.for_url).encode()
            else:
                body = _body(payload, values).encode()
        return Note(fill(self._url.target, values, templates.for_url), (body, headers | self.wire.headers))

    def errand(self, note: Note) -> Errand:
        wire, (body, headers) = self.wire, note.content
        return partial(endpoints.request, self._url, wire.verb, note.target, body, headers, wire.timeout)


class OscSender(UrlSender):
    def _write(self, payload: object, values: Values) -> Note:
        arguments = templates.fill_data(as_arguments(payload), values)
        return Note(fill(self._url.target, values, templates.for_osc), arguments)

    def errand(self, note: Note) -> Errand:
        return partial(endpoints.send_osc, self._url, *note)
