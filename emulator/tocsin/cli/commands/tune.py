import re
from pathlib import Path
from typing import Any, assert_never

import click
import tomlkit

from tocsin.cli import common, many_runs
from tocsin.cli.event_printer import echo
from tocsin.engine.detection.watchers import venue_at
from tocsin.schema.errors import ValidationError
from tocsin.schema.reader import read
from tocsin.schema.scope import normalise
from tocsin.simulation.balancing.parameters import ParameterKind, changed_values
from tocsin.simulation.balancing.runs import Tally
from tocsin.simulation.balancing.search import TOLERANCE
from tocsin.simulation.balancing.tuning import Tuner, Tuning, TuningOutcome
from tocsin.simulation.figures import counted, rate
from tocsin.simulation.scenario import CommandStep, Scenario, load_scenario
from tocsin.venue import Venue
from tocsin.venue.commands import Difficulty
from tocsin.venue.editing import edit_venue
from tocsin.venue.fields import Name

KINDS: tuple[ParameterKind, ...] = ("ratings", "tl", "strikes")


def _parse_rate(given: str) -> float:
    found = re.fullmatch(r"\s*([0-9]{1,3}(?:[.,][0-9]+)?|\.[0-9]+)\s*(%?)\s*", given)
    if not found or (number := float(found[1].replace(",", "."))) > 100:
        raise ValueError("should be from 0% to 100%, such as 60%")
    if number == 1 and not found[2]:
        raise ValueError("1 could mean two things: write 1% or 100%")
    return number / 100 if found[2] or number > 1 else number


@click.command(cls=common.Subcommand)
@common.venue_argument
@many_runs.scenario_argument
@click.option(
    "--target",
    metavar="RATE",
    required=True,
    callback=common.parsed_by(_parse_rate),
    help="How often the party should get through with no alarm, such as 60%.",
)
@click.option(
    "--only",
    "kinds",
    type=click.Choice(KINDS, case_sensitive=False),
    multiple=True,
    help="Change nothing else. May be repeated.",
)
@click.option("--write", "name", metavar="NAME", help="Add the result to the venue file as this preset.")
@click.option("--replace", is_flag=True, help="Let --write replace a preset of the same name.")
@common.difficulty_option
@common.seed_option
@many_runs.jobs_option
def tune(
    venue_file: Path,
    scenario_file: Path,
    target: float,
    kinds: tuple[ParameterKind, ...],
    name: str | None,
    replace: bool,
    difficulty: str | None,
    seed: int | None,
    jobs: int | None,
) -> None:
    venue = common.venue_from(venue_file)
    scenario = load_scenario(scenario_file, venue)
    difficulty = common.preset_name(venue, difficulty)
    _require_one_difficulty(scenario)
    name = None if name is None else _new_preset_name(venue, name, replace)
    with many_runs.running(venue, scenario, many_runs.seed_or_fresh(seed), jobs) as runner:
        tuning = Tuner(runner, target, difficulty, kinds or KINDS).tune()

    _show(tuning, venue, difficulty)
    if failure := _failure(tuning, target):
        raise click.ClickException(f"{failure} Nothing was written." if name else failure)
    tables = tuning.preset.changes()
    if tuning.steps:
        click.echo("\n" + tomlkit.dumps({"difficulty": {name or "tuned": tables}}))
    if name:
        edit_venue(venue_file, _edits_to_add(venue_file, name, tables))
        click.echo(f"Written to {venue_file}. The preset {name} is there when Tocsin next starts.")
    elif tuning.steps:
        click.echo("--write NAME adds this preset to the venue file.", err=True)


def _require_one_difficulty(scenario: Scenario) -> None:
    for number, step in enumerate(scenario.steps, 1):
        if isinstance(step, CommandStep) and isinstance(step.command, Difficulty):
            raise common.BadInput(
                f"step {number} switches the difficulty, which would undo any tuning: "
                "take it out, and start from that preset with --difficulty."
            )


def _new_preset_name(venue: Venue, given: str, replace: bool) -> str:
    """Validate the name before the search starts, because the search takes a while."""
    try:
        read(Name, given)
    except ValidationError as invalid:
        raise click.BadParameter(str(invalid), param_hint="--write") from None
    name = next((name for name in venue.presets if normalise(name) == normalise(given)), given)
    if name in venue.difficulty and not replace:
        raise common.BadInput(f"the venue already has [difficulty.{name}]: give another name, or --replace.")
    return name


def _edits_to_add(venue_file: Path, name: str, tables: dict[str, Any]) -> dict[tuple[str, ...], object]:
    """Read the file again, because somebody may have added a preset during the search."""
    if "difficulty" in map(normalise, common.venue_from(venue_file).source):
        return {("difficulty", name): tables}
    return {("difficulty",): {name: tables}}


def _show(tuning: Tuning, venue: Venue, difficulty: str) -> None:
    def passes(tally: Tally) -> str:
        if venue.game.dice == "fixed":
            return f"{'never' if tally.alarms else 'always'} gets through"
        return f"gets through in {many_runs.format_rate(tally.runs - tally.alarms, tally.runs)}"

    echo(f"Now the party {passes(tuning.before)}.")
    if tuning.steps and tuning.outcome is not TuningOutcome.OUT_OF_REACH:
        which = "smallest" if tuning.outcome is TuningOutcome.REACHED else "nearest"
        echo(f"\nThe {which} change found, {counted(tuning.steps, 'step')}:")
        rows = list(changed_values(venue_at(venue, difficulty), venue.with_preset(tuning.preset)))
        width = max((len(table) for table, *_ in rows), default=0)
        for table, key, was, now in rows:
            echo(f"  {table:{width}}  {key:10}  {was} -> {click.style(now, bold=True)}")
        echo(f"\nThen{'' if venue.game.dice == 'fixed' else ', on fresh dice,'} it {passes(tuning.after)}.")
    elif tuning.outcome is TuningOutcome.REACHED:
        echo("That is on target: nothing needs to change.")


def _failure(tuning: Tuning, target: float) -> str | None:
    nearest = tuning.after.pass_rate
    opening = f"{target * 100:g}% cannot be reached"
    match tuning.outcome:
        case TuningOutcome.REACHED:
            return None
        case TuningOutcome.FIXED_DICE:
            return (
                f"{opening}: with fixed dice, a scenario gets through always or never. "
                'Ask for 0% or 100%, or set dice = "rolled" under [game].'
            )
        case TuningOutcome.OUT_OF_REACH:
            end = "easiest" if nearest < target else "hardest"
            return (
                f"{opening}: with all that may change at its {end}, the party gets through "
                f"{rate(nearest)} of the time. Change its route, its gear or the sentries."
            )
        case TuningOutcome.TOO_COARSE:
            return (
                f"{opening}: no change that was tried lands within {TOLERANCE * 100:g} points. "
                "Each step moves the odds too far; a sensor's `distance` moves them more finely."
            )
        case _:
            assert_never(tuning.outcome)
