"""A table is a frozen record whose fields are the keys that a user may write."""

from typing import Any, dataclass_transform

from msgspec import Struct, StructMeta, field


class _ByKeyword(StructMeta):
    """Makes every field keyword-only. msgspec does not pass that setting on to subclasses."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **settings: Any) -> Any:
        return super().__new__(cls, name, bases, body, kw_only=True, **settings)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class Table(Struct, metaclass=_ByKeyword, frozen=True, dict=True, omit_defaults=True):
    """A table of the venue file, a scenario step or a command.

    The string under a field is its meaning in the reference. Only the reader validates a table. A table
    that is built in code is not validated.
    """

    @property
    def written(self) -> frozenset[str]:
        """The fields that the user gave. It is empty for a table that was built in code or by `replace`."""
        return frozenset(vars(self).get("written", ()))

    def validate(self) -> None:
        """Raises ValueError, or a `key_error`, if the keys are each valid but make no sense together."""
