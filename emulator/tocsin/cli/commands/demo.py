"""`tocsin demo`."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tocsin.cli import common
from tocsin.cli.commands.run import access_to, console_option, for_option, serve

if TYPE_CHECKING:
    from tocsin.venue.console import Address

SEED = 1
"""The heist's dice are real, and the same every time, so that its story is."""
YOUR_TURN = "The heist is over. Your turn: in the console, drag Ada or Bram towards the vault, or replay it."


@click.command()
@console_option
@click.option("--no-browser", is_flag=True, help="Do not open the console in a browser.")
@for_option
def demo(console: "Address | None", no_browser: bool, for_ms: int | None) -> None:
    """Watch a museum heist play itself, with no hardware, and then try it yourself."""
    import webbrowser
    from tempfile import TemporaryDirectory

    from tocsin.service.mqtt.embedded import spare_port
    from tocsin.service.parts import Options
    from tocsin.venue.broker import Broker
    from tocsin.venue.console import Address

    venue = common.venue_from(common.examples() / "museum" / "venue.toml")
    heist = common.scenario_from(common.examples() / "museum" / "demo.toml", venue)
    broker = Broker(port=spare_port(Broker.port))
    with TemporaryDirectory(prefix="tocsin-demo-") as state:
        access = access_to(venue, Path(state), console or Address(port=spare_port(Address.port)))

        def invite() -> None:
            click.echo("A heist is about to play: watch it on the plan, in the console.", err=True)
            _later(heist.ends / 1000 + 0.5, lambda: click.echo(YOUR_TURN, err=True))
            if not no_browser and _is_a_desktop():
                _later(0, lambda: webbrowser.open(access.sign_in_url()))

        options = Options(Path(state), broker, mock=True, seed=SEED, feed=heist, console=access)
        serve(venue, options, for_ms, invite)


def _is_a_desktop() -> bool:
    """With no display, the browser would be a text one that takes over this terminal."""
    has_display = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return bool(has_display) and sys.stderr.isatty()


def _later(seconds: float, job: Callable[[], object]) -> None:
    """In a thread: a paused terminal blocks, and some browsers return only when they are closed."""
    timer = threading.Timer(seconds, job)
    timer.daemon = True
    timer.start()
