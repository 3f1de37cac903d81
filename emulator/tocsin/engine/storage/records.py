"""The journal's format: JSON Lines, each line one record.

A file opens with a `start` and a `snapshot`, and so does every later run of the daemon in it.
A `step` is written only after the engine has dealt with its message, so replaying steps never
reruns a message that crashed it.
"""

import zlib
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tocsin.engine import messages
from tocsin.engine.messages import Interruption, Message
from tocsin.venue import Venue, parse_venue
from tocsin.venue.commands import BadCommand, Command, parse_command
from tocsin.venue.outputs.rule import OutputRule

FORMAT = 3
SNAPSHOT_LINE = b'\n{"kind":"snapshot"'
DELIVERED_LINE = b'\n{"kind":"delivered"'

_MESSAGES: dict[str, type[Message]] = {
    "reading": messages.Reading,
    "condition": messages.HealthReport,
    "blank": messages.Blank,
    "screen": messages.Screen,
    "trouble": messages.ServiceFault,
    "unreadable": messages.RefusedCommand,
    "started": messages.Started,
    "tick": messages.Tick,
}
_NAMES = {message: name.encode() for name, message in _MESSAGES.items()}


class BadRecord(Exception):
    """A line that this release cannot read."""


class DamagedRecord(BadRecord):
    """A line that is not a record of this format."""


class NewerFormat(BadRecord):
    """A journal from a later release."""


class Position(Struct, frozen=True, order=True, array_like=True):
    """A place in a venue's journals."""

    file: int
    offset: int


class _Record(Struct, frozen=True, tag_field="kind", tag=str.lower):
    pass


class _AnyStart(Struct, tag_field="kind", tag="start"):
    """The part of a `start` that every format will have."""

    format: int


class Start(_Record, frozen=True):
    """The venue that the following records were played under."""

    format: int
    tocsin: str
    time: str
    boot: str | None
    """Differs after each boot of the machine, if the system provides it."""
    venue: dict[str, Any]
    outputs: dict[str, OutputRule] | None = None
    """What the engine knew of every output, since `venue` has no links and no sounds. None in format 1."""
    game: int | None = None
    """The number of the game that these records belong to. None in format 1."""
    gap: bool = False
    """Whether part of this game went unrecorded before this point."""
    uptime_ms: int | None = None
    """The time since the machine booted. Unlike `time`, it never jumps. None in format 1."""
    pause: Interruption | None = None
    """Why the `started` step that follows will pause the game, in case the daemon dies before that step."""

    def read_venue(self) -> Venue:
        """Raises BadFile."""
        return replace(parse_venue(self.venue), recorded_outputs=self.outputs)


class End(_Record, frozen=True):
    """The last record of a game. Format 1 has none."""

    time: str
    by: Literal["reset", "new_game"]
    """`new_game` if a start with a feed replaced it."""


class Snapshot(_Record, frozen=True):
    start: int
    """The offset of the `start` that it belongs to."""
    delivered: Position
    state: dict[str, Any]
    checksum: int | None = None
    """`line` fills it in, and `read_record` checks it. None in format 1."""

    def expected_checksum(self) -> int:
        return zlib.crc32(msgspec.json.encode([self.start, self.delivered, self.state]))


class Delivered(_Record, frozen=True):
    """The broker has acknowledged every event before this position."""

    upto: Position
    time: str | None = None
    uptime_ms: int | None = None
    """With `time`, it tells the next start how long the daemon was away. Both are None in format 1."""


class Step(_Record, frozen=True):
    """One message, and the events that it gave, as they were published."""

    at: int
    type: str
    fields: dict[str, Any]
    events: list[dict[str, Any]]

    @property
    def is_reset(self) -> bool:
        return self.type == "command" and self.fields.get("command") == "reset"

    def message(self, venue: Venue) -> Message:
        """Raises DamagedRecord if it is malformed, or names something that `venue` does not have."""
        try:
            if self.type == "command":
                return parse_command(self.fields, venue.scope)
            message: Message = msgspec.convert(self.fields, _MESSAGES[self.type])
        except (BadCommand, KeyError, ValueError) as error:
            raise DamagedRecord(f"its {self.type} makes no sense: {str(error).splitlines()[0]}") from None
        about_an_input = messages.Reading | messages.HealthReport | messages.Blank
        if isinstance(message, about_an_input) and message.input not in venue.inputs:
            raise DamagedRecord(f"no input is named {message.input!r}")
        return message


Record = Start | End | Snapshot | Delivered | Step
_RECORDS = msgspec.json.Decoder(Record)


def line(record: Start | End | Snapshot | Delivered) -> bytes:
    if isinstance(record, Snapshot):
        record = replace(record, checksum=record.expected_checksum())
    return msgspec.json.encode(record) + b"\n"


def step_line(at: int, message: Message, events: list[bytes]) -> bytes:
    """Takes the events already encoded, as the broker gets them, to encode each only once."""
    if isinstance(message, Command):
        name, fields = b"command", msgspec.json.encode(message.to_dict())
    else:
        name, fields = _NAMES[type(message)], msgspec.json.encode(message)
    layout = b'{"kind":"step","at":%d,"type":"%b","fields":%b,"events":[%b]}\n'
    return layout % (at, name, fields, b",".join(events))


def read_record(text: bytes) -> Record:
    """Raises BadRecord."""
    try:
        record: Record = _RECORDS.decode(text)
    except (ValueError, RecursionError):
        _refuse_a_later_format(text)
        raise DamagedRecord("it is not a journal record") from None
    if isinstance(record, Start):
        _refuse_a_later_format(text)
    elif isinstance(record, Snapshot) and record.checksum not in (None, record.expected_checksum()):
        raise DamagedRecord("its snapshot makes no sense: the checksum is wrong")
    return record


def _refuse_a_later_format(text: bytes) -> None:
    with suppress(ValueError, RecursionError):  # Then it is not a `start`.
        if (found := msgspec.json.decode(text, type=_AnyStart).format) > FORMAT:
            raise NewerFormat(f"it has format {found}, from a later Tocsin; this one reads {FORMAT}")
