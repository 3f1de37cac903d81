"""The bridge's real sketch, built for an Uno and run in simavr at the far end of a cable."""

import collections
import functools
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from support.waiting import program

SKETCH = Path(__file__).parents[3] / "firmware_bridge/arduino/tocsin_bridge"


def build_sketch(folder, *settings):
    program("avr-gcc")
    if not Path("/usr/share/arduino/Arduino.mk").exists():
        pytest.skip("needs the package arduino-mk")
    command = [program("make"), "-C", SKETCH, f"OBJDIR={folder}", "TARGET=sketch", *settings]
    made = subprocess.run(command, capture_output=True, text=True, check=False)
    assert made.returncode == 0, made.stderr
    return Path(folder, "sketch.elf")


@functools.cache
def _built():
    if not Path("/usr/include/simavr").exists():
        pytest.skip("needs the package libsimavr-dev")
    folder = tempfile.TemporaryDirectory()
    simulator = Path(folder.name, "uno")
    source = Path(__file__).with_name("uno.c")
    subprocess.run([program("cc"), "-O2", source, "-o", simulator, "-lsimavr", "-lelf"], check=True)
    return folder, simulator, build_sketch(folder.name)


class Uno:
    """Powered by its cable. `driven[pin]` lists each duty, 0 to 255, that the pin has had."""

    def __init__(self, cable):
        self._cable = cable
        self.path = cable.path
        self.driven = collections.defaultdict(list)

    def __enter__(self):
        self._power_on()
        return self

    def __exit__(self, *_):
        self._power_off()

    def plug(self):
        self._cable.plug()
        self._power_on()

    def unplug(self):
        self._power_off()
        self._cable.unplug()

    def pin(self, number, high):
        self._send(f"pin {number} {high:d}")

    def pulse(self, number, ms, times=1):
        self._send(*[f"pin {number} 1", f"wait {ms}", f"pin {number} 0", f"wait {ms}"] * times)

    def volts(self, channel, volts):
        self._send(f"adc {channel} {round(1000 * volts)}")

    def reset(self):
        self._send("reset")

    def _send(self, *lines):
        print(*lines, sep="\n", file=self._process.stdin, flush=True)

    def _power_on(self):
        _, simulator, firmware = _built()
        fd = self._cable.fd
        self._process = subprocess.Popen(
            [simulator, firmware, str(fd)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[fd],
            text=True,
        )
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def _power_off(self):
        with self._process:
            self._process.kill()
            self._watcher.join()

    def _watch(self):
        for line in self._process.stdout:
            pin, duty = map(int, line.split())
            self.driven[pin].append(duty)
