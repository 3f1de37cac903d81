"""A pretend Raspberry Pi 5, on which the real GPIO libraries run with no hardware. It needs root and gcc.

`kernel.c` stands in for the kernel's GPIO calls, and `pretend-pi` runs a command with the device files of a
Pi. As on a Pi, an output keeps its level when its owner dies. There are no busy lines or pin functions.
"""

import contextlib
import mmap
import os
import struct
import time
from pathlib import Path

import pytest

from support.waiting import program

LEVEL, DRIVEN, OUTPUT, EDGES, ACTIVE_LOW, CHANGES, FLOATED = range(7)
"""The bytes of each line in the file that we share with `kernel.c`."""


class Header:
    """The outside of the pins: it drives inputs and reads outputs, from another process."""

    def __init__(self, folder):
        if os.geteuid():
            pytest.skip("needs root, for a mount namespace")
        program("gcc")
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "lines").open("a+b") as file:
            file.truncate(512)
            self.lines = mmap.mmap(file.fileno(), 512)

    def command(self, chip=15):
        """Put this before a command line."""
        return [str(Path(__file__).with_name("pretend-pi")), str(self.folder), str(chip)]

    def level(self, pin):
        return self.lines[8 * pin + LEVEL]

    def changes(self, pin):
        """How often its level has changed, modulo 256."""
        return self.lines[8 * pin + CHANGES]

    def has_floated(self, pin):
        """Whether it has ever been claimed as an input."""
        return bool(self.lines[8 * pin + FLOATED])

    def watched(self, pin):
        return bool(self.lines[8 * pin + EDGES])

    def drive(self, pin, high, age_s=0):
        """Returns the time of the edge, on the monotonic clock."""
        at = 8 * pin
        self.lines[at + LEVEL], self.lines[at + DRIVEN] = high, 1
        if not self.watched(pin):
            return time.monotonic()
        kind = 1 if high ^ self.lines[at + ACTIVE_LOW] else 2
        path, now = self.folder / f"edges-{pin}", time.monotonic()
        with contextlib.suppress(FileNotFoundError), path.open("r+b", buffering=0) as edges:  # a new claim
            now = time.monotonic()
            edges.write(struct.pack("QIIII24x", round((now - age_s) * 1e9), kind, pin, 0, 0))
        return now
