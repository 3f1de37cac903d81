"""What goes into the engine, besides game commands."""

from enum import StrEnum

from msgspec import Struct

from tocsin.venue.commands import Command


class Health(StrEnum):
    OK = "ok"
    WARMING = "warming"
    FAULT = "fault"


class Reading(Struct, frozen=True):
    """An input's level changed, or the distance that it measures."""

    input: str
    level: int
    distance_mm: int | None = None


class Condition(Struct, frozen=True):
    """An input's health changed."""

    input: str
    health: Health
    reason: str | None = None


class Blank(Struct, frozen=True):
    """One of our own outputs began, or ceased, to disturb an input."""

    input: str
    on: bool


class Trouble(Struct, frozen=True):
    """Something other than an input broke or, with no reason, works again."""

    source: str
    reason: str | None


class Unreadable(Struct, frozen=True):
    """A command that could not be understood, and still needs its answer."""

    reason: str
    command: str | None = None
    ref: str | int | bool | None = None
    """As it was sent, though true and false are refused."""


class Started(Struct, frozen=True):
    """The daemon started, and its devices will report afresh."""

    run: str
    """Starts every event's id until the next start."""
    rebooted: bool = False


class Tick(Struct, frozen=True):
    """Time passed."""


Message = Reading | Condition | Blank | Trouble | Unreadable | Started | Tick | Command
