"""A serial cable made of a pty, and the frames that devices send down it."""

import contextlib
import functools
import operator
import os
import struct
import threading

import pytest


class Cable:
    """`path` is there only while the cable is plugged in, as under /dev/serial/by-id."""

    def __init__(self, path):
        self.path = str(path)
        self._link = path
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._repeater = threading.Thread(target=self._repeat, daemon=True)
        self.fd = None
        self.repeats = b""
        """Sent over and over, as a radar does."""

    def __enter__(self):
        self.plug()
        self._repeater.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._repeater.join()
        self.unplug()

    def plug(self):
        tty = pytest.importorskip("tty", reason="needs ptys")
        with self._lock:
            self.fd, self._far_end = os.openpty()
            tty.setraw(self._far_end)
            os.set_blocking(self.fd, False)
            self._link.symlink_to(os.ttyname(self._far_end))

    def unplug(self):
        with self._lock:
            if self.fd is not None:
                self._link.unlink()
                os.close(self.fd)
                os.close(self._far_end)
                self.fd = None

    def send(self, data):
        with self._lock, contextlib.suppress(BlockingIOError):
            if self.fd is not None:
                os.write(self.fd, data)

    def _repeat(self):
        while not self._closing.wait(0.02):
            if self.repeats:
                self.send(self.repeats)


def ld2410(moving=None, still=None, energy=60, state=None, engineering=False):
    """Distances in centimetres."""
    if state is None:
        state = (moving is not None) + 2 * (still is not None)
    fields = struct.pack("<BHBHBH", state, moving or 0, energy, still or 0, energy, moving or still or 0)
    body = (b"\x01\xaa" + fields + bytes(22) if engineering else b"\x02\xaa" + fields) + b"\x55\x00"
    return b"\xf4\xf3\xf2\xf1" + struct.pack("<H", len(body)) + body + b"\xf8\xf7\xf6\xf5"


def ld2450(*targets):
    """Each target is (x in mm, y in mm, speed in cm/s)."""
    slots = b"".join(
        struct.pack("<4H", *(0x8000 + value if value > 0 else -value for value in target), 320)
        for target in targets
    )
    return b"\xaa\xff\x03\x00" + slots.ljust(24, b"\0") + b"\x55\xcc"


def rdm6300(tag):
    return f"\x02{tag}{functools.reduce(operator.xor, bytes.fromhex(tag)):02X}\x03".encode()
