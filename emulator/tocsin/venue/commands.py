"""Game commands: the same on MQTT, HTTP, the console, the command line and in scenarios."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from tocsin.schema.errors import ValidationError, key_error, quoted
from tocsin.schema.reader import from_json, read
from tocsin.schema.scope import Scope
from tocsin.schema.table import Table
from tocsin.schema.units import Distance, Span, format_distance, format_duration
from tocsin.schema.validators import After, OneOf
from tocsin.venue.fields import (
    CharacterName,
    GearName,
    InputName,
    Label,
    Level,
    Many,
    ObjectName,
    PresetName,
    SensorName,
    WatcherName,
    ZoneName,
)

LARGEST_COMMAND = 4096
_FORMATTERS: dict[str, Callable[[Any], object]] = {
    "for": format_duration,
    "distance": format_distance,
    "helpers": list,
    "alarm": lambda ids: ids[0] if len(ids) == 1 else list(ids),
}
Ref = Annotated[str, Meta(max_length=200)] | int
SearchAction = Literal["area", "something", "examine", "sense"]


def _dice(given: str) -> str:
    if not (found := re.fullmatch(r"([0-9]{0,3})d([0-9]{1,3})", "".join(given.lower().split()))):
        raise ValueError(f'{quoted(given)} should be dice, such as "d20" or "5d6"')
    return f"{int(found[1] or 1)}d{int(found[2])}"


class Command(Table):
    ref: Ref | None = None
    """Any text or whole number. The answer repeats it."""

    def to_dict(self) -> dict[str, Any]:
        """As a user would send it. Do not change the result: it is cached."""
        return self._as_written

    @cached_property
    def _as_written(self) -> dict[str, Any]:
        keys: dict[str, Any] = msgspec.to_builtins(self)
        return keys | {key: write(keys[key]) for key, write in _FORMATTERS.items() if key in keys}


class ZoneCommand(Command):
    zone: ZoneName | None = None
    """By default, every zone."""


class Arm(ZoneCommand):
    """Arm disarmed zones, after their exit delay."""

    command: Literal["arm"]


class Disarm(ZoneCommand):
    """End any alarm, clear suspicion and strikes, and stop watching."""

    command: Literal["disarm"]


class Trigger(ZoneCommand):
    """Raise the alarm now."""

    command: Literal["trigger"]
    reason: Label | None = None
    """Why, for the alarm's event."""


class AlarmCommand(ZoneCommand):
    alarm: Many[Annotated[str, Meta(max_length=200), After(str.strip)]] = ()
    """The `id` of the `alarm` event, or of the `state` event that made it pending. No other is touched."""


class Veto(AlarmCommand):
    """Call off a pending alarm. It is refused once the alarm has sounded."""

    command: Literal["veto"]


class Undo(AlarmCommand):
    """Take back a pending or sounding alarm or, when there is none, the latest one, once."""

    command: Literal["undo"]


class Reset(Command):
    """Start a new game: clear alarms, suspicion, timers, granted gear and bypasses. The difficulty stays."""

    command: Literal["reset"]


class Pause(Command):
    """Stop the game's clock and its checks, and turn off outputs that do not ask to stay on."""

    command: Literal["pause"]


class Resume(Command):
    """Go on after a pause."""

    command: Literal["resume"]


class Release(Command):
    """Disarm every zone, and hold every output off until the next `arm`, `trigger` or `reset`."""

    command: Literal["release"]


class Ready(Command):
    """Ask whether a game can start. The refusal names everything in the way."""

    command: Literal["ready"]


class WalkTest(Command):
    """Tick off each input as it trips, with no checks and outputs off. It calls off a pending alarm."""

    command: Literal["walk_test"]
    on: bool = True
    """False ends the test."""


class Trip(Command):
    """Set an input's level by hand. It counts even if the input is bypassed, muted or faulty."""

    command: Literal["trip"]
    input: InputName
    """The input."""
    level: Level = 1
    """`soft` 1, `loud` 2; `still` 0 lets go."""
    distance: Distance | None = None
    """The range, as if the input had measured it."""
    for_ms: Span | None = field(default=None, name="for")
    """By default, until level 0 or a reset."""


class Bypass(Command):
    """Take a watcher or an input out of the game."""

    command: Literal["bypass"]
    watcher: WatcherName | None = None
    """Give this or `input`."""
    input: InputName | None = None
    """Give this or `watcher`."""
    on: bool = True
    """False brings it back."""
    for_ms: Span | None = field(default=None, name="for")
    """By default, until a reset."""

    def validate(self) -> None:
        if (self.watcher is None) == (self.input is None):
            raise ValueError("give either `watcher` or `input`")


class Mute(Command):
    """Make microphones ignore a spoken hint or a cue."""

    command: Literal["mute"]
    on: bool = True
    """False ends a mute."""
    for_ms: Span = field(default=10_000, name="for")
    """How long."""


class CharacterCommand(Command):
    character: CharacterName
    """The character."""


class Place(CharacterCommand):
    """Say where a character is."""

    command: Literal["place"]
    zone: ZoneName | None = None
    """Leave out for nowhere: checked in every zone."""


class Grant(CharacterCommand):
    """Give a character gear."""

    command: Literal["grant"]
    gear: GearName
    """The item."""
    for_ms: Span | None = field(default=None, name="for")
    """By default, until a reset."""


class Revoke(CharacterCommand):
    """Take gear from a character."""

    command: Literal["revoke"]
    gear: GearName
    """The item."""
    for_ms: Span | None = field(default=None, name="for")
    """By default, until a reset."""


class Posture(CharacterCommand):
    """Say whether a character is sneaking."""

    command: Literal["posture"]
    sneaking: bool = True
    """Whether the character opposes checks at level 1."""


class Learn(CharacterCommand):
    """Let a character know of a sensor."""

    command: Literal["learn"]
    sensor: SensorName
    """The sensor."""


class Search(CharacterCommand):
    """Let a character search for hidden objects, on their own sheet."""

    command: Literal["search"]
    zone: ZoneName | None = None
    """By default, the character's, or else the object's."""
    action: SearchAction | None = None
    """By default `something` if an object is named, and `area` if not."""
    object: ObjectName | None = None
    """By default, everything hidden in the zone."""
    helpers: Many[CharacterName] = ()
    """Characters who `examine` the object too."""

    def validate(self) -> None:
        if self.action in ("something", "examine") and self.object is None:
            raise key_error("object", "is required to look for one thing, or to examine it")
        if self.helpers and self.action != "examine":
            raise key_error("helpers", "others can help only to examine an object")


class Roll(CharacterCommand):
    """Give the dice that a player really rolled, for their character's next check that they fit."""

    command: Literal["roll"]
    total: Annotated[int, Meta(ge=1)] | None = None
    """What the dice add up to, with no bonuses. 00 on d100 is 100. Required unless `on` is false."""
    dice: Annotated[str, After(_dice)] | None = None
    """Such as `d20` or `5d6`, to keep the roll for a check on those dice."""
    on: bool = True
    """False withdraws the roll that the character holds: with `total`, only a roll of that total."""

    def validate(self) -> None:
        if self.on and self.total is None:
            raise key_error("total", "is required")
        if self.dice and not self.on:
            raise key_error("dice", "leave it out to withdraw a roll")


class Stench(ZoneCommand):
    """Fill a zone with a stench, which hinders the sense of smell under Go Action Fun Time until it fades."""

    command: Literal["stench"]
    dd: Annotated[int, Meta(ge=0, le=20)]
    """Its strength in difficulty dice. 0 clears the air."""


class Difficulty(Command):
    """Switch to a difficulty preset."""

    command: Literal["difficulty"]
    preset: PresetName
    """`kids`, `normal`, `expert` or one of the venue's own."""


_OnZones = Arm | Disarm | Trigger | Veto | Undo | Stench
_OnTheGame = Reset | Pause | Resume | Release | Ready | WalkTest | Difficulty
_OnInputs = Trip | Bypass | Mute
_OnCharacters = Place | Grant | Revoke | Posture | Learn | Search | Roll
AnyCommand = Annotated[_OnZones | _OnTheGame | _OnInputs | _OnCharacters, OneOf("command")]


class BadCommand(Exception):
    """A command that cannot be understood, with as much of it as the answer needs."""

    def __init__(self, reason: str, given: object = None) -> None:
        super().__init__(reason)
        fields = given if isinstance(given, dict) else {}
        word, ref = fields.get("command"), fields.get("ref")
        self.command = word[:40] if isinstance(word, str) else None
        self.ref = ref if isinstance(ref, str | int) and len(str(ref)) <= 200 else None


def parse_command(fields: object, scope: Scope) -> AnyCommand:
    try:
        command: AnyCommand = read(AnyCommand, fields, scope)
    except ValidationError as invalid:
        raise BadCommand(str(invalid), fields) from None
    return command


def read_command(payload: bytes, scope: Scope) -> AnyCommand:
    """Reads a command from the network: a JSON object, or one word."""
    if len(payload) > LARGEST_COMMAND:
        raise BadCommand(f"a command is at most {LARGEST_COMMAND} bytes, and this one has {len(payload)}")
    text = payload.decode("utf-8-sig", errors="replace").strip()
    try:
        given = from_json(text) if text.startswith(("{", "[", '"')) else text
    except ValueError as error:
        raise BadCommand(str(error)) from None
    return parse_command({"command": given} if isinstance(given, str) else given, scope)
