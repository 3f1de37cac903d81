"""Printing events, one on each line. click removes the colours when the output is not a terminal."""

import threading
from collections import deque
from collections.abc import Iterable

import click

from tocsin.cli import colour
from tocsin.engine import events
from tocsin.engine.events import Event, Update
from tocsin.rules.check import Outcome
from tocsin.schema.units import percent

_OUTCOMES = {
    Outcome.DETECTED: ("DETECTED", "red"),
    Outcome.NEAR_MISS: ("near miss", "yellow"),
    Outcome.EVADED: ("evaded", "green"),
}
_MOST_WAITING = 10_000
_BATCH_S = 0.02


def format_time(game_ms: int) -> str:
    minutes, tenths = divmod(game_ms // 100, 600)
    return f"{minutes:2}:{tenths / 10:04.1f}"


def format_event(event: Event) -> str:
    match event:
        case events.Checked():
            word, fg = _OUTCOMES[event.outcome]
            odds = click.style(f"[odds {percent(event.probability)}]", dim=True)
            text = f"{event.zone}: {event.reason} {odds}"
        case events.Alarm():
            banner = click.style(f"{' ALARM':9}", fg="bright_white", bg="red", bold=True)
            return _line(event, banner, click.style(f"{event.zone}: {event.reason}", bold=True))
        case events.StateChanged():
            names_the_state = event.reason.startswith(f"{event.state} ")
            change = event.reason if names_the_state else f"{event.state} ({event.reason})"
            word, fg, text = "zone", "cyan", f"{event.zone}: {change}"
        case events.Undone():
            word, fg, text = "undone", "cyan", f"{event.zone}: {event.reason}"
        case events.Accepted():
            fields = (
                f"{key}={str(value).lower() if isinstance(value, bool) else value}"
                for key, value in event.fields.items()
            )
            word, fg, text = "command", "blue", " ".join([event.command, *fields])
        case events.Rejected():
            word, fg, text = "rejected", "magenta", event.reason
        case events.Fault():
            word, fg = ("FAULT", "magenta") if event.active else ("recovered", "green")
            text = event.reason
        case _:
            word, fg, text = event.type, "cyan", getattr(event, "reason", "")
    return _line(event, click.style(f"{word:9}", fg=fg, bold=word.isupper()), text)


def _line(event: Event, word: str, text: str) -> str:
    return f"{click.style(format_time(event.game_ms), dim=True)}  {word}  {text}"


def echo(text: str) -> None:
    click.echo(text, color=colour())


class EventPrinter:
    """Prints in its own thread, so that a paused terminal or a full pipe cannot stop the game."""

    def __init__(self) -> None:
        self._waiting: deque[Event] = deque(maxlen=_MOST_WAITING)
        self._work, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._print, name="terminal", daemon=True)
        self._thread.start()

    def show(self, updates: Iterable[Update]) -> None:
        self._waiting.extend(item for item in updates if isinstance(item, Event))
        if self._waiting and not self._work.is_set():
            self._work.set()

    def close(self) -> None:
        self._closing.set()
        self._work.set()
        self._thread.join(timeout=1)

    def _print(self) -> None:
        while not self._closing.is_set() or self._waiting:
            self._work.wait()
            self._closing.wait(_BATCH_S)  # lets the loop finish a burst of events first
            if not self._closing.is_set():
                self._work.clear()
            try:
                while self._waiting:
                    echo(format_event(self._waiting.popleft()))
            except OSError:  # the reader has closed the pipe, but the game goes on
                return
