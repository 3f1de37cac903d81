"""Stands in for lgpio, whose kernel calls need a Pi, so that gpiozero's real back end can run anywhere.

Put this folder on the path. An MCP3008 is on the bus if the variable MCP3008 names a file: every
channel reads the number in it, and without the file the chip is unplugged.
"""

import os
from pathlib import Path
from unittest.mock import Mock

import gpiozero.pins.local

gpiozero.pins.local.get_pi_revision = lambda: 0xC03111
Path(".lgd-nfy0").touch()

error = OSError
SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
callback = gpio_claim_alert = gpio_free = gpiochip_close = spi_close = Mock()
gpiochip_open = Mock(return_value=0)
gpio_read = Mock(return_value=1)

driven = []
"""Each level that a pin was given, and None each time that one was made an input."""


def gpio_claim_input(handle, gpio, flags=0):
    driven.append(None)


def gpio_claim_output(handle, gpio, level=0):
    driven.append(level)


def gpio_write(handle, gpio, level):
    driven.append(level)


def gpio_get_mode(handle, gpio):
    return 0 if driven[-1] is None else 2


def spi_open(port, device, baud, flags):
    if "MCP3008" not in os.environ:
        raise error("can not open SPI device")
    return 0


def spi_xfer(handle, data):
    try:
        return 3, int(Path(os.environ["MCP3008"]).read_text()).to_bytes(3)
    except FileNotFoundError:
        return 3, b"\xff\xff\xff"
