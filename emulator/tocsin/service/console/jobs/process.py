"""The child process of `errands`."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from tocsin.service.console.jobs.odds_map import odds
from tocsin.venue import BadFile

REFUSED = 2
"""The exit status when what was written is a reason and not a result."""


def past_games(order: dict[str, Any]) -> bytes:
    from tocsin.service.console.jobs.past_games import past_games_in

    games = past_games_in(Path(order["state"]))
    return msgspec.json.encode([asdict(game) | {"began": _as_in_a_debrief(game.time)} for game in games])


def _as_in_a_debrief(time_ms: int) -> str:
    """By this machine's time zone, which need not be the browser's."""
    return datetime.fromtimestamp(time_ms / 1000).strftime("%d %B %Y, %H:%M").lstrip("0")


def season(order: dict[str, Any]) -> bytes:
    from tocsin.service.journal.archive import games_in
    from tocsin.simulation.debrief.page import season_page
    from tocsin.simulation.debrief.season import season_of

    games = season_of(games_in(Path(order["state"])).values())
    if not games.results:
        raise ValueError("no game has been played yet")
    return season_page(games).encode()


def debrief(order: dict[str, Any]) -> bytes:
    """Of the present game, unless a number is given."""
    from tocsin.service.journal.archive import games_in
    from tocsin.simulation.debrief.page import debrief_page

    games = games_in(Path(order["state"]))
    if (files := games.get(order.get("number", max(games, default=0)))) is None:
        raise ValueError("there is no record of that game")
    return debrief_page(files).encode()


def main() -> int:
    if sys.platform != "win32":
        os.nice(10)  # the game comes first
    order = json.load(sys.stdin.buffer)
    try:
        errands = {"odds": odds, "past_games": past_games, "season": season, "debrief": debrief}
        sys.stdout.buffer.write(errands[order["errand"]](order))
    except (BadFile, ValueError) as error:
        sys.stdout.buffer.write(str(error).encode())
        return REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(main())
