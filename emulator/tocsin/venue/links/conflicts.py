"""Finds links that would trigger themselves or each other, or that use the same path."""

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
    for name, table in links.items():
        # Only the first conflict of each key, because all of a preset's basic links would repeat it.
        found: dict[str, str] = {}
        for link in table.basic_links(venue):
            for key, message in _conflicts(link, table, venue):
                found.setdefault(key if link is table else "preset", message)
        yield from (Problem(("links", name, key), message) for key, message in found.items())


def _conflicts(link: BasicLink, table: LinkTable, venue: VenueView) -> Iterator[tuple[str, str]]:
    own = f"tocsin/{venue.name}/"
    for key in _TOPIC_KEYS:
        if (topic := getattr(link, key, None)) is None:
            continue
        if _pattern("/".join(topic.split("/")[:2]) + "/", venue).fullmatch(own) and topic.count("/") > 1:
            yield key, f"Tocsin itself talks and listens under {own}, so this link would feed itself"
        elif (key, type(link)) != ("topic", Incoming) and (listener := _listener_of(topic, venue)):
            yield key, f"{listener} listens on this topic, so the game would feed itself"
    if isinstance(link, Outgoing) and link.url and link.url.scheme == "http":
        console = venue.console.listen
        if link.url.port == console.port and link.url.host in (console.host, "localhost", "127.0.0.1", "::1"):
            yield "url", "this is Tocsin's own console, so the link would feed itself"
    if (
        isinstance(link, Incoming)
        and link.path
        and venue.tables("links", LinkTable)[first := _paths(venue)[link.path]] is not table
    ):
        yield "path", f"{link.path} is already used by links.{first}"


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
    listeners = {link.topic: f"links.{name}" for name, link in incoming(venue) if link.topic}
    for name, source in venue.tables("inputs", MqttInput).items():
        listeners |= {topic: f"inputs.{name}" for _, topic in source.topics()}
    return listeners


@lru_cache(maxsize=1)
def _paths(venue: VenueView) -> dict[str, str]:
    return {link.path: name for name, link in reversed(incoming(venue)) if link.path}
