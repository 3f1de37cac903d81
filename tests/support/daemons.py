"""The real daemon in a process of its own."""

import contextlib
import json
import os
import signal
import struct
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil

from support.network.brokers import Dashboard
from support.waiting import wait_for
from tocsin.service.runtime.freezes import LATE_AFTER_MS

HEADER = Path(__file__).with_name("mock_header.py")


def tocsin(*arguments, **options):
    """Run a command to its end, as a user would."""
    command = [sys.executable, "-m", "tocsin", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, check=False, **options)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Process:
    """Any long-running `tocsin` command, with its output in files and a hand on its mock pins."""

    def __init__(self, folder, *arguments, env=None, pi=None, **options):
        """With `pi`, a pretend Pi's Header, it runs there."""
        self._out, self._err, self._pins = (
            folder / f"{name}-{id(self)}.txt" for name in ("out", "err", "pins")
        )
        self._pins.touch()
        self._pi = pi
        self._ahead = folder / f"clock-{id(self)}"
        self._ahead.write_bytes(bytes(8))
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [*(pi.command() if pi else ()), sys.executable, HEADER, *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                bufsize=0,
                env={
                    **os.environ,
                    "PIN_LOG": str(self._pins),
                    "CLOCK_AHEAD": str(self._ahead),
                    **(env or {}),
                },
                **options,
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def drive(self, pin, *states):
        """Drive an input pin high (1) or low (0), once for each state."""
        if self._pi:
            for state in states:
                self._pi.drive(pin, int(state))
        else:
            self.process.stdin.write("".join(f"{pin} {int(state)}\n" for state in states).encode())

    def report(self, name, method, *arguments):
        """Call a method of an input's port, in place of its driver."""
        self.process.stdin.write(f"{json.dumps([name, method, *arguments])}\n".encode())

    def skip(self, seconds):
        """Move the daemon's clock on at once, as ordinary time."""
        skips = len(self.history(-1))
        self.process.stdin.write(f"skip {round(1000 * seconds)}\n".encode())
        wait_for(lambda: len(self.history(-1)) > skips, "the time to pass")

    def history(self, pin):
        """Every state that a mock output pin has had."""
        changes = (line.split() for line in self._pins.read_text().split("\n")[:-1])
        return [float(state) for number, state in changes if int(number) == pin]

    def stop(self, how=signal.SIGTERM):
        """Return the exit status."""
        family = self.family() if self._pi else []
        self.process.send_signal(how)
        self.process.stdin.close()
        status = self.process.wait(30)
        # The pretend Pi has no busy lines, so a late guard could turn off the next daemon's siren.
        wait_for(lambda: all(map(has_ended, family)), "its guard to end")
        return status

    def family(self):
        return psutil.Process(self.process.pid).children() if self.process.poll() is None else []

    @contextlib.contextmanager
    def frozen(self, seconds=LATE_AFTER_MS / 1000 + 0.2):
        """Stop the process for the block, and move its clock on. By default all of the block is then old."""
        self.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: psutil.Process(self.process.pid).status() == psutil.STATUS_STOPPED, "the freeze")
        try:
            yield
            with self._ahead.open("r+b") as file:
                (ahead_ms,) = struct.unpack("q", file.read())
                file.seek(0)
                file.write(struct.pack("q", ahead_ms + round(1000 * seconds)))
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        return self.stop(signal.SIGKILL)


class Site:
    """A folder with a venue file and a state folder, and what was started there."""

    def __init__(self, folder):
        self.folder, self.state, self.venue = folder, folder / "state", folder / "venue.toml"
        self._processes, self._dashboards = [], []

    def write(self, venue):
        self.venue.write_text(venue)
        self.prefix = f"tocsin/{tomllib.loads(venue)['name']}/"

    def start(self, *arguments, **options):
        self._processes.append(Process(self.folder, *arguments, **options))
        return self._processes[-1]

    def run(self, broker, *arguments, mock=True, console=False, **options):
        """Start `tocsin run`, without waiting. `console` is False or HOST:PORT."""
        arguments += ("--mock",) * mock + (("--console", console) if console else ("--no-console",))
        return self.start("run", self.venue, "--broker", broker, "--state", self.state, *arguments, **options)

    def dashboard(self, port, **options):
        self._dashboards.append(Dashboard(port, self.prefix, **options))
        return self._dashboards[-1]

    def play(self, venue, broker, *arguments, **options):
        """Write a venue, run it on a Mosquitto, and wait until it is online: `(daemon, dashboard)`."""
        self.write(venue)
        dashboard = self.dashboard(broker.port)
        daemon = self.run(broker.url, *arguments, **options)

        def online():
            assert daemon.process.poll() is None, daemon.stderr
            return any(heard == (f"{self.prefix}status", "online", False) for heard in list(dashboard.heard))

        wait_for(online, "the daemon to be online", timeout=60)
        return daemon, dashboard

    def close(self):
        for dashboard in self._dashboards:
            dashboard.close()
        for process in self._processes:
            process.kill()
            print(process.stdout, process.stderr, sep="\n")  # pytest shows it when a test fails
