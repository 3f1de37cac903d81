"""Text with `{field}` in it, and how a value is made safe for the place where it is inserted."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any
from urllib.parse import quote

from tocsin.schema.validators import Parsed

Values = Mapping[str, object]
Escape = Callable[[str], str]

# Other braces are plain text, so that JSON needs none doubled.
FIELD = re.compile(r"\{ *([A-Za-z_][\w.-]*) *\}")
LARGEST_PAYLOAD = 4096
_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*|\[([\s\d,.\[{-]|true|false|null)*)"')


def fields_in(template: object) -> Iterator[str]:
    """The fields named in a text, or anywhere in a table or list."""
    match template:
        case str():
            yield from (name.lower() for name in FIELD.findall(template))
        case dict() | list():
            for part in [*template, *template.values()] if isinstance(template, dict) else template:
                yield from fields_in(part)


def fill(template: str, values: Values, escape: Escape = str) -> str:
    return FIELD.sub(lambda found: escape(_text(values[found[1].lower()])), template)


def fill_data(template: Any, values: Values) -> Any:
    """A field alone in its quotes keeps its type: `"{suspicion}"` gives a number."""
    match template:
        case str() if alone := FIELD.fullmatch(template):
            return values[alone[1].lower()]
        case str():
            return fill(template, values)
        case dict():
            return {fill(key, values): fill_data(part, values) for key, part in template.items()}
        case list():
            return [fill_data(part, values) for part in template]
        case _:
            return template


def fill_payload(template: object, values: Values) -> str:
    if isinstance(template, str):
        return fill(template, values)
    return json.dumps(fill_data(template, values), ensure_ascii=False)


def for_url(text: str) -> str:
    """Servers treat `..` as the parent folder however it is encoded, so dots alone are replaced."""
    return quote(text, safe="") if text.strip(".") else "_" * len(text)


def for_topic(text: str) -> str:
    return "".join(char if char.isprintable() and char not in "/+#$" else "_" for char in text) or "_"


def for_osc(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text, flags=re.ASCII) or "_"


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _payload(given: object) -> object:
    """JSON written as text becomes data, so that what is put into it is escaped for it."""
    if isinstance(given, str) and _LOOKS_LIKE_JSON.match(given):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise ValueError(
                'it starts like JSON and is not: put each field in quotes, as in {"level": "{suspicion}"}'
            ) from None
    try:
        encoded = json.dumps(given, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError):
        raise ValueError("should be text, a number, or a list or table of those") from None
    if len(encoded) > LARGEST_PAYLOAD or encoded.count(b"[") + encoded.count(b"{") > 200:
        raise ValueError(f"is over the limit of {LARGEST_PAYLOAD} bytes, or of 200 brackets")
    return given


Payload = Annotated[
    object,
    Parsed(_payload, written_as=str | float | bool | list[Any] | dict[str, Any]),
]
