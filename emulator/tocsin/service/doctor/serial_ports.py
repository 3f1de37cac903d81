"""The ports of radars, badge readers and bridges."""

import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from serial.tools.list_ports import comports

from tocsin.service.doctor.diagnosis import Diagnosis, Machine, fault, ok, permission_problem, warning
from tocsin.venue.inputs.serial import SerialInput
from tocsin.venue.ports import Bridgeable

_PI_5_DEBUG_HEADER = "ttyAMA10"


def examine(machine: Machine) -> Iterator[Diagnosis]:
    first_users: dict[str, str] = {}
    for path, table in machine.wired.items():
        if isinstance(table, SerialInput | Bridgeable) and table.port:
            first_users.setdefault(table.port, path)
    for port, path in first_users.items():
        if problem := _missing(port) or _problem(machine, Path(port)):
            yield fault(path, problem)
        elif risk := _risk(machine, Path(port)):
            yield warning(path, risk)
        else:
            yield ok(path, f"{port} is there, and may be used")


def _missing(port: str) -> str | None:
    known = sorted(info.device for info in comports())
    if port in known or Path(port).is_char_device():
        return None
    others = f", or set `port` to one of {', '.join(known)}" if known else ""
    return f"there is no serial port {port}: plug the device in{others}"


def _problem(machine: Machine, port: Path) -> str | None:
    if sys.platform == "win32":  # A COM port is not a file.
        return None
    device = port.resolve()
    if _kernel_consoles(machine) & {port.name, device.name}:
        advice = "run `sudo raspi-config nonint do_serial_cons 1`, and reboot"
        return f"{port} carries the system's console: {advice}"
    for process in machine.processes():
        if process.holds(device) and not (process.is_tocsin and machine.running):
            return f"{port} is held by {process}: stop it"
    return permission_problem(port)


def _risk(machine: Machine, port: Path) -> str | None:
    device = port.resolve()
    if device.name == _PI_5_DEBUG_HEADER:
        return f"{port} is the Pi 5's debug header: GPIO14 and GPIO15 are /dev/ttyAMA0"
    if re.fullmatch(r"tty(USB|ACM)\d+", port.name):
        # Cheap adapters share one id, so only the USB socket identifies one.
        names = sorted(machine.root.glob("dev/serial/by-path/*"))
        if stable_name := next((name for name in names if name.resolve() == device), None):
            return f'{port} may get another number at the next start: set port = "{stable_name}"'
    return None


def _kernel_consoles(machine: Machine) -> set[str]:
    with contextlib.suppress(OSError):
        return set(re.findall(r"\bconsole=(\w+)", (machine.root / "proc/cmdline").read_text()))
    return set()
