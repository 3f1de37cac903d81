"""The `[http]` and `[home_assistant]` tables."""

import re
from collections.abc import Iterable
from typing import Annotated

from tocsin.schema.errors import Problem
from tocsin.schema.units import Span, readable_duration
from tocsin.schema.validators import After
from tocsin.venue.fields import FilePath, ZoneName
from tocsin.venue.links.link_types import LinkTable, incoming, unshared_broker
from tocsin.venue.view import VenueTable, VenueView


def _prefix(given: str) -> str:
    if not re.fullmatch(r"[\w-]+(/[\w-]+)*", prefix := given.strip().strip("/")) or len(prefix) > 100:
        raise ValueError("should be the start of a topic: up to 100 letters, digits, _, - and /")
    return prefix


class Http(VenueTable):
    """What room software may ask on the console's port, without the console's token."""

    poll: bool = False
    """Whether `GET /status` answers `triggered` or `not_triggered`."""
    zone: ZoneName | None = None
    """The zone that `/status` reports. By default, any."""
    hold: Span = 10_000
    """How long `/status` says `triggered`, however short the alarm."""
    secret_file: FilePath | None = None
    """A file that holds the secret for commands by GET. `TOCSIN_URL_SECRET` overrules it."""

    def is_polled(self, venue: VenueView) -> bool:
        return self.poll or any(link.polls for link in venue.tables("links", LinkTable).values())

    def paths(self, venue: VenueView) -> list[str]:
        paths = [link.path for _, link in incoming(venue) if link.path]
        return ["/status", *paths] if self.is_polled(venue) else paths

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        if venue.console.listen.is_loopback and (paths := self.paths(venue)):
            yield Problem(
                (), f'only this machine can call {paths[0]}: set console.listen = "0.0.0.0:8470" for others'
            )

    def wiring(self) -> str:
        return f"GET /status, triggered for at least {readable_duration(self.hold)}" if self.poll else ""


class HomeAssistant(VenueTable):
    """Turns on Home Assistant's MQTT discovery. It may be empty."""

    prefix: Annotated[str, After(_prefix)] = "homeassistant"
    """The discovery prefix, if it was changed there."""

    def wiring(self) -> str:
        return f"discovery under {self.prefix}/device/"

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        return unshared_broker(venue)
