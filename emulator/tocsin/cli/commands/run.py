"""`tocsin run`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tocsin.cli import common
from tocsin.cli.console_address import print_console_address

if TYPE_CHECKING:
    from tocsin.service.console.web.access import Access
    from tocsin.service.parts import Options
    from tocsin.venue import Venue
    from tocsin.venue.broker import Broker
    from tocsin.venue.console import Address

STOOD_DOWN_STATUS = 3
"""The systemd unit does not start a daemon again that ends with this."""

console_option = click.option(
    "--console",
    metavar="HOST:PORT",
    envvar="TOCSIN_CONSOLE",
    callback=common.parsed_by("tocsin.venue.console:Address.parse"),
    help="Where the console listens, in place of the venue's. 0.0.0.0:8470 lets phones in.",
)
for_option = click.option(
    "--for", "for_ms", metavar="TIME", callback=common.duration, help="Stop after this, such as 20s."
)


@click.command()
@common.venue_argument
@click.option("--mock", is_flag=True, help="Stand in for every physical device.")
@click.option(
    "--feed", metavar="SCENARIO", type=common.FILE, help="Play a scenario in real time, as a new game."
)
@common.broker_option
@console_option
@click.option("--no-console", is_flag=True, help="Serve no console.")
@common.state_option
@common.seed_option
@for_option
def run(
    venue_file: Path,
    mock: bool,
    feed: Path | None,
    broker: "Broker | None",
    console: "Address | None",
    no_console: bool,
    state: Path | None,
    seed: int | None,
    for_ms: int | None,
) -> None:
    """Run a venue: read its inputs, judge, and publish."""
    from tocsin.service.parts import Options

    venue = common.venue_from(venue_file)
    scenario = common.scenario_from(feed, venue) if feed else None
    state = common.state_of(venue, state)
    access = None if no_console else access_to(venue, state, console)
    serve(venue, Options(state, broker or venue.mqtt.broker, mock, seed, scenario, access), for_ms)


def access_to(venue: "Venue", state: Path, address: "Address | None") -> "Access":
    from tocsin.service.console.web.access import Access

    with common.failed_runs():
        return Access.of(venue.console, state, address)


@contextmanager
def _standing_down() -> Iterator[None]:
    from tocsin.service.errors import StoodDown

    try:
        yield
    except StoodDown as error:
        click.echo(f"Error: {error}", err=True)
        raise click.exceptions.Exit(STOOD_DOWN_STATUS) from None


def serve(
    venue: "Venue", options: "Options", for_ms: int | None, started: Callable[[], object] | None = None
) -> None:
    from tocsin.cli.event_printer import EventPrinter
    from tocsin.service.daemon import build_daemon
    from tocsin.service.runtime.loop import Timer

    common.log_to_stderr()
    with (
        common.failed_runs(),
        _standing_down(),
        closing(EventPrinter()) as printer,
        build_daemon(venue, options) as daemon,
    ):
        daemon.referee.listen("terminal", lambda result: printer.show(result.updates))
        broker = f"{'the embedded broker, ' * (options.broker.scheme == 'embedded')}{options.broker}"
        click.echo(f"{venue.name} runs{' on mock devices' * options.mock}. Ctrl-C stops it.", err=True)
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
