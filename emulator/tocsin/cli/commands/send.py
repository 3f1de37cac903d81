import json
from pathlib import Path
from typing import Any, get_args

import click

from tocsin.cli import common
from tocsin.schema.errors import quoted, suggest
from tocsin.schema.scope import normalise
from tocsin.service.mqtt.command_client import ask
from tocsin.service.mqtt.login import Login
from tocsin.venue.broker import Broker
from tocsin.venue.commands import AnyCommand


class _Send(common.Subcommand):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Game commands, and their keys in order"):
            formatter.write_dl([(command, " ".join(keys)) for command, keys in _keys_by_command().items()])


@click.command(cls=_Send)
@common.venue_argument
@click.argument("command")
@click.argument("words", metavar="[[KEY=]VALUE]...", nargs=-1)
@common.broker_option
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
def send(
    venue_file: Path, command: str, words: tuple[str, ...], broker: Broker | None, as_json: bool
) -> None:
    """A value with no key takes the command's first free key.

    \b
    tocsin send venue.toml reset
    tocsin send venue.toml trip hall_pir for=2s
    tocsin send venue.toml grant character=ada gear=heat-shield-good
    """
    fields = dict(_parse_field(word) for word in words if "=" in word)
    if bare := [word for word in words if "=" not in word]:
        fields |= _assign_keys(command, bare, fields)
    venue = common.venue_from(venue_file)
    answer = ask(Login.of(venue.mqtt, broker), venue.name, {"command": command, **fields})
    accepted = answer["type"] == "accepted"
    click.echo(json.dumps(answer) if as_json else "accepted" if accepted else f"rejected: {answer['reason']}")
    raise SystemExit(0 if accepted else 1)


def _keys_by_command() -> dict[str, list[str]]:
    union, one_of = get_args(AnyCommand)
    return {
        command: [key for key in model.__struct_encode_fields__ if key not in ("command", "ref")]
        for command, model in one_of.choices(union).items()
    }


def _parse_field(given: str) -> tuple[str, Any]:
    key, _, value = given.partition("=")
    try:
        return key, json.loads(value) if value.startswith(("[", "{")) else value
    except ValueError as error:
        raise click.UsageError(f"the value of {key} is not valid JSON: {error}") from None


def _assign_keys(command: str, values: list[str], taken: dict[str, Any]) -> dict[str, str]:
    commands = _keys_by_command()
    keys = next((keys for name, keys in commands.items() if normalise(name) == normalise(command)), None)
    if keys is None:
        raise common.BadInput(f"there is no game command {quoted(command)}; {suggest(command, commands)}")
    free = [key for key in keys if key not in map(normalise, taken)]
    if len(values) > len(free):
        takes = ", ".join(keys) or "none"
        raise common.BadInput(f"{quoted(values[len(free)])} is one value too many: {command} takes {takes}.")
    return dict(zip(free, values, strict=False))
