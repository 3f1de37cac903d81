"""What goes into the engine, besides game commands."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from tocsin.venue.commands import AnyCommand


class Health(StrEnum):
    OK = "ok"
    WARMING = "warming"
    FAULT = "fault"


class Reading(Struct, frozen=True):
    """An input's level changed, or the distance that it measures."""

    input: str
    level: int
    distance_mm: int | None = None


class HealthReport(Struct, frozen=True):
    """An input's health changed."""

    input: str
    health: Health
    reason: str | None = None


class Blank(Struct, frozen=True):
    """Only in journals of format 1: one of our own outputs began, or ceased, to disturb an input."""

    input: str
    on: bool


class Screen(Struct, frozen=True):
    """The first players' screen for a zone, or for the whole venue, connected; or the last one left."""

    zone: str | None
    connected: bool


class ServiceFault(Struct, frozen=True):
    """A part of the service broke. With no reason, it works again."""

    source: str
    reason: str | None


class RefusedCommand(Struct, frozen=True):
    """A command that was refused before it reached the engine, and still needs its answer."""

    reason: str
    command: str | None = None
    ref: str | int | bool | None = None
    """As it was sent, though true and false are refused."""


Interruption = Literal["reboot", "long_stop", "lost_record"]
"""Why a game must not simply go on when the daemon starts."""


class Started(Struct, frozen=True, omit_defaults=True):
    """The daemon started, and its devices will report again."""

    run: str
    """Every event's id begins with this, until the next start."""
    rebooted: bool = False
    """Only in journals of format 1, where it paused a game that had been played."""
    pause: Interruption | None = None
    """Pauses the game, with every output off."""


class Tick(Struct, frozen=True):
    """Time passed."""


Message = (
    Reading | HealthReport | Blank | Screen | ServiceFault | RefusedCommand | Started | Tick | AnyCommand
)
