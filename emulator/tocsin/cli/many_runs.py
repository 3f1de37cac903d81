"""What `simulate` and `tune` share: playing a scenario many times, and formatting the rate."""

import secrets
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from tocsin.cli import common
from tocsin.simulation.balancing.runs import Runner
from tocsin.simulation.figures import counted, interval, rate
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
    venue: Venue, scenario: Scenario, seed: int, jobs: int | None, total: int | None = None
) -> Iterator[Runner]:
    """Provide a runner that shows a progress bar, if standard error is a terminal."""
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
    low, high = (rate(bound) for bound in interval(count, total))
    found = click.style(rate(count / total), bold=True)
    return f"{found} of {counted(total, 'run')} (95% interval {low} to {high})"
