"""The real command line, with a hand on its mock pins.

Lines on standard input such as `17 1` drive an input pin. Every change of an output pin is
appended to the file that PIN_LOG names, as `27 1.0`. The line `["mic", "loudness", 30]` makes that call on
an input's port, as its driver would.

The daemon's clock is ahead by the milliseconds in the file that CLOCK_AHEAD names. The line `skip 6000`
moves it on by that much as ordinary time, in steps too short to count as a freeze, and then logs `-1 0`.
"""

import json
import mmap
import os
import sys
import threading
import time
from datetime import timedelta

from tocsin.cli import main
from tocsin.service.devices.ports import InputPort
from tocsin.service.mqtt.session import Session
from tocsin.service.runtime import clock
from tocsin.service.runtime.loop import Loop
from tocsin_bridge.gpio.pins import Board

SKIP_STEP_MS = 1000
claim_output = Board.output


class MovableClock(clock.Clock):
    def __init__(self, path):
        with open(path, "r+b") as file:  # noqa: PTH123
            self.ahead_ms = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")

    def monotonic_ns(self):
        return super().monotonic_ns() + self.ahead_ms[0] * 10**6

    def uptime_ns(self):
        return super().uptime_ns() + self.ahead_ms[0] * 10**6

    def time_of_day(self):
        return super().time_of_day() + timedelta(milliseconds=self.ahead_ms[0])


def instances_of(kind):
    made, build = [], kind.__init__
    kind.__init__ = lambda self, *arguments: (build(self, *arguments), made.append(self))[0]
    return made


def log(number, state):
    with open(os.environ["PIN_LOG"], "a") as file:  # noqa: PTH123
        file.write(f"{number} {float(state)}\n")


def skip(ms):
    for step in range(0, ms, SKIP_STEP_MS):
        give_up = time.monotonic() + 0.2  # so that a broker that is only slow is not taken for frozen
        while (
            any(session.in_flight and session._attached for session in sessions)
            and time.monotonic() < give_up
        ):
            time.sleep(0.001)
        movable.ahead_ms[0] += min(SKIP_STEP_MS, ms - step)
        for _ in range(3):  # a timer, the step that it asks for, and what follows that
            loops[-1].call((turned := threading.Event()).set)
            turned.wait()
    log(-1, 0)


def watched_output(board, number, high):
    pin = claim_output(board, number, high)
    if not board.mock:
        return pin
    change = pin._change_state

    def noted_change(state):
        if changed := change(state):
            log(number, state)
        return changed

    log(number, pin.state)
    pin._change_state = noted_change
    return pin


def drive():
    # Unbuffered, since a thread that holds sys.stdin's lock would abort the interpreter's exit.
    for line in open(0, "rb", buffering=0, closefd=False):  # noqa: SIM115
        if line.startswith(b"skip"):
            skip(int(line.split()[1]))
            continue
        if line.startswith(b"["):
            name, method, *arguments = json.loads(line)
            getattr(next(port for port in ports if port.name == name), method)(*arguments)
            continue
        number, high = map(int, line.split())
        pin = boards[-1].factory.pin(number)
        (pin.drive_high if high else pin.drive_low)()


if __name__ == "__main__":
    Board.output = watched_output
    boards, loops, sessions = instances_of(Board), instances_of(Loop), instances_of(Session)
    ports = instances_of(InputPort)
    if os.environ.get("CLOCK_AHEAD"):
        clock.use(movable := MovableClock(os.environ["CLOCK_AHEAD"]))
    sys.path.pop(0)
    threading.Thread(target=drive, daemon=True).start()
    main(prog_name="tocsin")
