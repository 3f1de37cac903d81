"""The interfaces on a Pi's header, and how a venue shows that it uses one.

Many kernels let a program take a pin from an interface, which then stops working without any error.
"""

import re
from typing import NamedTuple


class Interface(NamedTuple):
    name: str
    pins: range
    advice: str = "use another pin"


SPI = Interface("SPI", range(7, 12))
I2S = Interface("I2S", range(18, 22))
UART = Interface("the UART", range(14, 16))

_UART_PORTS = {
    "/dev/ttyAMA0": UART,
    "/dev/ttyS0": UART,
    "/dev/serial0": UART._replace(
        advice='use another pin or, if you mean the debug header of a Pi 5, write port = "/dev/ttyAMA10"'
    ),
}
"""The pins of the other UARTs differ between boards, so only `tocsin doctor` can know them."""

_I2S_CARD = re.compile(
    r"i2s|voicehat|googlevoi|hifiberry|iqaudio|justboom|digiamp|rpi.?dac|codec.?zero"
    r"|max98357|adau7002|wm8960|seeed.?\dmic",
    re.IGNORECASE,
)


def interface_of_port(port: str | None) -> Interface | None:
    return _UART_PORTS.get(port or "")


def interface_of_sound_card(name: str | None) -> Interface | None:
    return I2S if name and _I2S_CARD.search(name) and "usb" not in name.lower() else None
