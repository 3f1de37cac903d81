"""Builds tables of the venue file from the rules' sheets, so that no default or scale is written twice."""

import dataclasses
from functools import cached_property
from types import new_class
from typing import Annotated, Any, ClassVar, get_args, get_origin

from msgspec import Meta, field
from msgspec.structs import astuple

from tocsin.rules.sheet import Sheet, SheetError
from tocsin.schema.errors import key_error
from tocsin.venue.fields import Many
from tocsin.venue.view import VenueTable


class SheetTable(VenueTable):
    """A table that has a key for each field of one of the rules' sheets."""

    sheet_type: ClassVar[type[Sheet]]

    @cached_property
    def sheet(self) -> Sheet:
        given = dict(zip(self.__struct_encode_fields__, astuple(self), strict=True))
        return self.sheet_type(
            **{entry.name: given[entry.name] for entry in dataclasses.fields(self.sheet_type)}
        )

    def validate(self) -> None:
        try:
            _ = self.sheet
        except SheetError as error:
            raise key_error(error.key, str(error)) from None


def with_sheet(base: type[SheetTable], sheet: type[Sheet], name: str, about: str, **required: Any) -> Any:
    """A table with the keys of `base`, those that are `required`, and those of `sheet`."""
    kinds, defaults = required, {}
    for entry in dataclasses.fields(sheet):
        attribute = f"sheet_{entry.name}"  # The prefix avoids a clash with an attribute of `base`.
        kinds[attribute] = Annotated[_written_type(entry.type), scale_of(sheet, entry.name)]
        defaults[attribute] = field(default=entry.default, name=entry.name)
    return subclass(base, name, about, kinds, sheet_type=sheet, **defaults)


def subclass(base: type[SheetTable], name: str, about: str, kinds: dict[str, Any], **values: Any) -> Any:
    """A table that adds fields of these types to `base`. `values` are its defaults and class variables."""
    body = {"__module__": __name__, "__doc__": about, "__annotations__": kinds, **values}
    return new_class(name, (base,), exec_body=lambda namespace: namespace.update(body))


def scale_of(sheet: type[Sheet], name: str) -> Meta:
    """The meaning and the limits of one of a sheet's fields."""
    notes = sheet.__dataclass_fields__[name].metadata
    lowest, highest = notes.get("scale", (None, None))
    return Meta(ge=lowest, le=highest, description=notes["meaning"])


def _written_type(kind: Any) -> Any:
    many: Any = Many
    return many[get_args(kind)[0]] if get_origin(kind) is tuple else kind
