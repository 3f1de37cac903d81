"""Turns a board's outputs off when its daemon could not. A Pi keeps a pin on after its program dies.

The systemd unit runs `python -m tocsin.service.devices.outputs_off VENUE [NODE]` after every stop, on the
copy of the venue file that it took at the start.
"""

import contextlib
import sys
from pathlib import Path

from msgspec.structs import replace

from tocsin.service.devices.local import Devices
from tocsin.venue import BadFile, Venue
from tocsin.venue.loading import parse_venue, read_toml
from tocsin_bridge.port import DeviceError


def turn_off(venue: Venue, node: str | None, *, mock: bool = False) -> list[str]:
    """Returns what could not be turned off. A sound ends with the daemon, and a bridge drops its own pins."""
    on_pins = {name: table for name, table in venue.outputs.items() if table.gpio_pins()}
    pins_only = replace(venue, inputs={}, outputs=on_pins)
    failures = []
    with contextlib.closing(Devices(pins_only, {}, lambda *_: None, mock=mock, node=node)) as devices:
        for name, output in devices.outputs.items():
            try:
                output.start()
            except DeviceError as error:  # A pin that is taken must not stop us from turning the others off.
                failures.append(f"outputs.{name} may still be on: {error}")
    return failures


def main(file: str, node: str | None = None, *, mock: bool = False) -> str | None:
    """Returns what `sys.exit` takes. The venue is read with no folder, so sound files may be missing."""
    try:
        venue = parse_venue(read_toml(Path(file)), source=file)
    except BadFile:
        return None  # The daemon refused this file too, so it turned nothing on.
    return "\n".join(turn_off(venue, node, mock=mock)) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
