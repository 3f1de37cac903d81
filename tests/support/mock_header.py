"""The real command line, with a hand on its mock pins.

Lines on standard input such as `17 1` drive an input pin. Every change of an output pin is
appended to the file that PIN_LOG names, as `27 1.0`. With MOCK_BOARD set, the pins are mocks even
without --mock, so that every other device can be real.
"""

import os
import sys
import threading

from tocsin.cli import main
from tocsin_bridge.gpio.pins import Board

boards = []
build, claim_output = Board.__init__, Board.output


def remember(board, *arguments, **options):
    if os.environ.get("MOCK_BOARD"):
        arguments, options = (True,), {}
    build(board, *arguments, **options)
    boards.append(board)


def watched_output(board, number, high):
    pin = claim_output(board, number, high)
    change = pin._change_state

    def note(state):
        with open(os.environ["PIN_LOG"], "a") as log:  # noqa: PTH123
            log.write(f"{number} {float(state)}\n")

    def noted_change(state):
        if changed := change(state):
            note(state)
        return changed

    note(pin.state)
    pin._change_state = noted_change
    return pin


def drive():
    # Unbuffered, since a thread that holds sys.stdin's lock would abort the interpreter's exit.
    for line in open(0, "rb", buffering=0, closefd=False):  # noqa: SIM115
        number, high = map(int, line.split())
        pin = boards[-1].factory.pin(number)
        (pin.drive_high if high else pin.drive_low)()


if __name__ == "__main__":
    Board.__init__, Board.output = remember, watched_output
    sys.path.pop(0)
    threading.Thread(target=drive, daemon=True).start()
    main(prog_name="tocsin")
