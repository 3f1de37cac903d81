"""Keeping the journals within their size limit, by deleting the oldest games or the middle of a huge one."""

import logging
from collections import OrderedDict
from contextlib import suppress
from itertools import groupby, takewhile
from pathlib import Path

from tocsin.service.journal import files as journal
from tocsin.service.journal.archive import number_games
from tocsin.service.journal.files import JournalFile

log = logging.getLogger(__name__)


def is_too_long(game: int, number: int) -> bool:
    """Whether this file takes its game past half of the space, so that its middle must be deleted."""
    return (number - game + 1) * journal.LARGEST_FILE > journal.LARGEST_TOTAL // 2


class Pruner:
    """Measures each file only once, so the cost of a new game does not grow with the number of games."""

    def __init__(self, files: dict[int, Path]) -> None:
        """Files that it deletes are also removed from `files`."""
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
        for _, files_of_game in groupby(files, key=lambda file: file[0]):
            return [number for _, number, _ in files_of_game]
        return []

    def _delete(self, numbers: list[int], why: str) -> None:
        """Delete the oldest first. If this is interrupted, the rest lacks its start and is never a pass."""
        for number in numbers:
            self._files[number].unlink(missing_ok=True)
            self._total -= self._sizes.pop(number)
            log.info("deleted %s, %s", self._files.pop(number).name, why)


def _size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
