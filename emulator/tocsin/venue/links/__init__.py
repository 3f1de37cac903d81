"""The tables that join Tocsin to other software: `[links]`, `[http]` and `[home_assistant]`."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar

from tocsin.schema.errors import Problem
from tocsin.schema.table import Table
from tocsin.schema.units import Span, readable_duration
from tocsin.schema.validators import After, Elsewhere
from tocsin.venue.fields import FilePath, ZoneName

if TYPE_CHECKING:
    from tocsin.venue.links.link_types import BasicLink, Outgoing
    from tocsin.venue.model import Venue

MOST_LINKS = 200
"""Each may have a thread, and a 32-bit board has room for few more."""


class LinkTable(Table):
    """Any table under `[links]`. The rest of this package is imported only for a venue that has one."""

    polls: ClassVar[bool] = False

    def basic_links(self, venue: "Venue") -> "Iterable[BasicLink]":
        raise NotImplementedError

    def outputs(self, name: str, venue: "Venue") -> "dict[str, Outgoing]":
        """Its wires that follow a state, by their names as outputs. A preset's are named by their topics."""
        from tocsin.venue.links.link_types import Outgoing

        return {
            f"links.{name}" if wire is self else f"links.{name}.{str(wire.topic).rpartition('/')[2]}": wire
            for wire in self.basic_links(venue)
            if isinstance(wire, Outgoing) and wire.follows
        }

    def wiring(self) -> str:
        """One line for `tocsin check`, with no URL's path or query."""
        raise NotImplementedError

    def __repr__(self) -> str:
        """Its headers and payloads may hold a secret."""
        return f"<{type(self).__name__}: {self.wiring()}>"

    def problems(self, venue: "Venue") -> Iterable[Problem]:
        from tocsin.venue.links.conflicts import clashes

        if len(venue.links) <= MOST_LINKS:
            return clashes(self, venue)
        is_last = self is next(reversed(venue.links.values()))
        return [Problem((), f"a venue has at most {MOST_LINKS} links")] * is_last


Link = Annotated[LinkTable, Elsewhere("tocsin.venue.links.kinds", "AnyLink")]


def unshared_broker(venue: "Venue") -> Iterator[Problem]:
    if venue.mqtt.broker.scheme == "embedded":
        yield Problem((), "only this machine can reach the embedded broker: set mqtt.broker to a shared one")


def _prefix(given: str) -> str:
    if not re.fullmatch(r"[\w-]+(/[\w-]+)*", prefix := given.strip().strip("/")) or len(prefix) > 100:
        raise ValueError("should be the start of a topic: up to 100 letters, digits, _, - and /")
    return prefix


class Http(Table):
    """What room software may ask on the console's port, without the console's token."""

    poll: bool = False
    """Whether `GET /status` answers `triggered` or `not_triggered`."""
    zone: ZoneName | None = None
    """The zone that `/status` tells of. By default, any."""
    hold: Span = 10_000
    """How long `/status` says `triggered`, however short the alarm."""
    secret_file: FilePath | None = None
    """A file that holds the secret for commands by GET. `TOCSIN_URL_SECRET` overrules it."""

    def is_polled(self, venue: "Venue") -> bool:
        return self.poll or any(link.polls for link in venue.links.values())

    def paths(self, venue: "Venue") -> list[str]:
        basic_links = (wire for link in venue.links.values() for wire in link.basic_links(venue))
        listed = [path for wire in basic_links if (path := getattr(wire, "path", None))]
        return ["/status"] * self.is_polled(venue) + listed

    def warnings(self, venue: "Venue") -> Iterable[Problem]:
        if venue.console.listen.is_loopback and (paths := self.paths(venue)):
            yield Problem(
                (), f'only this machine can call {paths[0]}: set console.listen = "0.0.0.0:8470" for others'
            )

    def wiring(self) -> str:
        return f"GET /status, triggered for at least {readable_duration(self.hold)}" * self.poll


class HomeAssistant(Table):
    """Turns on Home Assistant's MQTT discovery. It may be empty."""

    prefix: Annotated[str, After(_prefix)] = "homeassistant"
    """The discovery prefix, if it was changed there."""

    def wiring(self) -> str:
        return f"discovery under {self.prefix}/device/"

    def warnings(self, venue: "Venue") -> Iterable[Problem]:
        return unshared_broker(venue)
