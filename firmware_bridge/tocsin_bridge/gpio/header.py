"""Finding the GPIO chip of a Pi's header. Its number differs between kernels, and its label does not."""

import os

from tocsin_bridge.port import DeviceError

LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
CONSUMER = "tocsin"
"""The name under which `gpioinfo` shows our lines."""


def find_header() -> str:
    """The path of the header's chip."""
    try:
        import gpiod
    except ImportError as error:
        raise DeviceError(
            "this venue uses GPIO pins, and the gpiod library is missing. To try it without pins, add "
            "--mock. On a Raspberry Pi, install Tocsin with its `pi` extra"
        ) from error
    problem = "this machine has no Raspberry Pi header"
    for path in sorted(f"/dev/{name}" for name in os.listdir("/dev") if name.startswith("gpiochip")):  # noqa: PTH208
        try:
            with gpiod.Chip(path) as chip:
                if chip.get_info().label in LABELS:
                    return path
        except PermissionError:
            problem = f"this user may not open {path}: run `sudo adduser $USER gpio` and log in again"
        except OSError:
            continue  # it is some other device's chip, and has just gone
    raise DeviceError(f"cannot open the GPIO pins: {problem}. To try the venue without pins, add --mock")
