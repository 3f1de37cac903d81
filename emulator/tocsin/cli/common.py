"""Arguments, options and errors that several commands share."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from tocsin.simulation.scenario import Scenario
    from tocsin.venue import Venue

FILE = click.Path(dir_okay=False, path_type=Path)


class BadInput(click.ClickException):
    """Exit status 2. A plain ClickException, for a run that failed, gives 1."""

    exit_code = 2


def parsed_by(parser: str) -> Callable[[click.Context, click.Parameter, str | None], object]:
    """An option's callback. The parser is named as `module:function`, and imported only if it is needed."""

    def parse(_context: click.Context, _option: click.Parameter, given: str | None) -> object:
        if given is None:
            return None
        try:
            return resolve_name(parser)(given)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return parse


duration = parsed_by("tocsin.schema.units:parse_duration")
venue_argument = click.argument(
    "venue_file", metavar="VENUE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
broker_option = click.option(
    "--broker",
    metavar="BROKER",
    envvar="TOCSIN_BROKER",
    callback=parsed_by("tocsin.venue.broker:Broker.parse"),
    help="embedded[:PORT] or mqtt[s]://HOST:PORT, in place of the venue's.",
)
state_option = click.option(
    "--state",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where journals are kept. By default, the user's state folder under the venue's name.",
)
seed_option = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0, 2**64 - 1),
    help="Repeat the same dice. By default, fresh ones.",
)


@contextmanager
def bad_files() -> Iterator[None]:
    from tocsin.venue import BadFile

    try:
        yield
    except BadFile as error:
        raise BadInput(str(error)) from None


@contextmanager
def failed_runs() -> Iterator[None]:
    from tocsin.service.errors import CannotRun

    try:
        yield
    except CannotRun as error:
        raise click.ClickException(str(error)) from None


def venue_from(path: Path) -> "Venue":
    from tocsin.venue import BadFile, load_venue

    try:
        return load_venue(path)
    except BadFile as error:
        if {("step",), ("name",)} <= {problem.path for problem in error.problems}:
            raise BadInput(f"{path} is a scenario, and VENUE should be the venue file.") from None
        raise BadInput(str(error)) from None


def scenario_from(path: Path, venue: "Venue") -> "Scenario":
    from tocsin.simulation.scenario import load_scenario

    with bad_files():
        return load_scenario(path, venue)


def state_of(venue: "Venue", given: Path | None) -> Path:
    if given:
        return given.absolute()
    from platformdirs import user_state_path

    return user_state_path("tocsin", appauthor=False) / venue.name


def examples() -> Path:
    """Inside the package when it is installed from a wheel, and `config/` in a checkout."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1] / "config"


def colour() -> bool | None:
    """None leaves it to click, which colours only a terminal."""
    return False if os.environ.get("NO_COLOR") else None


def log_to_stderr() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    for package in ("tocsin", "tocsin_bridge"):
        logging.getLogger(package).setLevel(logging.INFO)
