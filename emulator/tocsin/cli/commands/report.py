import sys
from pathlib import Path

import click

from tocsin.cli import common, journal_sources
from tocsin.simulation.debrief import page, spreadsheet
from tocsin.simulation.debrief.history_builder import read_histories
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.season import season_of
from tocsin.simulation.figures import counted


@click.command(cls=common.Subcommand)
@click.argument("sources", metavar="JOURNAL|VENUE...", type=journal_sources.SOURCE, nargs=-1, required=True)
@click.option(
    "--out",
    "-o",
    metavar="FILE",
    type=common.FILE,
    callback=common.ending_in(".html", ".htm", ".csv"),
    help="An .html or .csv file. By default, standard output or, at a terminal, a file named for the game.",
)
@click.option("--csv", "as_csv", is_flag=True, help="A spreadsheet, in place of the page.")
@click.option("--all", "every", is_flag=True, help="Sum up all of a venue's games.")
@journal_sources.game_option
@common.state_option
def report(
    sources: tuple[Path, ...],
    out: Path | None,
    as_csv: bool,
    every: bool,
    number: int | None,
    state: Path | None,
) -> None:
    if every and number is not None:
        raise click.UsageError("give --all or --game, not both")
    if out and as_csv and out.suffix.lower() != ".csv":
        raise click.UsageError(f"--csv needs a name that ends in .csv, not {out}")
    as_csv = as_csv or (out is not None and out.suffix.lower() == ".csv")
    found = journal_sources.games_from(sources, state, number, every=every)
    if every or len(found) > 1:
        season = season_of(found)
        journal_sources.warn(season.defects)
        if not season.results:
            raise common.BadInput("there is nothing to sum up: no game here was armed or played.")
        name, text = "games", (spreadsheet.season_csv if as_csv else page.season_page)(season)
        summary = f"Passed: {len(season.passed)} of {counted(len(season.decided), 'game')}."
        if undecided := len(season.results) - len(season.decided):
            summary += f" Not counted: {counted(undecided, 'game')} with no result."
        click.echo(summary, err=True)
    else:
        histories = list(read_histories(Recording(found[0])))
        for history in histories:
            journal_sources.warn(history.defects)
            click.echo(f"The game of {history.time:%Y-%m-%d %H:%M}, from {found[0][0]}.", err=True)
        name = f"debrief-{histories[0].name}"
        text = (spreadsheet.game_csv if as_csv else page.game_page)(*histories)
    if out is None and sys.stdout.isatty():
        out = Path(f"{name}.{'csv' if as_csv else 'html'}")
    if out is None:
        click.echo(text.encode(), nl=False)
        return
    common.write_file(out, text.encode())
    click.echo(f"Written to {out}.", err=True)
