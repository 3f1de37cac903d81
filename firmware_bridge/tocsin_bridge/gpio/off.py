"""Turns output pins off after their daemon has died, since a Pi keeps a pin as it was left.

    python -m tocsin_bridge.gpio.off [FILE]

It reads lines such as `27 0`, a pin and its off level, from the file or from standard input. It loads
nothing of the game, so that it is quick. `guard.py` says who runs it.
"""

import sys

from tocsin_bridge.gpio.header import CONSUMER, find_header


def turn_off(lines: list[str]) -> list[str]:
    """Returns what could not be turned off. One pin that is taken does not stop the others."""
    import gpiod
    from gpiod.line import Direction, Value

    chip, failures = find_header(), []
    for line in lines:
        pin, level = map(int, line.split())
        try:
            settings = gpiod.LineSettings(Direction.OUTPUT, output_value=Value(level))
            gpiod.request_lines(chip, {pin: settings}, CONSUMER).release()
        except OSError as error:
            failures.append(f"GPIO{pin} may still be on: {error.strerror}")
    return failures


def main(path: str | None = None) -> str | None:
    """Returns what `sys.exit` takes."""
    try:
        with open(path or sys.stdin.fileno()) as file:  # noqa: PTH123 (pathlib is slow to import)
            lines = [line for line in file if line.strip()]
    except FileNotFoundError:
        return None  # the daemon claimed no output
    return "\n".join(turn_off(lines)) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
