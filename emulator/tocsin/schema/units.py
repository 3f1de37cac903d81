"""Distances and durations: strings with a unit in the file, whole millimetres and milliseconds here."""

import re
from decimal import ROUND_HALF_UP, Decimal
from math import ceil
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from tocsin.schema.errors import quoted, suggest
from tocsin.schema.validators import After, Parsed

_QUANTITY = re.compile(r"\s*(\d{1,15}(?:\.\d{0,15})?|\.\d{1,15})\s*([a-z]*)\s*", re.IGNORECASE | re.ASCII)


class _Measure(NamedTuple):
    example: str
    units: dict[str, Decimal]
    longest: str
    most: int

    def parse(self, value: object) -> int:
        found = _QUANTITY.fullmatch(" ".join(str(value).split()))
        if found is None:
            raise ValueError(
                f'{quoted(value)} should be one number (decimals with a point) and a unit: "{self.example}"'
            )
        number, unit = found[1], found[2].lower()
        if not unit:
            raise ValueError(f'{number} needs a unit, such as "{number}{self.example.lstrip("0123456789.")}"')
        if unit not in self.units:
            raise ValueError(f"unknown unit {unit!r}; {suggest(unit, self.units)}")
        whole = int((Decimal(number) * self.units[unit]).to_integral_value(ROUND_HALF_UP))
        if whole > self.most:
            raise ValueError(f"{quoted(value)} is over the limit of {self.longest}")
        return whole


def _units(*rows: tuple[str, str]) -> dict[str, Decimal]:
    return {name: Decimal(size) for names, size in rows for name in names.split()}


_LENGTH = _Measure(
    "4m",
    _units(
        ("mm", "1"),
        ("cm", "10"),
        ("m metre metres meter meters", "1000"),
        ("km", "1e6"),
        ("in", "25.4"),
        ("ft foot feet", "304.8"),
        ("yd", "914.4"),
    ),
    longest="a billion km",
    most=10**15,
)
_TIME = _Measure(
    "10s",
    _units(
        ("ms", "1"),
        ("s sec secs second seconds", "1000"),
        ("min mins minute minutes", "60000"),
        ("h hour hours", "3600000"),
    ),
    longest="30 days",
    most=30 * 24 * 3_600_000,
)

parse_distance = _LENGTH.parse
parse_duration = _TIME.parse


def format_distance(mm: int) -> str:
    return f"{mm}mm" if mm % 1000 else f"{mm // 1000}m"


def format_duration(ms: int) -> str:
    return f"{ms}ms" if ms % 1000 else f"{ms // 1000}s"


def readable_duration(ms: int) -> str:
    """A duration for people: `90 s`, `2 min`, `2 min 30 s`."""
    minutes, rest_ms = divmod(ms, 60_000)
    if minutes and not rest_ms:
        return f"{minutes} min"
    return f"{minutes} min {readable_duration(rest_ms)}" if minutes >= 2 else f"{ms / 1000:.10g} s"


def rounded_duration(ms: int) -> str:
    """The time that is left of something, rounded up to a whole second."""
    return readable_duration(1000 * ceil(ms / 1000))


def percent(chance: float) -> str:
    """Never rounds an uncertain chance to 0% or 100%."""
    return "<1%" if 0 < chance < 0.01 else ">99%" if 0.99 < chance < 1 else f"{int(chance * 100 + 0.5)}%"


def _positive(value: int) -> int:
    if value <= 0:
        raise ValueError("should be more than zero")
    return value


def _text(form: str, *examples: str) -> Any:
    return Annotated[str, Meta(examples=list(examples), extra_json_schema={"format": form})]


_DISTANCE, _DURATION = _text("distance", "4m", "13ft"), _text("time-span", "250ms", "10s", "2min")
Distance = Annotated[int, Parsed(parse_distance, _DISTANCE)]
Duration = Annotated[int, Parsed(parse_duration, _DURATION)]
Span = Annotated[Duration, After(_positive)]
"""A duration above zero."""
Reach = Annotated[Distance, After(_positive)]
"""A distance above zero."""


def duration_or(word: str) -> Parsed:
    """A validator for a duration above zero, or one fixed word in its place."""

    def parse(value: object) -> Any:
        if str(value).strip().lower() == word:
            return word
        try:
            return _positive(parse_duration(value))
        except ValueError as error:
            raise ValueError(f'{error}; or write "{word}"') from None

    return Parsed(parse, _DURATION | Literal[word])


SpanOrNever = Annotated[int | Literal["never"], duration_or("never")]
