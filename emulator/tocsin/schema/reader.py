"""Converts what a user wrote into tables, or reports everything that is wrong with it.

msgspec checks each value's type and limits, but it stops at the first error and accepts only exact
spellings. So this module walks through the file itself. It builds one reader function for each type, from
the type's annotations and validators. Keys and fixed words ignore letter case, and every error is collected
together with the path of its key.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import EnumType
from functools import cache, partial
from types import NoneType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, overload

import msgspec
from msgspec import Meta
from msgspec.structs import FieldInfo, fields

from tocsin.schema.errors import NO_TABLE, FieldError, Unknown, ValidationError, closest, expected, quoted
from tocsin.schema.scope import Scope, normalise
from tocsin.schema.table import Table
from tocsin.schema.validators import After, Before, InScope, OneOf, Parsed, ReadBy, Reader

T = TypeVar("T")
DEEPEST_NESTING = 32
TOO_DEEP = f"its lists or tables are nested more than {DEEPEST_NESTING} deep"
_FLAGS = dict.fromkeys(("yes", "y", "on", "t"), True) | dict.fromkeys(("no", "n", "off", "f"), False)


@overload
def read(kind: type[T], given: object, scope: Scope | None = None) -> T: ...
@overload
def read(kind: object, given: object, scope: Scope | None = None) -> Any: ...
def read(kind: Any, given: object, scope: Scope | None = None) -> Any:
    """Raises ValidationError."""
    try:
        return _reader_of(kind)(given, scope)
    except ValueError as error:
        raise ValidationError(_field_errors_of(error)) from None


def from_json(text: str | bytes) -> Any:
    """Raises ValueError."""
    try:
        given = msgspec.json.decode(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError as error:
        raise ValueError(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
    if len(layers_of(given)) > DEEPEST_NESTING:
        raise ValueError(TOO_DEEP)
    return given


def layers_of(given: object) -> list[list[Any]]:
    """The values at each depth. Parsers accept deeper nesting than Python can print in a message."""
    layers = [[given]]
    while layers[-1]:
        groups = (value for value in layers[-1] if isinstance(value, dict | list))
        layers.append(
            [part for group in groups for part in (group.values() if isinstance(group, dict) else group)]
        )
    return layers[:-1]


@cache
def _reader_of(kind: Any) -> Reader:
    bare, *validators = get_args(kind) if get_origin(kind) is Annotated else (kind,)
    limits = [validator for validator in validators if isinstance(validator, Meta)]
    return _validating_reader(
        bare, [validator for validator in validators if validator not in limits], limits
    )


def _validating_reader(kind: Any, validators: list[Any], limits: list[Meta]) -> Reader:
    """The last validator wraps a reader that is built from those before it."""
    match validators:
        case [*rest, Before(convert)]:
            inner = _validating_reader(kind, rest, limits)
            return lambda given, scope: inner(convert(given), scope)
        case [*rest, After(check)]:
            inner = _validating_reader(kind, rest, limits)
            return lambda given, scope: check(inner(given, scope))
        case [*rest, InScope(resolve)]:
            inner = _validating_reader(kind, rest, limits)
            return lambda given, scope: resolve(inner(given, scope), scope) if scope else inner(given, None)
        case [*_, Parsed(parse)]:
            return lambda given, _: parse(given)
        case [*_, ReadBy(reader)]:
            return reader
        case [*_, OneOf() as one_of]:
            return partial(_one_of, one_of.key, one_of.choices(kind))
    return _plain_reader(kind, limits)


def _plain_reader(kind: Any, limits: list[Meta]) -> Reader:
    def limited(plain: Any) -> Any:
        return Annotated[plain, *limits] if limits else plain

    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal or isinstance(kind, EnumType):
        return partial(_word, {normalise(word): word for word in parts or kind})
    if origin is tuple:
        return partial(_list, limited(list), _reader_of(parts[0]))
    if origin is dict:
        return partial(_entries, limited(dict), _reader_of(parts[0]), _reader_of(parts[1]))
    if NoneType in parts and len(parts) == 2:
        inner = _reader_of(parts[parts[0] is NoneType])
        return lambda given, scope: None if given is None else inner(given, scope)
    if isinstance(kind, type) and issubclass(kind, Table):
        return partial(_table, kind)
    return partial(_value, kind, limited(kind))


def _value(kind: Any, limited: Any, given: Any, _: Scope | None = None) -> Any:
    """A number or a flag may come as text, as all do from the command line."""
    with suppress(ValueError):
        value = given
        if isinstance(given, str) and kind in (int, float):
            value = float(given)
        elif isinstance(given, str) and kind is bool:
            value = _FLAGS.get(normalise(given), given.strip())
        value = msgspec.convert(value, limited, strict=False)
        if kind is not float or math.isfinite(value):
            return value
    raise ValueError(expected(limited, given))


def _word(words: dict[str, Any], given: Any, _: Scope | None) -> Any:
    if isinstance(given, str) and normalise(given) in words:
        return words[normalise(given)]
    raise Unknown(f"{quoted(given)} is not allowed", given, list(map(str, words.values())))


def _list(limited: Any, read_item: Reader, given: Any, scope: Scope | None) -> tuple[Any, ...]:
    items = _value(list, limited, given)
    return tuple(_each(((index, read_item, item) for index, item in enumerate(items)), scope))


def _entries(limited: Any, read_key: Reader, read_value: Reader, given: Any, scope: Scope | None) -> Any:
    """A table whose keys the user chooses."""
    seen = set()

    def read_new_key(key: str, scope: Scope | None) -> str:
        if (name := read_key(key, scope)) in seen:
            raise ValueError(_twice(name))
        seen.add(name)
        return str(name)

    entries = _value(dict, limited, given).items()
    parts = (part for key, value in entries for part in ((key, read_new_key, key), (key, read_value, value)))
    values = _each(parts, scope)
    return dict(zip(values[::2], values[1::2], strict=True))


def _one_of(key: str, tables: dict[str, type[Table]], given: Any, scope: Scope | None) -> Table:
    if not isinstance(given, dict):
        raise ValueError(NO_TABLE)
    word = given.get(key, next((given[each] for each in given if normalise(each) == key), None))
    table = tables.get(str(word)) or next(
        (tables[tag] for tag in tables if normalise(tag) == normalise(word)), None
    )
    if table is None:
        message = "is required" if word is None else f"{quoted(word)} is unknown"
        raise ValidationError([((key,), Unknown(message, word or "", tables))])
    return _table(table, given, scope)


def _table(kind: type[Table], given: Any, scope: Scope | None) -> Table:
    if not isinstance(given, dict):
        raise ValueError(NO_TABLE)
    keys, spellings = _keys_of(kind), kind.__struct_encode_fields__
    written: dict[_Key, Any] = {}
    field_errors: list[FieldError] = []
    for spelling, value in given.items():
        if (key := keys.get(normalise(spelling))) is None:
            field_errors.append(((spelling,), Unknown("unknown key", spelling, spellings)))
        elif key in written or (spelling != key.spelling and key.spelling in given):
            field_errors.append(((spelling,), ValueError(_twice(key.spelling))))
        else:
            written[key] = value
    if missing := [key.spelling for key in keys.values() if key.required and key not in written]:
        meant = {closest(path[0], spellings) for path, _ in field_errors}  # A misspelled key gives one error.
        field_errors += [
            ((spelling,), ValueError("is required")) for spelling in missing if spelling not in meant
        ]
    values = _each(((key.spelling, key.read, value) for key, value in written.items()), scope, field_errors)
    # msgspec leaves a default out of what it writes only if it is the very same object.
    table = kind(
        **{key.name: value for key, value in zip(written, values, strict=True) if value != key.default}
    )
    vars(table)["written"] = tuple(key.name for key in written)
    table.validate()
    return table


class _Key:
    def __init__(self, entry: FieldInfo) -> None:
        self.name, self.spelling, self.read = entry.name, entry.encode_name, _reader_of(entry.type)
        self.required, self.default = entry.required, entry.default


@cache
def _keys_of(kind: type[Table]) -> dict[str, _Key]:
    return {normalise(entry.encode_name): _Key(entry) for entry in fields(kind)}


def _each(
    parts: Iterable[tuple[str | int, Reader, Any]], scope: Scope | None, more: Sequence[FieldError] = ()
) -> list[Any]:
    """Reads every part. If any fails, raises all of their errors, each under its key or index."""
    values, field_errors = [], []
    for place, reader, given in parts:
        try:
            values.append(reader(given, scope))
        except ValueError as error:
            field_errors += [((place, *path), cause) for path, cause in _field_errors_of(error)]
    if field_errors or more:
        raise ValidationError([*field_errors, *more])
    return values


def _field_errors_of(error: ValueError) -> list[FieldError]:
    return error.field_errors if isinstance(error, ValidationError) else [((), error.with_traceback(None))]


def _twice(key: str) -> str:
    return f"{quoted(key)} is given twice, in two spellings"
