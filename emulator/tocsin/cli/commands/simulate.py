import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click
import msgspec

from tocsin.cli import common, many_runs
from tocsin.cli.event_printer import echo, format_event
from tocsin.engine import Engine
from tocsin.engine.events import Event, iso_time
from tocsin.simulation.balancing.runs import MOST_RUNS, Batch, Tally, starting_at
from tocsin.simulation.figures import interval, rate, stopwatch
from tocsin.simulation.play import Unmet, play
from tocsin.simulation.scenario import ExpectStep, Scenario, load_scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue import Venue

_SHARES = {"earliest": 0, "p10": 0.1, "median": 0.5, "p90": 0.9, "latest": 1}
_BAR = 24


def _validate_runs(_context: click.Context, _option: click.Parameter, given: int | None) -> int | None:
    if given is not None and not 1 <= given <= MOST_RUNS:
        raise click.BadParameter(f"should be from 1 to the limit of {MOST_RUNS:,}")
    return given


@click.command(cls=common.Subcommand)
@common.venue_argument
@many_runs.scenario_argument
@click.option(
    "--runs",
    metavar="N",
    type=int,
    callback=_validate_runs,
    help="Play it N times, and tell how often an alarm sounds.",
)
@common.difficulty_option
@common.seed_option
@many_runs.jobs_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON: events one a line, or the rate of --runs.")
def simulate(
    venue_file: Path,
    scenario_file: Path,
    runs: int | None,
    difficulty: str | None,
    seed: int | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    venue = common.venue_from(venue_file)
    scenario = load_scenario(scenario_file, venue)
    difficulty = common.preset_name(venue, difficulty)
    seed = many_runs.seed_or_fresh(seed)
    if runs is None:
        _play_once(starting_at(venue, difficulty), scenario, seed, as_json)
        return
    if any(isinstance(step, ExpectStep) for step in scenario.steps):
        click.echo("With --runs, `expect` steps are not checked.", err=True)
    with many_runs.running(venue, scenario, seed, jobs, runs) as runner:
        (tally,) = runner.tally([Batch(range(runs), difficulty)])
    echo(
        json.dumps(_tally_to_dict(tally) | {"seed": seed})
        if as_json
        else "\n".join(_format_tally(tally, venue))
    )


def _play_once(venue: Venue, scenario: Scenario, seed: int, as_json: bool) -> None:
    unmet = 0
    for item in play(Engine(venue, seed), timeline(venue, scenario), scenario.ends):
        if isinstance(item, Unmet):
            unmet += 1
            click.secho(item.reason, fg="red", err=True)
        elif isinstance(item, Event) and as_json:
            # Virtual time starts in 1970, so that a seed gives the same bytes every time.
            time = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=item.game_ms)
            click.echo(msgspec.json.encode(item.to_dict(iso_time(time))))
        elif isinstance(item, Event):
            echo(format_event(item))
    if unmet:
        raise click.ClickException(f"{unmet} of the scenario's expectations failed.")


def _tally_to_dict(tally: Tally) -> dict[str, Any]:
    low, high = interval(tally.alarms, tally.runs)
    times = {name: tally.time_to_alarm(share) / 1000 for name, share in _SHARES.items() if tally.alarms}
    return {
        "runs": tally.runs,
        "alarm_rate": tally.alarm_rate,
        "low": low,
        "high": high,
        "time_to_alarm_s": times or None,
        "by_watcher": [
            {"watcher": watcher, "alarms": count, "seed": tally.examples[watcher]}
            for watcher, count in tally.by_watcher()
        ],
    }


def _format_tally(tally: Tally, venue: Venue) -> Iterator[str]:
    yield f"Alarm in       {many_runs.format_rate(tally.alarms, tally.runs)}"
    yield f"Gets through   {rate(tally.pass_rate)}"
    if tally.alarms:
        _, early, median, late, _ = (stopwatch(tally.time_to_alarm(share)) for share in _SHARES.values())
        yield f"Time to alarm  median {median}; eight in ten from {early} to {late}"
        rows = [(watcher or "(by command)", watcher, count) for watcher, count in tally.by_watcher()]
        width = max(len("first alarm by"), *(len(name) for name, _, _ in rows))
        yield click.style(f"\n{'first alarm by':{width}}  {'runs':>6}  {'':{_BAR}}  watch one", bold=True)
        for name, watcher, count in rows:
            bar = click.style(f"{'#' * round(_BAR * count / rows[0][2]):{_BAR}}", fg="red")
            example = click.style(f"--seed {tally.examples[watcher]}", dim=True)
            yield f"{name:{width}}  {rate(count / tally.runs):>6}  {bar}  {example}"
    if venue.game.dice == "fixed":
        yield "\nThe dice are fixed, so every run is the same."
