"""Arguments, options and errors that several commands share."""

import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import click
from platformdirs import user_state_path

from tocsin.cli.commands import SUMMARIES
from tocsin.schema.errors import Unknown, ValidationError, quoted, suggest
from tocsin.schema.reader import read
from tocsin.schema.scope import Scope
from tocsin.schema.units import parse_duration
from tocsin.service.errors import CannotRun, StoodDown
from tocsin.venue import BadFile, Venue, load_venue
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address
from tocsin.venue.fields import reference

FILE = click.Path(dir_okay=False, path_type=Path)
STOOD_DOWN_STATUS = 3
"""The systemd unit does not restart a daemon that exits with this status."""


class BadInput(click.ClickException):
    """An error in what the user gave: exit status 2. A run that fails raises ClickException, for status 1."""

    exit_code = 2


class Subcommand(click.Command):
    """Its help is its summary and then its docstring. Errors that a user can fix get no traceback."""

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        text = f"{SUMMARIES[str(self.name)]}\n\n{inspect.cleandoc(self.help or '')}"
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(text)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BadFile as error:
            raise BadInput(str(error)) from None
        except StoodDown as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(STOOD_DOWN_STATUS)
        except CannotRun as error:
            raise click.ClickException(str(error)) from None


def parsed_by(parser: Callable[[Any], object]) -> Callable[..., object]:
    """Make an option's callback from a parser that raises ValueError."""

    def parse(_context: click.Context, _option: click.Parameter, given: object) -> object:
        if given is None:
            return None
        try:
            return parser(given)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return parse


def ending_in(*suffixes: str) -> Callable[..., object]:
    def validate(given: Path) -> Path:
        if given.suffix.lower() not in suffixes:
            raise ValueError(f"the name should end in {suffixes[0]} or {suffixes[-1]}")
        return given

    return parsed_by(validate)


duration = parsed_by(parse_duration)
venue_argument = click.argument(
    "venue_file", metavar="VENUE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
broker_option = click.option(
    "--broker",
    metavar="BROKER",
    envvar="TOCSIN_BROKER",
    callback=parsed_by(Broker.parse),
    help="embedded[:PORT] or mqtt[s]://HOST:PORT, in place of the venue's.",
)
console_option = click.option(
    "--console",
    metavar="HOST:PORT",
    envvar="TOCSIN_CONSOLE",
    callback=parsed_by(Address.parse),
    help="Where the console listens, in place of the venue's. 0.0.0.0:8470 lets phones in.",
)
difficulty_option = click.option("--difficulty", metavar="PRESET", help="In place of the venue's own.")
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


def venue_from(path: Path) -> Venue:
    try:
        return load_venue(path)
    except BadFile as error:
        if {("step",), ("name",)} <= {problem.path for problem in error.problems}:
            raise BadInput(f"{path} is a scenario, and VENUE should be the venue file.") from None
        raise BadInput(str(error)) from None


def resolve_name(venue: Venue, kind: str, given: str) -> str:
    """Return the name of a character, preset or other `kind` of thing as the venue writes it."""
    try:
        return str(read(Annotated[str, reference(kind)], given, venue.scope))
    except ValidationError as invalid:
        raise BadInput(str(invalid)) from None


def preset_name(venue: Venue, given: str | None) -> str:
    return venue.game.difficulty if given is None else resolve_name(venue, "preset", given)


def node_name(name: str, venue: Venue) -> str:
    try:
        return Scope({"node": venue.nodes}).resolve("node", name)
    except Unknown as unknown:
        hint = suggest(name, unknown.choices)
        raise BadInput(f"no input or output is marked node = {quoted(name)}; {hint}") from None


def state_of(venue: Venue, given: Path | None) -> Path:
    return given.absolute() if given else user_state_path("tocsin", appauthor=False) / venue.name


def examples() -> Path:
    """The folder of examples: inside the package when installed from a wheel, or `config/` in a checkout."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1] / "config"


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None


def count_or_none(count: int, noun: str) -> str:
    """Return words such as `no faults`, `1 fault` or `2 faults`."""
    return f"1 {noun}" if count == 1 else f"{count or 'no'} {noun}s"


def print_running(subject: str, *, mock: bool) -> None:
    click.echo(f"{subject} runs{' on mock devices' if mock else ''}. Ctrl-C stops it.", err=True)


def log_to_stderr() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    for package in ("tocsin", "tocsin_bridge"):
        logging.getLogger(package).setLevel(logging.INFO)
