"""Validators go in `Annotated`. They say how a value is written when its type and limits do not.

Each validator wraps those to its left. Its function may raise ValueError, with a message for the user.
"""

from collections.abc import Callable
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields

from tocsin.schema.scope import Scope
from tocsin.schema.table import Table

Reader = Callable[[Any, Scope | None], Any]
"""Converts what a user wrote. Without a scope, names and paths are not checked."""


class Before(Struct, frozen=True):
    """Converts what was written, before it is read."""

    convert: Callable[[Any], Any]
    also: Any = None
    """The type of what else it lets a user write, for the JSON Schema."""


class After(Struct, frozen=True):
    """Checks the value that was read, and gives the one to keep."""

    check: Callable[[Any], Any]


class InScope(Struct, frozen=True):
    """Like `After`, for a check that needs the venue's names or its folder."""

    check: Callable[[Any, Scope], Any]


class Parsed(Struct, frozen=True):
    """A value that is written as one type and held as another."""

    parse: Callable[[Any], Any]
    written_as: Any = str


class ReadBy(Struct, frozen=True):
    """A union of tables that takes more than one key to tell apart."""

    read: Reader


class OneOf(Struct, frozen=True):
    """A union of tables that one key tells apart, such as an input's `type`."""

    key: str

    def choices(self, union: Any) -> dict[str, type[Table]]:
        choices = {}
        for table in get_args(union):
            tag = next(entry.type for entry in fields(table) if entry.name == self.key)
            choices.update(dict.fromkeys(map(str, get_args(tag) or tag), table))
        return choices
