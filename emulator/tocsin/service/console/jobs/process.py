"""The child process. It reads one job on standard input, and writes the result on standard output."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from tocsin.service.console.jobs import REFUSED
from tocsin.service.console.jobs.past_games import past_games_in
from tocsin.service.journal.archive import games_in
from tocsin.simulation.debrief.page import debrief_page, season_page
from tocsin.simulation.debrief.season import season_of
from tocsin.venue import BadFile


def odds(job: dict[str, Any]) -> bytes:
    from tocsin.service.console.jobs.odds import odds_map  # only this job needs numpy

    return odds_map(job)


def past_games(job: dict[str, Any]) -> bytes:
    games = past_games_in(Path(job["state"]))
    return msgspec.json.encode([asdict(game) | {"began": _as_in_a_debrief(game.time)} for game in games])


def _as_in_a_debrief(time_ms: int) -> str:
    """It uses this machine's time zone, which need not be the browser's."""
    return datetime.fromtimestamp(time_ms / 1000).strftime("%d %B %Y, %H:%M").lstrip("0")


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
