"""Runs a module unmodified, beside a thread that drives gpiozero's mock pins from a pipe.

    python driven.py MODULE [ARGUMENTS]

Lines on standard input: `set 1 17 18` drives pins; `pulses 200 5 17` gives 200 pulses of 5 ms;
`flood 50000 17` gives that many edges as fast as it can, ending high. `stamps` answers, on the
descriptor that STAMPS_FD names, with the time of each `set` and each end of the others.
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
        elif word == b"pulses":
            for _ in range(numbers[0]):
                pin(numbers[2]).drive_high()
                time.sleep(numbers[1] / 1000)
                pin(numbers[2]).drive_low()
                time.sleep(0.02)
            stamps.append(time.monotonic())
        elif word == b"flood":
            flooded = pin(numbers[1])
            stamps.append(time.monotonic())
            for _ in range(numbers[0] // 2):
                flooded.drive_low()
                flooded.drive_high()
            stamps.append(time.monotonic())
        else:
            print(*stamps, file=answers)
            stamps.clear()


if __name__ == "__main__":
    threading.Thread(target=drive, daemon=True).start()
    if "ONLY_PINS_ARE_MOCK" in os.environ:  # --mock would also stand in for a microphone
        from tocsin_bridge.gpio import mock_pins, pins

        pins._lgpio_factory = mock_pins.mock_factory
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
