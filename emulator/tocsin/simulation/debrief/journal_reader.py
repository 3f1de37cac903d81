"""Reading single records from a journal file, without reading the whole file."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tocsin.engine.storage.records import BadRecord, Record, Step, read_record

_ARecord = TypeVar("_ARecord", bound=Record)
_STEP_LINE = b'\n{"kind":"step"'


@contextmanager
def mapped_file(path: Path) -> Iterator[mmap.mmap]:
    """Raises ValueError if the file is empty."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def record_at(data: mmap.mmap, offset: int, kind: type[_ARecord]) -> _ARecord | None:
    """Read one line and leave `data` at the next. Gives None for another kind, and may raise BadRecord."""
    data.seek(offset)
    record = read_record(data.readline())
    return record if isinstance(record, kind) else None


def last_step(path: Path) -> Step | None:
    with suppress(OSError, ValueError, BadRecord), mapped_file(path) as data:
        return record_at(data, data.rfind(_STEP_LINE) + 1, Step)
    return None
