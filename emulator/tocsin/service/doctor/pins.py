"""The GPIO header and its SPI bus."""

import contextlib
from collections.abc import Iterator

from tocsin.service.doctor.diagnosis import Diagnosis, Machine, fault, ok, permission_problem
from tocsin.venue.inputs.signals import Analog
from tocsin_bridge.gpio.pins import Board
from tocsin_bridge.port import DeviceError

_LINE_IS_USED = 1
_LGPIO = "lg"
"""The name under which lgpio claims a line, whichever program it serves."""

_RASPI_CONFIG_OFF = {"spi": "do_spi 1", "i2c": "do_i2c 1", "onewire": "do_onewire 1"}


def examine(machine: Machine) -> Iterator[Diagnosis]:
    for path, table in machine.wired.items():
        if isinstance(table, Analog) and table.port is None:
            yield _spi(machine, path, table.chip)
    if paths := {pin: path for path, table in machine.wired.items() for pin in table.gpio_pins()}:
        yield from _header(machine, paths)


def _header(machine: Machine, paths: dict[int, str]) -> list[Diagnosis]:
    chip = min(machine.root.glob("dev/gpiochip*"), default=None)
    if chip is None:
        return [fault("GPIO", "this machine has no GPIO: use a Pi, or `tocsin run --mock`")]
    if problem := permission_problem(chip):
        return [fault("GPIO", problem)]
    try:
        with contextlib.closing(Board(mock=False)) as board:
            holders = _holders(board.factory.chip, set(paths))
    except DeviceError as error:
        return [fault("GPIO", str(error))]
    return [_pin(machine, path, pin, holders[pin]) for pin, path in paths.items()]


def _holders(chip: int, pins: set[int]) -> dict[int, str | None]:
    """Ask the kernel who holds each pin. Claiming one, even as an input, could switch a relay on."""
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


def _pin(machine: Machine, path: str, pin: int, holder: str | None) -> Diagnosis:
    if holder is None:
        return ok(path, f"GPIO{pin} is free")
    if holder == _LGPIO and machine.running:
        return ok(path, f"GPIO{pin} is in the daemon's hands")
    switch = next((switch for name, switch in _RASPI_CONFIG_OFF.items() if name in holder.lower()), None)
    advice = f"run `sudo raspi-config nonint {switch}` and reboot" if switch else "stop that"
    holder = "another program, or another venue" if holder == _LGPIO else holder
    return fault(path, f"GPIO{pin} is held by {holder}: {advice}, or use another pin")


def _spi(machine: Machine, path: str, chip: int) -> Diagnosis:
    bus = machine.root / f"dev/spidev0.{chip}"
    if not bus.exists():
        return fault(path, "SPI is off: run `sudo raspi-config nonint do_spi 0`")
    problem = permission_problem(bus)
    return fault(path, problem) if problem else ok(path, f"SPI is on, at {bus}")
