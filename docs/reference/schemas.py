"""JSON Schemas from the models. They describe values as a user writes them, not as they are held."""

import ast
import inspect
from enum import EnumType
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Meta

from tocsin.engine.events import AnyEvent
from tocsin.schema.table import Table
from tocsin.schema.units import format_distance, readable_duration
from tocsin.schema.validators import Before, Parsed
from tocsin.venue.broker import Broker
from tocsin.venue.commands import AnyCommand
from tocsin.venue.console import Address
from tocsin.venue.model import VenueFile


def options_of(schema):
    options = schema.get("anyOf")
    return [leaf for option in options for leaf in options_of(option)] if options else [schema]


@cache
def meanings_in(model):
    """The string under each field. Python drops those strings, so they are read from the source."""
    meanings = {}
    for base in reversed(model.__mro__):
        has_source = base.__name__ in vars(inspect.getmodule(base))  # A game's tables have no source.
        if has_source and base.__module__.startswith("tocsin"):
            for field, below in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
                if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                    meanings[field.target.id] = " ".join(below.value.value.split())
    return meanings


class Tables:
    """Gathers the definition of each table that it meets."""

    def __init__(self):
        self.definitions = {}

    def schema(self, kind):
        bare, *validators = get_args(kind) if get_origin(kind) is Annotated else (kind,)
        if bare == get_args(AnyCommand)[0] and kind != AnyCommand:  # The command of a link.
            return {"anyOf": [{"type": "string"}, {"type": "object", "required": ["command"]}]}
        for validator in validators:
            if isinstance(validator, Parsed):
                return self.schema(validator.written_as)
        shape = self._plain_schema(
            bare, [validator for validator in validators if isinstance(validator, Meta)]
        )
        others = [
            self.schema(validator.also)
            for validator in validators
            if isinstance(validator, Before) and validator.also
        ]
        return {"anyOf": [shape, *others]} if others else shape

    def _plain_schema(self, kind, limits):
        def plain(kind):
            return msgspec.json.schema(Annotated[kind, *limits] if limits else kind)

        origin, parts = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            options = [self.schema(part) for part in parts if part is not NoneType]
            return {"anyOf": [*options, {"type": "null"}] if NoneType in parts else options}
        if origin is Literal or isinstance(kind, EnumType):
            return {"enum": list(map(str, parts or kind)), **plain(str)}
        if origin is tuple and parts[-1] is not ...:
            return {**plain(list), "prefixItems": list(map(self.schema, parts)), "minItems": 2, "maxItems": 2}
        if origin in (tuple, list):
            return {**plain(list), "items": self.schema(parts[0])}
        if origin is dict:
            return {**plain(dict), "additionalProperties": self.schema(parts[1])}
        if isinstance(kind, type) and issubclass(kind, Table):
            self.definitions[kind.__name__] = self.table(kind)
            return {"$ref": f"#/$defs/{kind.__name__}"}
        return plain(kind)

    def table(self, kind):
        keys = msgspec.structs.fields(kind)
        return {
            "title": kind.__name__,
            "description": inspect.getdoc(kind),
            "type": "object",
            "properties": {key.encode_name: self._key(key, meanings_in(kind).get(key.name)) for key in keys},
            "required": [key.encode_name for key in keys if key.required],
            "additionalProperties": False,
        }

    def _key(self, key, meaning):
        shape = self.schema(key.type) | ({"description": meaning} if meaning else {})
        if key.default in (None, msgspec.NODEFAULT) or isinstance(key.default, Table):
            return shape
        return {**shape, "default": as_written(key.default, shape)}


def as_written(default, shape):
    formats = {option.get("format") for option in options_of(shape)}
    match default:
        case Broker():
            return default.scheme
        case Address():
            return str(default)
        case int() if "time-span" in formats:
            return readable_duration(default).replace(" ", "")
        case int() if "distance" in formats:
            return format_distance(default)
    return default


def venue_schema():
    tables = Tables()
    return tables.table(VenueFile) | {"$defs": tables.definitions}


def command_schema():
    tables = Tables()
    return tables.schema(AnyCommand) | {"$defs": tables.definitions}


def event_schema():
    events = get_args(AnyEvent)
    options, definitions = msgspec.json.schema_components(events)
    for event in events:
        shape = definitions[event.__name__]
        for key, meaning in meanings_in(event).items():
            shape["properties"][key]["description"] = meaning
        shape["properties"] = {
            "type": {"const": event.type},
            "time": {"type": "string", "format": "date-time"},
            **shape["properties"],
        }
        shape["required"] = list(shape["properties"])
    return {"anyOf": options, "$defs": definitions}
