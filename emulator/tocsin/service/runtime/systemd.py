"""Telling systemd that the daemon is ready, and that its loop still runs."""

import contextlib
import os
import socket

from tocsin.service.runtime.loop import Loop, Timer


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, contextlib.suppress(OSError):
            link.setblocking(False)
            link.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def report_to_systemd(loop: Loop) -> None:
    """The loop itself reports to the watchdog, so systemd notices if it hangs."""
    every_ms = int(os.environ.get("WATCHDOG_USEC", "0")) // 3000

    def report_alive() -> None:
        notify("WATCHDOG=1")
        next_report.after(every_ms)

    next_report = Timer(loop, report_alive)
    loop.call(notify, "READY=1")
    if every_ms:
        loop.call(report_alive)
