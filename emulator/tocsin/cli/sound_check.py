"""Checking a microphone from the terminal: choosing it, and the live takes of `tocsin calibrate`."""

import asyncio
import contextlib
import math
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue

import click

from tocsin.cli.common import BadInput
from tocsin.schema.scope import normalise
from tocsin.venue import Venue
from tocsin.venue.inputs.microphone import Microphone
from tocsin_bridge.audio.calibration import Take
from tocsin_bridge.audio.sound import METER_S
from tocsin_bridge.port import DeviceError, Driver

COUNTDOWN_S = 5
"""This gives the user time to walk away from the keyboard."""

FINDING_S = 40
"""How long a take waits for the microphone to find its place in the soundtrack."""

BAR_WIDTH = 30
BAR_FROM_DB = -90
CLEAR_LINE = "\r\x1b[K"


def choose_microphone(venue: Venue, name: str | None) -> tuple[str, Microphone]:
    microphones = venue.tables("inputs", Microphone)
    if not microphones:
        raise BadInput('This venue has no input with type = "microphone".')
    if name is None and len(microphones) == 1:
        (name,) = microphones
    for known, table in microphones.items():
        if normalise(known) == normalise(name or ""):
            return known, table
    problem = "Say which microphone" if name is None else f"{name} is not a microphone. Name one"
    raise BadInput(f"{problem}: {', '.join(microphones)}.")


@contextlib.contextmanager
def run_in_background(build: Callable[[], Driver]) -> Iterator[None]:
    """Build and start a driver. Its loop runs on another thread, so that this one can wait for a key."""
    with asyncio.Runner() as runner, contextlib.closing(build()) as driver:
        loop = runner.get_loop()
        driver.start()
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()


class SoundCheck:
    """A microphone's port. When there is no terminal, it draws nothing and does not wait between takes."""

    def __init__(self) -> None:
        self._at_terminal = sys.stdin.isatty() and sys.stderr.isatty()
        self._readings: SimpleQueue[float | DeviceError] = SimpleQueue()
        self._drawing = threading.Lock()
        self._caption: str | None = None
        self._is_lost = False

    def take(self, title: str, advice: str, seconds: float) -> Take:
        click.echo(f"{click.style(title, bold=True)}. {advice}", err=True)
        try:
            if self._at_terminal:
                self._caption = "press a key when ready"
                click.getchar()
                self._collect(COUNTDOWN_S, "starting in")
            return Take.of(self._collect(seconds, click.style("listening", fg="red", bold=True)))
        finally:
            with self._drawing:
                self._caption = None
                click.echo(CLEAR_LINE if self._at_terminal else "", err=True)

    def _collect(self, seconds: float, caption: str) -> list[float]:
        while not self._readings.empty():
            self._next()  # discard the readings from before the take
        meters = []
        for left in range(round(seconds / METER_S), 0, -1):
            self._caption = f"{caption} {math.ceil(left * METER_S)} s"
            meters.append(self._next_with_place())
        return meters

    def _next_with_place(self) -> float:
        for _ in range(round(FINDING_S / METER_S)):
            reading = self._next()
            if not self._is_lost:
                return reading
            self._caption = "finding the soundtrack"
        raise DeviceError(
            "The soundtrack was not found. Play one of the input's `soundtrack` files. Nothing was written."
        )

    def _next(self) -> float:
        reading = self._readings.get()
        if isinstance(reading, DeviceError):
            raise reading
        return reading

    def meter(self, value: float) -> None:
        self._readings.put(value)
        filled = min(max(round(BAR_WIDTH * (1 - value / BAR_FROM_DB)), 0), BAR_WIDTH)
        bar = click.style("█" * filled, fg="green") + click.style("·" * (BAR_WIDTH - filled), dim=True)
        with self._drawing:
            if self._at_terminal and self._caption:
                click.echo(f"{CLEAR_LINE}  {bar} {value:6.1f} dBFS  {self._caption}", nl=False, err=True)

    def note(self, text: str | None) -> None:
        self._is_lost = text is not None

    def fault(self, reason: str) -> None:
        self._readings.put(DeviceError(f"{reason} Nothing was written."))

    def level(self, level: int, distance_mm: int | None = None, age_ms: int = 0) -> None: ...
    def badge(self, tag: str) -> None: ...
    def ok(self) -> None: ...
    def warming(self) -> None: ...
    def loudness(self, percent: int) -> None: ...
    def targets(self, positions_mm: Sequence[tuple[int, int]]) -> None: ...
