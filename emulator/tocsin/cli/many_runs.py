"""What `simulate` and `tune` share: playing a scenario many times, and telling the rate."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from tocsin.cli import common

if TYPE_CHECKING:
    from tocsin.simulation.balancing.runs import Runner
    from tocsin.simulation.scenario import Scenario
    from tocsin.venue import Venue

scenario_argument = click.argument("scenario_file", metavar="SCENARIO", type=common.FILE)
jobs_option = click.option(
    "--jobs", metavar="N", type=click.IntRange(min=1), help="Cores to use at most. By default, all."
)


def seed_or_fresh(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbelow(10**9)
        click.echo(f"--seed {seed} repeats these dice.", err=True)
    return seed


@contextmanager
def running(
    venue: "Venue", scenario: "Scenario", seed: int, jobs: int | None, total: int | None = None
) -> Iterator["Runner"]:
    """With a progress bar on standard error, if that is a terminal."""
    from concurrent.futures import BrokenExecutor

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    from tocsin.simulation.balancing.runs import Runner

    console = Console(stderr=True)
    columns = BarColumn(), "{task.completed:,} runs", TimeRemainingColumn() if total else TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=total)
        runner = Runner(
            venue, scenario, seed, jobs=jobs, report_progress=lambda runs: progress.advance(task, runs)
        )
        try:
            with closing(runner):
                yield runner
        except BrokenExecutor:
            raise click.ClickException("a worker was killed, perhaps for memory: try --jobs 1.") from None


def format_rate(count: int, total: int) -> str:
    from tocsin.simulation.figures import counted, interval, rate

    low, high = (rate(bound) for bound in interval(count, total))
    found = click.style(rate(count / total), bold=True)
    return f"{found} of {counted(total, 'run')} (95% interval {low} to {high})"
