"""The GPIO header and its SPI bus."""

import re
from collections.abc import Iterator

from tocsin.service.doctor.diagnosis import Diagnosis, Machine, fault, ok, permission_problem, warning
from tocsin.service.doctor.pin_functions import alternate_functions
from tocsin.venue.inputs.signals import Analog
from tocsin_bridge.gpio.header import CONSUMER, find_header
from tocsin_bridge.port import DeviceError

_RASPI_CONFIG_OFF = {
    r"SPI0.*": "do_spi 1",
    r"S(DA|CL)1": "do_i2c 1",
    r"[TR]XD[01]": "do_serial_hw 1",
    r"onewire.*": "do_onewire 1",
}
"""By the name of a pin's function, or of the driver that holds it."""
_RASPI_CONFIG_PINS = {2, 3, 4, 7, 8, 9, 10, 11, 14, 15}
"""On other pins an interface comes from an overlay, which raspi-config does not remove."""


def examine(machine: Machine) -> Iterator[Diagnosis]:
    for path, table in machine.wired.items():
        if isinstance(table, Analog) and table.port is None:
            yield _spi(machine, path, table.chip)
    if paths := {pin: path for path, table in machine.wired.items() for pin in table.gpio_pins()}:
        yield from _header(machine, paths)


def _header(machine: Machine, paths: dict[int, str]) -> Iterator[Diagnosis]:
    try:
        holders = _holders(find_header(), set(paths))
    except (DeviceError, OSError) as error:
        yield fault("GPIO", str(error))
        return
    functions = alternate_functions()
    if functions is None:
        yield warning(
            "GPIO",
            "cannot tell whether an interface uses a pin, because `pinctrl get` does not work: "
            "run `sudo apt install raspi-utils`, and check that this user is in the group gpio",
        )
    for pin, path in paths.items():
        yield _pin(machine, path, pin, (functions or {}).get(pin), holders[pin])


def _holders(header: str, pins: set[int]) -> dict[int, str | None]:
    """Ask the kernel who holds each pin. Claiming one, even as an input, could switch a relay on."""
    import gpiod

    with gpiod.Chip(header) as chip:
        lines = [chip.get_line_info(pin) for pin in pins]
    return {line.offset: (line.consumer or "the kernel") if line.used else None for line in lines}


def _pin(machine: Machine, path: str, pin: int, function: str | None, holder: str | None) -> Diagnosis:
    if function:
        advice = _how_to_turn_off(pin, function) or "turn it off in /boot/firmware/config.txt and reboot"
        return fault(path, f"GPIO{pin} belongs to an interface, as {function}: use another pin, or {advice}")
    if holder is None:
        return ok(path, f"GPIO{pin} is free")
    if holder == CONSUMER and machine.running:
        return ok(path, f"GPIO{pin} is in the daemon's hands")
    advice = _how_to_turn_off(pin, holder) or "stop that"
    holder = "another venue" if holder == CONSUMER else holder
    return fault(path, f"GPIO{pin} is held by {holder}: use another pin, or {advice}")


def _how_to_turn_off(pin: int, user: str) -> str | None:
    for pattern, switch in _RASPI_CONFIG_OFF.items():
        if pin in _RASPI_CONFIG_PINS and re.fullmatch(pattern, user, re.IGNORECASE):
            return f"run `sudo raspi-config nonint {switch}` and reboot"
    return None


def _spi(machine: Machine, path: str, chip: int) -> Diagnosis:
    bus = machine.root / f"dev/spidev0.{chip}"
    if not bus.exists():
        return fault(path, "SPI is off: run `sudo raspi-config nonint do_spi 0`")
    problem = permission_problem(bus)
    return fault(path, problem) if problem else ok(path, f"SPI is on, at {bus}")
