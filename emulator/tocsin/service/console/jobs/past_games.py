"""The console's list of past games. Each game is read once, and its row is kept until its files change."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from tocsin import __version__
from tocsin.service.journal.archive import games_in
from tocsin.simulation.debrief.results import GameOutcome, game_results
from tocsin.venue import BadFile

GAMES_LISTED = 50
_CACHE = "past-games.json"


class PastGame(Struct):
    number: int
    time: int
    """When it began, in milliseconds since 1970."""
    verdict: GameOutcome
    result: str
    """The words on its debrief, such as `Caught at 0:36`."""


def past_games_in(state: Path) -> list[PastGame]:
    """The newest first."""
    known: dict[str, list[PastGame]] = {}
    with suppress(OSError, ValueError):
        known = msgspec.json.decode((state / _CACHE).read_bytes(), type=dict[str, list[PastGame]])
    listed = {}
    for number, files in list(games_in(state).items())[:-1][-GAMES_LISTED:]:
        with suppress(FileNotFoundError):  # it has just been pruned
            key = _fingerprint(files)
            listed[key] = known.get(key) or _read(number, files)
    if listed != known:
        with suppress(OSError):  # without the cache, the list is only slower
            (state / _CACHE).write_bytes(msgspec.json.encode(listed))
    return [game for games in listed.values() for game in games][::-1][:GAMES_LISTED]


def _fingerprint(files: Sequence[Path]) -> str:
    stats = ((path.name, path.stat()) for path in files)
    return " ".join([__version__, *(f"{name}:{stat.st_size}:{stat.st_ctime_ns}" for name, stat in stats)])


def _read(number: int, files: Sequence[Path]) -> list[PastGame]:
    try:
        found = [(each.time.timestamp(), each.outcome, each.stamp) for each in game_results(files)]
    except BadFile:
        found = [(files[-1].stat().st_mtime, GameOutcome.NOT_WHOLE, GameOutcome.NOT_WHOLE.words)]
    return [PastGame(number, round(1000 * seconds), verdict, stamp) for seconds, verdict, stamp in found]
