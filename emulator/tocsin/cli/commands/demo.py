import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tocsin.cli import common
from tocsin.cli.commands.run import for_option, serve
from tocsin.service.console.web.access import Access
from tocsin.service.mqtt.embedded import spare_port
from tocsin.service.parts import Options
from tocsin.simulation.scenario import load_scenario
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address

SEED = 1
"""The demo rolls real dice, but from a fixed seed, so it plays the same way every time."""
YOUR_TURN = "The heist is over. Your turn: in the console, drag Ada or Bram towards the vault, or replay it."


@click.command(cls=common.Subcommand)
@common.console_option
@click.option("--no-browser", is_flag=True, help="Do not open the console in a browser.")
@for_option
def demo(console: Address | None, no_browser: bool, for_ms: int | None) -> None:
    venue = common.venue_from(common.examples() / "museum" / "venue.toml")
    heist = load_scenario(common.examples() / "museum" / "demo.toml", venue)
    broker = Broker(port=spare_port(Broker.port))
    with TemporaryDirectory(prefix="tocsin-demo-") as state:
        access = Access.of(venue.console, Path(state), console or Address(port=spare_port(Address.port)))

        def invite() -> None:
            click.echo("A heist is about to play: watch it on the plan, in the console.", err=True)
            _later(heist.ends / 1000 + 0.5, lambda: click.echo(YOUR_TURN, err=True))
            if not no_browser and _is_a_desktop():
                _later(0, lambda: webbrowser.open(access.sign_in_url()))

        options = Options(Path(state), broker, mock=True, seed=SEED, feed=heist, console=access)
        serve(venue, options, for_ms, invite)


def _is_a_desktop() -> bool:
    """Without a display, `webbrowser` would open a text browser that takes over this terminal."""
    has_display = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return bool(has_display) and sys.stderr.isatty()


def _later(seconds: float, action: Callable[[], object]) -> None:
    """Use a thread, because a paused terminal blocks and some browsers return only when they are closed."""
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
