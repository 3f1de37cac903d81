"""The child process. It reads one job on standard input, and writes the result on standard output."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from tocsin import __version__
from tocsin.engine.detection.watchers import venue_at
from tocsin.engine.roster import intruder
from tocsin.service.console.jobs import REFUSED
from tocsin.service.journal.archive import games_in
from tocsin.simulation.debrief.page import debrief_page, season_page
from tocsin.simulation.debrief.results import GameOutcome, game_results
from tocsin.simulation.debrief.season import season_of
from tocsin.simulation.maps.situation import GameSituation
from tocsin.simulation.plan.senses import Pace
from tocsin.venue import BadFile
from tocsin.venue.loading import parse_venue

GAMES_LISTED = 50
_CACHE = "past-games.json"


def odds(job: dict[str, Any]) -> bytes:
    """For one character while the others stay where they are, or for the whole party together."""
    from tocsin.simulation.maps.heat import overlay  # only this job needs numpy

    situation = msgspec.convert(job["situation"], GameSituation)
    venue = venue_at(parse_venue(job["venue"]), situation.difficulty)
    names = [job["character"]] if job["character"] else situation.characters
    party = tuple(intruder(venue, name, situation.characters[name]) for name in names)
    drawn = overlay(venue, party, Pace(job["pace"]), situation)
    return msgspec.json.encode(drawn | {"version": job["version"]})


class PastGame(Struct):
    number: int
    time: int
    """When it began, in milliseconds since 1970."""
    verdict: GameOutcome
    result: str
    """The words on its debrief, such as `Caught at 0:36`."""


def past_games(job: dict[str, Any]) -> bytes:
    """The newest first. Each game is read once, and its row is kept until its files change."""
    state = Path(job["state"])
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
    newest = [game for games in listed.values() for game in games][::-1][:GAMES_LISTED]
    return msgspec.json.encode([asdict(game) | {"began": _as_in_a_debrief(game.time)} for game in newest])


def _as_in_a_debrief(time_ms: int) -> str:
    """It uses this machine's time zone, which need not be the browser's."""
    return datetime.fromtimestamp(time_ms / 1000).strftime("%d %B %Y, %H:%M").lstrip("0")


def _fingerprint(files: Sequence[Path]) -> str:
    stats = ((path.name, path.stat()) for path in files)
    return " ".join([__version__, *(f"{name}:{stat.st_size}:{stat.st_ctime_ns}" for name, stat in stats)])


def _read(number: int, files: Sequence[Path]) -> list[PastGame]:
    try:
        found = [(each.time.timestamp(), each.outcome, each.stamp) for each in game_results(files)]
    except BadFile:
        found = [(files[-1].stat().st_mtime, GameOutcome.NOT_WHOLE, GameOutcome.NOT_WHOLE.words)]
    return [PastGame(number, round(1000 * seconds), verdict, stamp) for seconds, verdict, stamp in found]


def season(job: dict[str, Any]) -> bytes:
    games = season_of(games_in(Path(job["state"])).values())
    if not games.results:
        raise ValueError("no game has been played yet")
    return season_page(games).encode()


def debrief(job: dict[str, Any]) -> bytes:
    """The debrief of the present game, unless a number is given."""
    games = games_in(Path(job["state"]))
    if (files := games.get(job.get("number", max(games, default=0)))) is None:
        raise ValueError("there is no record of that game")
    return debrief_page(files).encode()


def main() -> int:
    if sys.platform != "win32":
        os.nice(10)  # the game comes first
    job = json.load(sys.stdin.buffer)
    try:
        handlers = {"odds": odds, "past_games": past_games, "season": season, "debrief": debrief}
        sys.stdout.buffer.write(handlers[job["name"]](job))
    except (BadFile, ValueError) as error:
        sys.stdout.buffer.write(str(error).encode())
        return REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(main())
