"""How `replay` and `report` find the games that they are given."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.service.journal.archive import games_containing, games_in, latest_game
from tocsin.service.journal.files import journals_in

SOURCE = click.Path(exists=True, path_type=Path)
game_option = click.option(
    "--game",
    "number",
    metavar="N",
    type=int,
    help="The game whose journal has this number. By default, the latest.",
)


def games_from(
    sources: Sequence[Path], state: Path | None, number: int | None, *, every: bool = False
) -> list[tuple[Path, ...]]:
    """Return the journal files of each game. A source is a journal, a venue file or a state folder."""
    files: list[Path] = []
    for source in sources:
        if source.is_dir():
            files += _chosen(source.parent if source.name == "games" else source, number, every)
        elif source.suffix.lower() == ".toml":
            files += _chosen(common.state_of(common.venue_from(source), state), number, every)
        elif number is not None or state:
            raise click.UsageError(f"{source} is a journal, so --game and --state have nothing to choose")
        else:
            files.append(source)
    return games_containing(files)


def _chosen(state: Path, number: int | None, every: bool) -> list[Path]:
    if not (journals := journals_in(state)):
        raise common.BadInput(f"{state} holds no journals. Give the folder that `tocsin run` had as --state.")
    if number is None:
        return [game[0] for game in games_in(state).values()] if every else [latest_game(state)[0]]
    if number not in journals:
        raise common.BadInput(f"there is no game {number}: they run from {min(journals)} to {max(journals)}.")
    return [journals[number]]


def warn(defects: Iterable[str]) -> None:
    for defect in defects:
        click.secho(f"Warning: {defect}.", fg="yellow", err=True)
