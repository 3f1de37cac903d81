"""What is wrong with a file or a command, in words that say how to fix it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from typing import Any

import msgspec

KeyPath = tuple[str | int, ...]
FieldError = tuple[KeyPath, ValueError]
MOST_ERRORS_IN_A_LINE = 5
MOST_CHOICES_LISTED = 40
MOST_LONG_SEARCHES = 10
"""A "did you mean" among thousands of names is slow, so only a file's first few errors get one."""
NO_TABLE = "should be a table of keys and values"
_NOUNS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "null": "null",
}


@dataclass(frozen=True)
class Problem:
    """One error or warning, and the key that it is about."""

    path: KeyPath
    message: str

    def within(self, *path: str | int) -> "Problem":
        return Problem((*path, *self.path), self.message)

    def __str__(self) -> str:
        # People count a file's steps and a list's items from 1.
        parts = (f"[{part + 1}]" if isinstance(part, int) else f".{_key(part)}" for part in self.path)
        where = "".join(parts).removeprefix(".")
        return f"{where}: {self.message}" if where else self.message


class BadFile(Exception):
    """A venue or scenario that cannot be used, with everything that is wrong with it."""

    def __init__(self, source: object, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        count = "1 error" if len(self.problems) == 1 else f"{len(self.problems)} errors"
        super().__init__("\n  ".join([f"{source} has {count}:", *map(str, self.problems)]))


class Unknown(ValueError):
    """A word or name that is not one of its choices. `ValidationError` adds a suggestion."""

    def __init__(self, message: str, given: object, choices: Collection[str]) -> None:
        super().__init__(message)
        self.given, self.choices = given, choices


class ValidationError(ValueError):
    """Something written that does not fit its type, in one or more places."""

    def __init__(self, field_errors: list[FieldError]) -> None:
        self.field_errors = field_errors

    def problems(self) -> Iterator[Problem]:
        long_searches = 0
        for path, cause in self.field_errors:
            message = str(cause)
            if isinstance(cause, Unknown):
                is_long = len(cause.choices) > MOST_CHOICES_LISTED
                if is_long:
                    long_searches += 1
                if not is_long or long_searches <= MOST_LONG_SEARCHES:
                    message += f"; {suggest(cause.given, cause.choices)}"
            yield Problem(path, message)

    def __str__(self) -> str:
        return "; ".join(map(str, islice(self.problems(), MOST_ERRORS_IN_A_LINE)))


def key_error(key: str, message: str) -> ValidationError:
    """An error that a table raises against one of its keys."""
    return ValidationError([((key,), ValueError(message))])


def quoted(value: object) -> str:
    """A user's value for a message: short, on one line, with no control characters."""
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def suggest(given: object, choices: Collection[str]) -> str:
    """The closest choice and the list of all choices, for the end of a message."""
    if not choices:
        return "there are none"
    listed = ", ".join(islice(choices, MOST_CHOICES_LISTED))
    if len(choices) > MOST_CHOICES_LISTED:
        listed += ", ..."
    if close := closest(given, choices):
        return f"did you mean {close!r}?" + (f" (choose from {listed})" if len(choices) > 1 else "")
    return f"choose from {listed}"


def closest(given: object, choices: Collection[str]) -> str | None:
    word = str(given)[:80].lower()
    completions = [choice for choice in choices if len(word) > 2 and choice.startswith(word)]
    return next(iter(completions if len(completions) == 1 else get_close_matches(word, choices, n=1)), None)


def expected(kind: object, given: object) -> str:
    """Why a value is not of this plain type, or not within its limits."""
    shape = msgspec.json.schema(kind)
    for held, unit, counted in (
        (list, "Items", ""),
        (dict, "Properties", ""),
        (str, "Length", " characters"),
    ):
        if isinstance(given, held) and len(given) > (most := shape.get(f"max{unit}", len(given))):
            return f"has more than the limit of {most}{counted}"
        if isinstance(given, held) and len(given) < (least := shape.get(f"min{unit}", 0)):
            return f"needs at least {least}, and has {len(given)}" if given else "should not be empty"
    if shape.get("type") == "object":  # The value is not quoted, because it may be a password.
        return NO_TABLE
    options = (_NOUNS[option["type"]] + range_of(option) for option in shape.get("anyOf", [shape]))
    return f"should be {' or '.join(options)}, not {quoted(given)}"


def range_of(shape: Mapping[str, Any]) -> str:
    """The bounds in a number's JSON Schema, to follow its noun."""

    def figure(bound: str) -> str:
        return f"{shape[bound]:,f}".rstrip("0").rstrip(".")

    if "exclusiveMinimum" in shape:
        return f" above {figure('exclusiveMinimum')} and up to {figure('maximum')}"
    if "minimum" in shape:
        return f" from {figure('minimum')}" + (f" to {figure('maximum')}" if "maximum" in shape else " up")
    return ""


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]{1,64}", key) else quoted(key)
