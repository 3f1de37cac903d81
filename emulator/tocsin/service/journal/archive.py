"""Which journals belong to which game."""

import mmap
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tocsin.engine.storage.records import BadRecord, Record, Snapshot, Start, Step, read_record
from tocsin.service.journal.files import CONTINUED, journals_in

_STEP_LINE = b'\n{"kind":"step"'
_RESET = re.compile(rb'"change":"reset"')
_BEGUN = re.compile(
    rb'"type":"(?:check"|alarm"|found"|searched"|accepted"[^{}]*"command":"arm")|"played":true|"armed_ms":\d'
)


def games_in(state: Path) -> dict[int, tuple[Path, ...]]:
    """Each game's files, by the game's number, oldest first."""
    games: dict[int, tuple[Path, ...]] = {}
    for game, _, path in number_games(journals_in(state).items()):
        games[game] = (*games.get(game, ()), path)
    return games


def latest_game(state: Path) -> tuple[Path, ...]:
    """The newest that has begun: a reset opens the next game's file at once."""
    games = list(games_in(state).values())
    return next((game for game in reversed(games) if any(map(_has_begun, game))), games[-1] if games else ())


def games_containing(files: Sequence[Path]) -> list[tuple[Path, ...]]:
    """The whole game of each file, once. A file that is not in a state folder stands alone."""
    paths = [path.resolve() for path in files]
    states = {path.parent.parent for path in paths if path.parent.name == "games"}
    valid_size = {path: game for state in states for game in games_in(state).values() for path in game}
    return list(dict.fromkeys(valid_size.get(path, (path,)) for path in paths))


def number_games(files: Iterable[tuple[int, Path]]) -> Iterator[tuple[int, int, Path]]:
    """Put its game's number before each numbered file. It reads a file only when asked for it."""
    game, previous = 0, None
    for number, path in files:
        continues = is_continued(path)  # all that can be said of a file that cannot be read
        recorded = None
        with suppress(OSError, ValueError, BadRecord), mapped_file(path) as data:
            if isinstance(start := read_record(data.readline()), Start):
                recorded = start.game
                if recorded is None and previous:
                    continues = _continues_in_format_1(data, path, previous)
        game = recorded or (game if previous and continues else number)
        previous = path
        yield game, number, path


def is_continued(path: Path) -> bool:
    return path.stem.endswith(CONTINUED)


def _continues_in_format_1(data: mmap.mmap, path: Path, previous: Path) -> bool:
    """Format 1 has no game numbers. It began a file at a reset, at a feed, past a size and after damage."""
    if not isinstance(snapshot := read_record(data.readline()), Snapshot) or _ends_with_a_reset(previous):
        return False
    if not is_continued(path):
        # Only after damage does a run of the daemon begin a file with the game's clock already running.
        first = read_record(data.readline())
        return bool(snapshot.state.get("game_ms")) and isinstance(first, Step) and first.type == "started"
    # A reset of a room that waited began no file, so the game that followed can be inside this one.
    reset = _RESET.search(data, 0)
    return reset is None or _BEGUN.search(data, 0, reset.start()) is not None


def _ends_with_a_reset(path: Path) -> bool:
    last: Record | None = None
    with suppress(OSError, ValueError, BadRecord), mapped_file(path) as data:
        data.seek(data.rfind(_STEP_LINE) + 1)
        last = read_record(data.readline())
    return isinstance(last, Step) and last.is_reset


def _has_begun(path: Path) -> bool:
    try:
        with mapped_file(path) as data:
            return _BEGUN.search(data) is not None
    except ValueError:
        return False
    except OSError:
        return True  # whoever reads it will say what is wrong


@contextmanager
def mapped_file(path: Path) -> Iterator[mmap.mmap]:
    """Raises ValueError if the file is empty."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data
