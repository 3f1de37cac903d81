"""Changes values in a venue file, and leaves the rest as its author typed it."""

import shutil
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from tocsin.schema.errors import BadFile, Problem
from tocsin.schema.scope import normalise
from tocsin.venue.loading import load_venue, parse_venue

BYTE_ORDER_MARK = "\ufeff"


def edit_venue(path: Path, changes: Mapping[tuple[str, ...], object]) -> None:
    """Set each key path, in a table that exists. On BadFile the file is untouched."""
    load_venue(path)  # it may have been saved again since the caller read it
    original = path.read_bytes().decode()
    document = tomlkit.parse(original.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n"))
    for (*tables, key), value in changes.items():
        table: Any = document
        for name in tables:
            if (table := table.get(_as_typed(name, table))) is None:
                raise BadFile(path, [Problem(tuple(tables), "is no longer in the file")])
        _set(table, _as_typed(key, table), value)
    text = document.as_string()
    parse_venue(tomllib.loads(text), folder=path.absolute().parent, source=path)

    # A new file is written and then renamed, so that a full disk cannot leave half a venue.
    target = path.resolve()
    draft = target.with_name(f".{target.name}.new")
    try:
        target.open("a").close()  # a rename would ignore that the file is read-only
        mark = BYTE_ORDER_MARK if original.startswith(BYTE_ORDER_MARK) else ""
        draft.write_text(mark + text, "utf-8", newline="\r\n" if "\r\n" in original else "\n")
        shutil.copymode(target, draft)
        old, new = target.stat(), draft.stat()
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):  # The daemon must still read it after sudo.
            shutil.chown(draft, old.st_uid, old.st_gid)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise BadFile(path, [Problem((), f"it cannot be written: {error.strerror}")]) from None


def _set(table: MutableMapping[str, Any], key: str, value: object) -> None:
    """tomlkit would add a key below the table's last comment, which is usually the next one's heading."""
    body = table.value.body if isinstance(table, Table) else []
    trailing = []
    while body and body[-1][0] is None:
        trailing.append(body.pop())
    table[key] = value
    body.extend(reversed(trailing))


def _as_typed(key: str, table: MutableMapping[str, Any]) -> str:
    alike = (typed for typed in table if normalise(typed) == normalise(key))
    return key if key in table else next(alike, key)
