"""`tocsin node`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tocsin.cli import common

if TYPE_CHECKING:
    from tocsin.venue import Venue
    from tocsin.venue.broker import Broker


@click.command()
@common.venue_argument
@click.argument("name")
@click.option("--mock", is_flag=True, help="Stand in for every physical device.")
@common.broker_option
def node(venue_file: Path, name: str, mock: bool, broker: "Broker | None") -> None:
    """Run one more board: the inputs and outputs marked node = "NAME"."""
    from tocsin.service.devices.nodes.board import build_daemon

    venue = common.venue_from(venue_file)
    name, broker = node_name(name, venue), broker or venue.mqtt.broker
    common.log_to_stderr()
    with common.failed_runs(), build_daemon(venue, name, broker, mock=mock) as loop:
        click.echo(f"Node {name} of {venue.name} runs{' on mock devices' * mock}. Ctrl-C stops it.", err=True)
        click.echo(f"MQTT: tocsin/{venue.name}/node/{name}/# at {broker}", err=True)
        if broker.scheme == "embedded":
            click.echo(
                "The embedded broker serves only its own machine. For a referee on another, run Mosquitto"
                " and give its address in mqtt.broker or --broker.",
                err=True,
            )
        loop.run_forever()


def node_name(name: str, venue: "Venue") -> str:
    from tocsin.schema.errors import Unknown, quoted, suggest
    from tocsin.schema.scope import Scope

    try:
        return Scope({"node": venue.nodes}).resolve("node", name)
    except Unknown as unknown:
        hint = suggest(name, unknown.choices)
        raise common.BadInput(f"no input or output is marked node = {quoted(name)}; {hint}") from None
