"""Finding which journal files belong to which game. A game's number is that of its first file."""

import mmap
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tocsin.engine.storage.records import BadRecord, Snapshot, Start, Step
from tocsin.service.journal.files import CONTINUED, journals_in
from tocsin.simulation.debrief.journal_reader import last_step, mapped_file, record_at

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
    """Return the newest game that has begun. A reset opens the next game's file before it begins."""
    games = list(games_in(state).values())
    return next((game for game in reversed(games) if any(map(_has_begun, game))), games[-1] if games else ())


def games_containing(files: Sequence[Path]) -> list[tuple[Path, ...]]:
    """Return the whole game of each file, once. A file outside a state folder is a game by itself."""
    paths = [path.resolve() for path in files]
    states = {path.parent.parent for path in paths if path.parent.name == "games"}
    game_of = {path: game for state in states for game in games_in(state).values() for path in game}
    return list(dict.fromkeys(game_of.get(path, (path,)) for path in paths))


def number_games(files: Iterable[tuple[int, Path]]) -> Iterator[tuple[int, int, Path]]:
    """Yield `(game, number, path)` for each numbered file. A file is read only when it is reached."""
    game, previous = 0, None
    for number, path in files:
        continues = is_continued(path)  # if the file cannot be read, its name decides
        recorded = None
        with suppress(OSError, ValueError, BadRecord), mapped_file(path) as data:
            if start := record_at(data, 0, Start):
                recorded = start.game
                if recorded is None and previous:
                    continues = _continues_in_format_1(data, path, previous)
        game = recorded or (game if previous and continues else number)
        previous = path
        yield game, number, path


def is_continued(path: Path) -> bool:
    return path.stem.endswith(CONTINUED)


def _continues_in_format_1(data: mmap.mmap, path: Path, previous: Path) -> bool:
    """Whether a file continues the game of the one before. `data` stands just after its `start`.

    Format 1 has no game numbers. It began a new file at a reset, at a feed, past a size and after damage.
    """
    snapshot, step_before = record_at(data, data.tell(), Snapshot), last_step(previous)
    if snapshot is None or (step_before and step_before.is_reset):
        return False
    if not is_continued(path):
        # Only after damage does a run of the daemon begin a file with the game's clock already running.
        first = record_at(data, data.tell(), Step)
        return bool(snapshot.state.get("game_ms")) and first is not None and first.type == "started"
    # A reset before any play began no new file, so a new game may begin inside this one.
    reset = _RESET.search(data, 0)
    return reset is None or _BEGUN.search(data, 0, reset.start()) is not None


def _has_begun(path: Path) -> bool:
    try:
        with mapped_file(path) as data:
            return _BEGUN.search(data) is not None
    except ValueError:
        return False
    except OSError:
        return True  # whoever reads it will say what is wrong
