"""Reads a venue file, or reports all of its errors at once."""

import copy
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from tocsin.rules.yags_gear import GEAR
from tocsin.schema.errors import BadFile, KeyPath, Problem, ValidationError, quoted
from tocsin.schema.reader import DEEPEST_NESTING, TOO_DEEP, layers_of, read
from tocsin.schema.scope import Scope, normalise
from tocsin.venue.fields import PATH_ADVICE
from tocsin.venue.game.difficulty import BUILT_IN
from tocsin.venue.model import Venue, VenueFile

LARGEST_FILE = 4 * 2**20
_TABLES_WITH_SECRETS = {"mqtt", "console", "links", "http", "home-assistant"}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
        if len(text) > LARGEST_FILE:
            reason = "it is over the limit of 4 MiB"
        elif re.search(r"""(?:\.[ "']*+\w++[ "']*+){100}""", text):  # Many dots make the parser slow.
            reason = TOO_DEEP
        elif not (reason := _why_too_large(tables := tomllib.loads(text))):
            return tables
    except OSError as error:
        reason = f"it cannot be read: {error.strerror}"
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text: save it again with the encoding UTF-8"
    except RecursionError:
        reason = TOO_DEEP
    except ValueError as error:
        reason = f"it is not valid TOML: {error}{_likely_cause(text, str(error))}"
    raise BadFile(path, [Problem((), reason)])


def _why_too_large(tables: dict[str, Any]) -> str:
    """Why the tables are too large for Python to print in a message, or nothing if they are not."""
    if len(layers := layers_of(tables)) > DEEPEST_NESTING:
        return TOO_DEEP
    if any(isinstance(value, int) and value.bit_length() > 64 for value in chain(*layers)):
        return "it has a whole number of more than 64 bits"
    return ""


def _likely_cause(text: str, error: str) -> str:
    """The usual mistake at the place that the parser names. It quotes no value, which may be a secret."""
    if not (place := re.search(r"line (\d+), column (\d+)", error)):
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
    key = re.match(r"\s*([\w.-]+)\s*=", line)
    shown = f" at the key {quoted(key[1])}" if key else ""
    if not (char := line[column - 1 : column]).isascii():
        return f"{shown}: retype the {unicodedata.name(char, 'odd character').lower()} with a plain keyboard"
    if "\\" in line:
        return f"{shown}: {PATH_ADVICE}"
    if re.match(r"[^=]+=\s*[\w.]", line):
        return f"{shown}: words, distances and durations go in quotes, and true and false in lower case"
    if "Invalid statement" in error:
        return f"{shown}: a line holds a [table], a key = value or a # comment"
    return shown


def load_venue(path: Path | str) -> Venue:
    path = Path(path)
    return parse_venue(read_toml(path), folder=path.absolute().parent, source=path)


def parse_venue(tables: dict[str, Any], *, folder: Path | None = None, source: object = "the venue") -> Venue:
    scope = _scope_of(tables, folder)
    problems = []
    try:
        file = read(VenueFile, tables, scope)
    except ValidationError as invalid:
        problems = list(invalid.problems())
        file = _valid_part(tables, scope)
    source_tables = {
        key: value for key, value in tables.items() if normalise(key) not in _TABLES_WITH_SECRETS
    }
    file = replace(file, zones={name: zone.with_defaults(file.game) for name, zone in file.zones.items()})
    venue = Venue(**asdict(file), scope=scope, source=source_tables)
    reported = {problem.path for problem in problems}
    between_tables = chain(_missing_tables(scope), venue.problems())
    problems += [problem for problem in between_tables if problem.path not in reported]
    if problems:
        raise BadFile(source, problems)
    return venue


def _scope_of(tables: dict[str, Any], folder: Path | None) -> Scope:
    """Names come from the raw tables, so an error in one table causes none in those that refer to it."""
    by_key = {normalise(key): value for key, value in tables.items() if isinstance(value, dict)}

    def names(*keys: str) -> dict[str, None]:
        return {name: None for key in keys for name in by_key.get(key, ())}

    return Scope(
        {
            "zone": names("zones"),
            "input": names("inputs"),
            "sensor": names("sensors"),
            "watcher": names("sensors", "sentries"),
            "character": names("characters"),
            "object": names("objects"),
            "output": names("outputs"),
            "gear": dict.fromkeys(GEAR) | names("gear"),
            "preset": dict.fromkeys(BUILT_IN) | names("difficulty"),
        },
        folder,
    )


def _missing_tables(scope: Scope) -> Iterator[Problem]:
    for kind, key, example in (
        ("zone", "zones", "hall"),
        ("input", "inputs", "hall_pir"),
        ("watcher", "sensors", "hall_motion"),
    ):
        if not scope.names[kind]:
            yield Problem((key,), f"a venue needs at least one {kind}, such as [{key}.{example}]")


def _valid_part(tables: dict[str, Any], scope: Scope) -> VenueFile:
    """The venue without the keys that have errors, so that conflicts between the rest can be found too."""
    tables = {normalise(key): copy.deepcopy(value) for key, value in tables.items()} | {"name": "sound-part"}
    while True:
        try:
            return read(VenueFile, tables, scope)
        except ValidationError as invalid:
            _remove_errors(tables, [path for path, _ in invalid.field_errors])


def _remove_errors(table: dict[str, Any], paths: list[KeyPath]) -> None:
    """Remove the last key along each error's path that is really in the file."""
    spellings = {normalise(key): key for key in table}
    rests: dict[str, list[KeyPath]] = {}
    for first, *rest in paths:
        if (key := first if first in table else spellings.get(normalise(first))) is not None:
            rests.setdefault(str(key), []).append(tuple(rest))
    for key, deeper in rests.items():
        inner = table[key]
        known = set(map(normalise, inner)) if isinstance(inner, dict) else set()
        if all(rest and normalise(rest[0]) in known for rest in deeper):
            _remove_errors(inner, deeper)
        else:
            del table[key]
