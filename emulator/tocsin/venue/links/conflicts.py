"""Links that would feed themselves, or each other, or take another's place."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tocsin.schema.errors import Problem
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.inputs.mqtt import MqttInput
from tocsin.venue.links.link_types import BasicLink, Incoming, LinkTable, Outgoing, incoming
from tocsin.venue.links.templates import FIELD
from tocsin.venue.view import VenueView

MOST_LINKS = 200
"""Each link may have a thread, and a 32-bit board has room for few more."""
_TOPIC_KEYS = ("topic", "reply_topic")


def link_problems(venue: VenueView) -> Iterator[Problem]:
    links = venue.tables("links", LinkTable)
    if len(links) > MOST_LINKS:
        yield Problem(("links", list(links)[-1]), f"a venue has at most {MOST_LINKS} links")
        return
    for name, link in links.items():
        yield from (problem.within("links", name) for problem in clashes(link, venue))


def clashes(link: LinkTable, venue: VenueView) -> Iterator[Problem]:
    """The first of each key's faults: a preset's wires would all repeat it."""
    found: dict[str, str] = {}
    for wire in link.basic_links(venue):
        for key, message in _clashes(wire, link, venue):
            found.setdefault(key if wire is link else "preset", message)
    return (Problem((key,), message) for key, message in found.items())


def _clashes(wire: BasicLink, link: LinkTable, venue: VenueView) -> Iterator[tuple[str, str]]:
    own = f"tocsin/{venue.name}/"
    for key in _TOPIC_KEYS:
        if (topic := getattr(wire, key, None)) is None:
            continue
        if _pattern("/".join(topic.split("/")[:2]) + "/", venue).fullmatch(own) and topic.count("/") > 1:
            yield key, f"Tocsin itself talks and listens under {own}, so this link would feed itself"
        elif (key, type(wire)) != ("topic", Incoming) and (listener := _listener_of(topic, venue)):
            yield key, f"{listener} listens on this topic, so the game would feed itself"
    if isinstance(wire, Outgoing) and wire.url and wire.url.scheme == "http":
        console = venue.console.listen
        if wire.url.port == console.port and wire.url.host in (console.host, "localhost", "127.0.0.1", "::1"):
            yield "url", "this is Tocsin's own console, so the link would feed itself"
    if (
        isinstance(wire, Incoming)
        and wire.path
        and venue.tables("links", LinkTable)[first := _paths(venue)[wire.path]] is not link
    ):
        yield "path", f"{wire.path} is already used by links.{first}"


def _listener_of(template: str, venue: VenueView) -> str | None:
    listeners = _listeners(venue)
    if not FIELD.search(template):
        return listeners.get(template)
    pattern = _pattern(template, venue)
    return next((who for topic, who in listeners.items() if pattern.fullmatch(topic)), None)


def _pattern(template: str, venue: VenueView) -> re.Pattern[str]:
    """Every topic that a template can give."""
    known = {**venue.scope.names, "venue": [venue.name], "state": ZoneState, "was": ZoneState}
    return re.compile(
        "".join(
            f"(?:{'|'.join(map(re.escape, known.get(part.lower(), ()))) or '[^/]+'})"
            if index % 2
            else re.escape(part)
            for index, part in enumerate(FIELD.split(template))
        )
    )


@lru_cache(maxsize=1)
def _listeners(venue: VenueView) -> dict[str, str]:
    heard = {wire.topic: f"links.{name}" for name, wire in incoming(venue) if wire.topic}
    for name, source in venue.tables("inputs", MqttInput).items():
        heard |= {topic: f"inputs.{name}" for _, topic in source.topics()}
    return heard


@lru_cache(maxsize=1)
def _paths(venue: VenueView) -> dict[str, str]:
    return {wire.path: name for name, wire in reversed(incoming(venue)) if wire.path}
