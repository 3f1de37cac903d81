"""`tocsin run`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.cli.commands import SUMMARIES
from tocsin.cli.console_address import print_console_address
from tocsin.cli.event_printer import EventPrinter
from tocsin.service.console.web.access import Access
from tocsin.service.daemon import build_daemon
from tocsin.service.errors import StoodDown
from tocsin.service.parts import Options
from tocsin.service.runtime.loop import Timer
from tocsin.venue import Venue
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address

STOOD_DOWN_STATUS = 3
"""The systemd unit does not restart a daemon that exits with this status."""

for_option = click.option(
    "--for", "for_ms", metavar="TIME", callback=common.duration, help="Stop after this, such as 20s."
)


@click.command(help=SUMMARIES["run"])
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
    scenario = common.scenario_from(feed, venue) if feed else None
    state = common.state_of(venue, state)
    access = None if no_console else access_to(venue, state, console)
    serve(venue, Options(state, broker or venue.mqtt.broker, mock, seed, scenario, access), for_ms)


def access_to(venue: Venue, state: Path, address: Address | None) -> Access:
    with common.failed_runs():
        return Access.of(venue.console, state, address)


@contextmanager
def _standing_down() -> Iterator[None]:
    try:
        yield
    except StoodDown as error:
        click.echo(f"Error: {error}", err=True)
        raise click.exceptions.Exit(STOOD_DOWN_STATUS) from None


def serve(
    venue: Venue, options: Options, for_ms: int | None, started: Callable[[], object] | None = None
) -> None:
    common.log_to_stderr()
    with (
        common.failed_runs(),
        _standing_down(),
        closing(EventPrinter()) as printer,
        build_daemon(venue, options) as daemon,
    ):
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
