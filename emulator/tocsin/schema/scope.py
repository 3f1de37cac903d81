"""Compares words and names in any spelling, and finds what a name refers to."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tocsin.schema.errors import Unknown, quoted


def normalise(word: Any) -> Any:
    """A fixed word in its one spelling: `Top End` and `top_end` are `top-end`."""
    return re.sub(r"[\s_-]+", "-", word.strip().lower()) if isinstance(word, str) else word


@dataclass(frozen=True)
class Scope:
    """What a value may refer to."""

    names: Mapping[str, Collection[str]]
    """By kind: zone, input, sensor, watcher, character, gear, object, output, preset."""
    folder: Path | None = None
    """Where paths start. None for a venue read back from a journal, whose files are not needed."""

    def resolve(self, kind: str, given: str) -> str:
        """A name as the venue spells it. Raises Unknown."""
        if given in (names := self.names[kind]):
            return given
        if len(alike := self._spellings.get((kind, normalise(given)), [])) == 1:
            return alike[0]
        raise Unknown(f"no {kind} is named {quoted(given)}", given, names)

    @cached_property
    def _spellings(self) -> dict[tuple[str, str], list[str]]:
        """The names of each kind that have each normal spelling."""
        spellings: dict[tuple[str, str], list[str]] = {}
        for kind, names in self.names.items():
            for name in names:
                spellings.setdefault((kind, normalise(name)), []).append(name)
        return spellings
