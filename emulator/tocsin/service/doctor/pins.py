"""The GPIO header and its SPI bus."""

import contextlib
from collections.abc import Iterator

from tocsin.service.doctor.findings import Finding, Grade, Target, why_barred
from tocsin.venue.inputs.base import PinInput
from tocsin.venue.inputs.signals import Analog, Pulses
from tocsin.venue.outputs.table import Output
from tocsin_bridge.gpio.pins import Board
from tocsin_bridge.port import DeviceError

_LINE_IS_USED = 1
_LGPIO = "lg"
"""The name under which lgpio claims a line, whichever program it serves."""

_INTERFACES = {"spi": "do_spi 1", "i2c": "do_i2c 1", "onewire": "do_onewire 1"}


def examine(target: Target) -> Iterator[Finding]:
    pins: dict[str, int] = {}
    for path, table in target.wired.items():
        match table:
            case PinInput(pin=pin) | Pulses(pin=pin, port=None) | Output(pin=int(pin), port=None):
                pins[path] = pin
            case Analog(port=None):
                yield _spi(target, path, table.chip)
    if pins:
        yield from _header(target, pins)


def _header(target: Target, pins: dict[str, int]) -> Iterator[Finding]:
    chip = next(iter(sorted(target.root.glob("dev/gpiochip*"))), None)
    problem = why_barred(chip) if chip else "this machine has no GPIO: use a Pi, or `tocsin run --mock`"
    if not problem:
        try:
            with contextlib.closing(Board(mock=False)) as board:
                holders = _holders(board.factory.chip, set(pins.values()))
        except DeviceError as error:
            problem = str(error)
        else:
            yield from (_pin(target, path, pin, holders[pin]) for path, pin in pins.items())
            return
    yield Finding(Grade.FAULT, "GPIO", problem)


def _holders(chip: int, pins: set[int]) -> dict[int, str | None]:
    """Asks the kernel. To claim a pin, even as an input, could switch on an active-low relay."""
    import lgpio

    handle = lgpio.gpiochip_open(chip)
    try:
        lines = {pin: lgpio.gpio_get_line_info(handle, pin) for pin in pins}
    finally:
        lgpio.gpiochip_close(handle)
    return {
        pin: (user or "the kernel") if flags & _LINE_IS_USED else None
        for pin, (_, _, flags, _, user) in lines.items()
    }


def _pin(target: Target, path: str, pin: int, holder: str | None) -> Finding:
    if holder is None:
        return Finding(Grade.OK, path, f"GPIO{pin} is free")
    if holder == _LGPIO and target.running:
        return Finding(Grade.OK, path, f"GPIO{pin} is in the daemon's hands")
    switch = next((switch for name, switch in _INTERFACES.items() if name in holder.lower()), None)
    cure = f"run `sudo raspi-config nonint {switch}` and reboot" if switch else "stop that"
    holder = "another program, or another venue" if holder == _LGPIO else holder
    return Finding(Grade.FAULT, path, f"GPIO{pin} is held by {holder}: {cure}, or use another pin")


def _spi(target: Target, path: str, chip: int) -> Finding:
    bus = target.root / f"dev/spidev0.{chip}"
    problem = why_barred(bus) if bus.exists() else "SPI is off: run `sudo raspi-config nonint do_spi 0`"
    return Finding(Grade.FAULT if problem else Grade.OK, path, problem or f"SPI is on, at {bus}")
