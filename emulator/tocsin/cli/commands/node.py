from pathlib import Path

import click

from tocsin.cli import common
from tocsin.service.devices.nodes.board import build_daemon
from tocsin.venue.broker import Broker


@click.command(cls=common.Subcommand)
@common.venue_argument
@click.argument("name")
@click.option("--mock", is_flag=True, help="Stand in for every physical device.")
@common.broker_option
def node(venue_file: Path, name: str, mock: bool, broker: Broker | None) -> None:
    venue = common.venue_from(venue_file)
    name, broker = common.node_name(name, venue), broker or venue.mqtt.broker
    common.log_to_stderr()
    with build_daemon(venue, name, broker, mock=mock) as loop:
        common.print_running(f"Node {name} of {venue.name}", mock=mock)
        click.echo(f"MQTT: tocsin/{venue.name}/node/{name}/# at {broker}", err=True)
        if broker.scheme == "embedded":
            click.echo(
                "The embedded broker serves only its own machine. For a referee on another, run Mosquitto"
                " and give its address in mqtt.broker or --broker.",
                err=True,
            )
        loop.run_forever()
