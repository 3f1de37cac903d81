"""The ports of radars, badge readers and bridges."""

import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from serial.tools.list_ports import comports

from tocsin.service.doctor.findings import Finding, Grade, Target, why_barred
from tocsin.service.doctor.processes import processes
from tocsin.venue.inputs.serial import SerialInput
from tocsin.venue.ports import Bridgeable

_PI_5_DEBUG_HEADER = "ttyAMA10"


def examine(target: Target) -> Iterator[Finding]:
    first_users: dict[str, str] = {}
    for path, table in target.wired.items():
        if isinstance(table, SerialInput | Bridgeable) and table.port:
            first_users.setdefault(table.port, path)
    for port, path in first_users.items():
        if problem := _absence(port) or _fault(target, Path(port)):
            yield Finding(Grade.FAULT, path, problem)
        elif risk := _risk(target, Path(port)):
            yield Finding(Grade.WARNING, path, risk)
        else:
            yield Finding(Grade.OK, path, f"{port} is there, and may be used")


def _absence(port: str) -> str | None:
    known = sorted(info.device for info in comports())
    if port in known or Path(port).is_char_device():
        return None
    others = f", or set `port` to one of {', '.join(known)}" if known else ""
    return f"there is no serial port {port}: plug the device in{others}"


def _fault(target: Target, port: Path) -> str | None:
    if sys.platform == "win32":  # a COM port is no file
        return None
    device = port.resolve()
    if _kernel_consoles(target) & {port.name, device.name}:
        cure = "run `sudo raspi-config nonint do_serial_cons 1`, and reboot"
        return f"{port} carries the system's console: {cure}"
    for process in processes(target.root):
        if process.holds(device) and not (process.is_tocsin and target.running):
            return f"{port} is held by {process}: stop it"
    return why_barred(port)


def _risk(target: Target, port: Path) -> str | None:
    device = port.resolve()
    if device.name == _PI_5_DEBUG_HEADER:
        return f"{port} is the Pi 5's debug header: GPIO14 and GPIO15 are /dev/ttyAMA0"
    if re.fullmatch(r"tty(USB|ACM)\d+", port.name):
        # Cheap adapters share one id, so only the socket tells them apart.
        names = sorted(target.root.glob("dev/serial/by-path/*"))
        if lasting := next((name for name in names if name.resolve() == device), None):
            return f'{port} may get another number at the next start: set port = "{lasting}"'
    return None


def _kernel_consoles(target: Target) -> set[str]:
    with contextlib.suppress(OSError):
        return set(re.findall(r"\bconsole=(\w+)", (target.root / "proc/cmdline").read_text()))
    return set()
