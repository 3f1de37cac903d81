"""Which journals belong to which game."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from tocsin.engine.records import BadRecord, Snapshot, read_record
from tocsin.service.journal import CONTINUED, journals_in
from tocsin.simulation.debrief.recording import lines_of

_SIGNS_OF_PLAY = tuple(b'"type":"%b"' % kind for kind in (b"check", b"alarm", b"found", b"searched"))


def games_in(state: Path) -> dict[int, tuple[Path, ...]]:
    """Each game's files, by the number of its first, oldest first."""
    games: dict[int, tuple[Path, ...]] = {}
    for number, path in journals_in(state).items():
        if games and _goes_on(path):
            games[next(reversed(games))] += (path,)
        else:
            games[number] = (path,)
    return games


def latest_game(state: Path) -> tuple[Path, ...]:
    """The newest that was played: a reset opens the next game's file at once."""
    games = list(games_in(state).values())
    return next(filter(_was_played, reversed(games)), games[-1] if games else ())


def games_with(files: Sequence[Path]) -> list[tuple[Path, ...]]:
    """The whole game of each file, once. A file that is not in a state folder stands alone."""
    paths = [path.resolve() for path in files]
    states = {path.parent.parent for path in paths if path.parent.name == "games"}
    whole = {path: game for state in states for game in games_in(state).values() for path in game}
    return list(dict.fromkeys(whole.get(path, (path,)) for path in paths))


def _goes_on(path: Path) -> bool:
    """A game moves to a new file when the old one is full, and when it is damaged."""
    if path.stem.endswith(CONTINUED):
        return True
    try:
        records = [read_record(line) for line in islice(lines_of(path), 2)]
    except (OSError, BadRecord):
        return False
    return any(isinstance(record, Snapshot) and record.state.get("played") for record in records)


def _was_played(game: tuple[Path, ...]) -> bool:
    try:
        return any(sign in line for path in game for line in lines_of(path) for sign in _SIGNS_OF_PLAY)
    except OSError:
        return True  # whoever reads it will say what is wrong
