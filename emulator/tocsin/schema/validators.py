"""Marks for `Annotated`, which say how a value is written where its type and limits do not.

Each mark wraps those to its left. Any of their functions may raise ValueError, in words for the user.
"""

from collections.abc import Callable
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields

from tocsin.schema.scope import Scope
from tocsin.schema.table import Table

Reader = Callable[[Any, Scope | None], Any]
"""From what a user wrote to what it means. With no scope, names and paths are taken as they are."""


class _Mark(Struct, frozen=True):
    pass


class Before(_Mark, frozen=True):
    """Mends what was written, before it is read."""

    mend: Callable[[Any], Any]
    also: Any = None
    """The type of what else it lets a user write, for the JSON Schema."""


class After(_Mark, frozen=True):
    """Checks the value that was read, and gives the one to keep."""

    check: Callable[[Any], Any]


class InScope(_Mark, frozen=True):
    """The same, for a check that needs the venue's names or its folder."""

    check: Callable[[Any, Scope], Any]


class Parsed(_Mark, frozen=True):
    """A value that is written as one type and held as another."""

    parse: Callable[[Any], Any]
    written_as: Any = str


class ReadBy(_Mark, frozen=True):
    """A union of tables that takes more than one key to tell apart."""

    read: Reader


class OneOf(_Mark, frozen=True):
    """A union of tables that one key tells apart, such as an input's `type`."""

    key: str

    def choices(self, union: Any) -> dict[str, type[Table]]:
        choices = {}
        for table in get_args(union):
            tag = next(entry.type for entry in fields(table) if entry.name == self.key)
            choices.update(dict.fromkeys(map(str, get_args(tag) or tag), table))
        return choices
