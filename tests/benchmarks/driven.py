"""Runs a module unmodified, beside a thread that drives gpiozero's mock pins from a pipe.

    python driven.py MODULE [ARGUMENTS]

Lines on standard input: `set 1 17 18` drives pins. `stamps` answers, on the descriptor that STAMPS_FD
names, with the time of each `set`.
"""

import os
import runpy
import sys
import threading
import time


def drive():
    stamps, answers = [], os.fdopen(int(os.environ["STAMPS_FD"]), "w", buffering=1)
    for line in open(0, "rb", buffering=0, closefd=False):  # noqa: SIM115
        word, *numbers = line.split()
        numbers = [int(number) for number in numbers]
        pin = sys.modules["gpiozero"].Device.pin_factory.pin if numbers else None
        if word == b"set":
            edges = [
                pin(number).drive_high if numbers[0] else pin(number).drive_low for number in numbers[1:]
            ]
            stamps.append(time.monotonic())
            for edge in edges:
                edge()
        else:
            print(*stamps, file=answers)
            stamps.clear()


if __name__ == "__main__":
    threading.Thread(target=drive, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
