"""Devices that have a serial port to themselves: radars and badge readers."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import inf
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from tocsin.schema.errors import Problem, quoted
from tocsin.schema.table import Table
from tocsin.schema.units import Duration, Span
from tocsin.schema.validators import After
from tocsin.venue.fields import MOST_ENTRIES, CharacterName, GearName, ZoneName
from tocsin.venue.inputs.base import RUN_SPEED, Imitation, Input
from tocsin.venue.interfaces import Interface, interface_of_port
from tocsin.venue.plan import Part
from tocsin.venue.ports import SerialPort, on_bridge
from tocsin.venue.view import VenueView

FARTHEST_ECHO_M = 20
"""The radars' drivers treat anything farther as noise."""

Baud = Annotated[int, Meta(ge=300, le=4_000_000)]


def _tag(given: str) -> str:
    tag = re.sub(r"[\s:-]", "", given).upper()
    if not re.fullmatch(r"[0-9A-F]{10}", tag):
        raise ValueError(
            f"{quoted(given)} is no tag: give the ten digits printed on it, or the ten hex digits that "
            "Tocsin shows when it is held to the reader"
        )
    return tag


Tag = Annotated[str, After(_tag)]


class SerialInput(Input):
    port: SerialPort
    """Its serial port. A name in /dev/serial/by-id survives a replug."""

    def claims(self) -> Iterable[tuple[str, str]]:
        return [("port", self.port)]

    def interface(self) -> Interface | None:
        return interface_of_port(self.port)

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        if path := next(iter(on_bridge(venue, self.node, self.port)), None):
            yield Problem(("port",), f"{self.port} is already used by the bridge of {path}")


class Radar(SerialInput):
    is_smoothed: ClassVar[bool] = True
    has_meter: ClassVar[bool] = True
    baud: Baud = 256_000
    """The line's speed, if the device has been set to another."""
    warm_up: Duration = 10_000
    """Time with no checks after the radar is first heard, or heard again."""

    def imitation(self, implied: Part) -> Imitation:
        return Imitation("radar", measures_distance=True, farthest_m=FARTHEST_ECHO_M)

    def wiring(self) -> str:
        return f"{self.port} at {self.baud} baud" + (f", up to {self.reach / 1000:g} m" if self.reach else "")


class LD2410(Radar):
    """A radar that sees even a still person, and measures the distance. It ignores anyone past `reach`."""

    type: Literal["ld2410"]
    still: bool = True
    """Whether someone who keeps still counts. False suits `motion`."""
    loud: Annotated[int, Meta(ge=1, le=100)] | None = None
    """Level 2 from this energy of movement. By default, never."""

    def imitation(self, implied: Part) -> Imitation:
        """A run is taken to give the full energy of 100."""
        speed = RUN_SPEED * self.loud / 100 if self.loud else inf
        return super().imitation(implied)._replace(loud_speed=speed, needs_motion=not self.still)


class LD2450(Radar):
    """A radar that tracks up to three people, and gives the nearest. It ignores anyone past `reach`."""

    type: Literal["ld2450"]
    loud: Annotated[int, Meta(ge=1, le=1000)] | None = None
    """Level 2 from this speed to or from it, in cm/s. By default, never."""

    def imitation(self, implied: Part) -> Imitation:
        return super().imitation(implied)._replace(loud_speed=self.loud / 100 if self.loud else inf)


class Prop(Table):
    """A tagged prop, and the gear that it stands for."""

    gear: GearName
    """The item that it grants."""
    character: CharacterName | None = None
    """Who gains it. By default, whoever has just shown a badge to this reader or, in a venue with no badges,
    everyone."""
    for_ms: Span | None = field(default=None, name="for")
    """By default, until a reset."""


class Rfid(SerialInput):
    """An RDM6300 reader: a badge places its character in a zone, and a tagged prop grants gear."""

    gives_levels: ClassVar[bool] = False
    type: Literal["rfid"]
    baud: Baud = 9600
    """The line's speed, if the device has been set to another."""
    zone: ZoneName | None = None
    """Where a badge places its character. By default, it stays."""
    badges: Annotated[dict[Tag, CharacterName], Meta(max_length=MOST_ENTRIES)] = {}
    """Whose each tag is. Every reader knows every reader's badges."""
    props: Annotated[dict[Tag, Prop], Meta(max_length=MOST_ENTRIES)] = {}
    """What each tag grants here."""

    def wiring(self) -> str:
        return self.port + (f", places badges in {self.zone}" if self.zone else "")

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        yield from super().problems(venue)
        badges = badges_of(venue)
        for tag, character in self.badges.items():
            if badges[tag] != character:
                yield Problem(("badges", tag), f"another reader says that this is {badges[tag]}'s badge")
        for tag, prop in self.props.items():
            if tag in badges:
                yield Problem(("props", tag), f"this is also {badges[tag]}'s badge")
            if reason := venue.why_unavailable(prop.gear):
                yield Problem(("props", tag, "gear"), reason)


@lru_cache(maxsize=1)  # Each of a venue's readers asks for it.
def badges_of(venue: VenueView) -> Mapping[str, str]:
    """Each badge's character."""
    readers = venue.tables("inputs", Rfid).values()
    return {tag: character for reader in readers for tag, character in reader.badges.items()}
