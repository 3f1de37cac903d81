"""The types of value that many tables share."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import Meta

from tocsin.schema.errors import quoted, suggest
from tocsin.schema.scope import Scope, normalise
from tocsin.schema.validators import After, Before, InScope, Parsed

T = TypeVar("T")
MOST_ENTRIES = 2000
LONGEST_TOPIC = 500
PATH_ADVICE = "write a path with /, or in 'single quotes'"


def reference(kind: str) -> InScope:
    """A validator for the name of something in the venue."""
    return InScope(lambda given, scope: scope.resolve(kind, given))


def graded(grades: Mapping[str, int]) -> Before:
    """Lets a number be given by the name of its grade."""

    def number(given: Any) -> Any:
        if not isinstance(given, str) or given.strip().isdigit():
            return given
        if normalise(given) not in grades:
            raise ValueError(f"{quoted(given)} is no number or grade; {suggest(given, grades)}")
        return grades[normalise(given)]

    return Before(number, also=str)


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(
            f"{quoted(name)} cannot be part of a topic: a name is 1 to 64 of A-Z, a-z, 0-9, _ and -"
            " (free text goes in `label`)"
        )
    return name


def _one_line(text: str) -> str:
    joiners = "\u200c\u200d"  # These are invisible, but are part of Persian words and of some emoji
    return " ".join("".join(char if char.isprintable() or char in joiners else " " for char in text).split())


def _topic(given: str) -> str:
    topic = given.strip()
    if re.search(r"[+#]|^\$", topic):
        raise ValueError("should be one topic, with no + or #, and no $ at the start")
    if re.match(r"(?i)(https?|osc|mqtts?)://", topic):  # a topic is shown whole, and a URL may hold a secret
        raise ValueError("should be a topic, and this is a URL: a link sends to one with `url`")
    if not topic.isprintable() or not 0 < len(topic) <= LONGEST_TOPIC:
        raise ValueError(f"should be a topic of 1 to {LONGEST_TOPIC} characters, such as props/cellar/door")
    return topic


def _path(given: object) -> Path:
    if not isinstance(given, str):
        raise ValueError("should be a file's path, in quotes")
    if min(given, default=" ") < " ":
        raise ValueError(f"{quoted(given)} has a control character: {PATH_ADVICE}")
    return Path(given)


def _beside_the_file(path: Path, scope: Scope) -> Path:
    return scope.folder / os.path.expanduser(path) if scope.folder else path  # noqa: PTH111 (it never raises)


def _existing(path: Path, scope: Scope) -> Path:
    if scope.folder and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        raise ValueError(f"there is no file {str(path)[:300]}")
    return path


Name = Annotated[str, After(str.strip), After(_name)]
Label = Annotated[str, Meta(max_length=200), After(_one_line)]
Topic = Annotated[str, After(_topic)]
Level = Annotated[int, Meta(ge=0, le=2), graded({"still": 0, "soft": 1, "loud": 2})]
Many = Annotated[tuple[T, ...], Before(lambda given: [given] if isinstance(given, str) else given)]
"""A list, where one bare string stands for a list of one."""
Named = Annotated[dict[Annotated[str, After(_name)], T], Meta(max_length=MOST_ENTRIES)]
FilePath = Annotated[
    Path, Parsed(_path, Annotated[str, Meta(extra_json_schema={"format": "path"})]), InScope(_beside_the_file)
]
"""A path, relative to the folder of the file that gives it."""
ExistingFile = Annotated[FilePath, InScope(_existing)]

ZoneName = Annotated[str, reference("zone")]
InputName = Annotated[str, reference("input")]
SensorName = Annotated[str, reference("sensor")]
WatcherName = Annotated[str, reference("watcher")]
CharacterName = Annotated[str, reference("character")]
GearName = Annotated[str, reference("gear")]
ObjectName = Annotated[str, reference("object")]
PresetName = Annotated[str, reference("preset")]
