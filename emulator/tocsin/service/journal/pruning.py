"""Keeping the journals within their limit: the oldest whole games go, and the middle of an endless one."""

import logging
from collections import OrderedDict
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from tocsin.service.journal import files as journal
from tocsin.service.journal.archive import number_games
from tocsin.service.journal.files import JournalFile

log = logging.getLogger(__name__)


def is_too_long(game: int, number: int) -> bool:
    """Whether a game would fill more than half of the space with this file, and so loses its middle."""
    return (number - game + 1) * journal.LARGEST_FILE > journal.LARGEST_TOTAL // 2


class Pruner:
    """It measures each file once, so a new game costs the same however many came before it."""

    def __init__(self, files: dict[int, Path]) -> None:
        """It removes from `files` what it deletes."""
        self._files = files
        self._unmeasured = list(files)
        self._sizes: OrderedDict[int, int] = OrderedDict()
        self._total = 0

    def prune(self, current: JournalFile) -> None:
        """Make room for a file that has just been opened. Call it from one thread only."""
        for number in self._unmeasured:
            if number < current.number:
                self._sizes[number] = _size_of(self._files[number])
                self._total += self._sizes[number]
        self._unmeasured = sorted({current.number, *(n for n in self._unmeasured if n > current.number)})
        try:
            if is_too_long(current.game, current.number):
                middle = [n for n in self._sizes if n > current.game and is_too_long(n - 1, current.number)]
                self._delete(middle, "from the middle of a game that has outgrown its space")
            while self._total + journal.LARGEST_FILE > journal.LARGEST_TOTAL and (
                oldest := self._oldest_game(before=current.game)
            ):
                self._delete(oldest, f"to keep the journals under {journal.LARGEST_TOTAL // 2**20} MiB")
        except OSError as error:  # the next new file tries again
            log.warning("cannot delete %s: %s", error.filename, error.strerror)

    def _oldest_game(self, before: int) -> list[int]:
        files = number_games((n, self._files[n]) for n in takewhile(lambda n: n < before, self._sizes))
        if (first := next(files, None)) is None:
            return []
        return [first[1], *(number for _, number, _ in takewhile(lambda file: file[0] == first[0], files))]

    def _delete(self, numbers: list[int], why: str) -> None:
        """Oldest first: if this is cut short, what is left plainly lacks its start, and is never a pass."""
        for number in numbers:
            self._files[number].unlink(missing_ok=True)
            self._total -= self._sizes.pop(number)
            log.info("deleted %s, %s", self._files.pop(number).name, why)


def _size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
