import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import click
import segno

from tocsin.cli import common
from tocsin.cli.event_printer import EventPrinter
from tocsin.service.console.web.access import Access
from tocsin.service.daemon import build_daemon
from tocsin.service.parts import Options
from tocsin.service.runtime.loop import Timer
from tocsin.simulation.scenario import load_scenario
from tocsin.venue import Venue
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address

for_option = click.option(
    "--for", "for_ms", metavar="TIME", callback=common.duration, help="Stop after this, such as 20s."
)


@click.command(cls=common.Subcommand)
@common.venue_argument
@click.option("--mock", is_flag=True, help="Stand in for every physical device.")
@click.option(
    "--feed", metavar="SCENARIO", type=common.FILE, help="Play a scenario in real time, as a new game."
)
@common.broker_option
@common.console_option
@click.option("--no-console", is_flag=True, help="Serve no console.")
@common.state_option
@common.seed_option
@for_option
def run(
    venue_file: Path,
    mock: bool,
    feed: Path | None,
    broker: Broker | None,
    console: Address | None,
    no_console: bool,
    state: Path | None,
    seed: int | None,
    for_ms: int | None,
) -> None:
    venue = common.venue_from(venue_file)
    scenario = load_scenario(feed, venue) if feed else None
    state = common.state_of(venue, state)
    access = None if no_console else Access.of(venue.console, state, console)
    serve(venue, Options(state, broker or venue.mqtt.broker, mock, seed, scenario, access), for_ms)


def serve(
    venue: Venue, options: Options, for_ms: int | None, started: Callable[[], object] | None = None
) -> None:
    common.log_to_stderr()
    with closing(EventPrinter()) as printer, build_daemon(venue, options) as daemon:
        daemon.referee.listen("terminal", lambda result: printer.show(result.updates))
        broker = str(options.broker)
        if options.broker.scheme == "embedded":
            broker = f"the embedded broker, {broker}"
        common.print_running(venue.name, mock=options.mock)
        click.echo(f"MQTT: tocsin/{venue.name}/# at {broker}", err=True)
        if options.console:
            print_console_address(options.console)
        if started:
            started()
        if for_ms is not None:
            Timer(daemon.loop, daemon.loop.stop).after(for_ms)
        daemon.loop.run_forever()
    if daemon.feed and daemon.feed.unmet:
        raise click.ClickException(f"{daemon.feed.unmet} of the feed's expectations failed.")


def print_console_address(access: Access) -> None:
    if not sys.stderr.isatty():  # a log is stored and other people read it, so it gets no token
        where = f"the token in {access.kept_in}" if access.kept_in else "a token: set TOCSIN_TOKEN"
        click.echo(f"Console: {access.url()} (sign in with {where})", err=True)
        return
    click.echo(f"Console: {access.sign_in_url()}", err=True)
    if not access.address.is_loopback:
        click.echo("Scan this with the game master's phone, and keep it from the players:", err=True)
        segno.make_qr(access.sign_in_url()).terminal(sys.stderr, compact=True, border=2)
