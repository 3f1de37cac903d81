"""Collects what the parts of the engine have to say about one message."""

from tocsin.engine.events import Update
from tocsin.engine.state import State


class Refusal(Exception):
    """A command cannot be carried out now. Raised before anything has changed."""


class EventBuffer:
    def __init__(self, state: State) -> None:
        self._state = state
        self.updates: list[Update] = []
        self._heard = 0

    def stamp(self) -> tuple[str, int]:
        """The id and game time that start a new event."""
        state = self._state
        state.events += 1
        return f"{state.run}-{state.events}", state.game_ms

    def add(self, updates: Update) -> None:
        self.updates.append(updates)

    def unheard(self) -> list[Update]:
        """What has been told since the last call, for the outputs to follow."""
        heard, self._heard = self._heard, len(self.updates)
        return self.updates[heard:]

    def take(self) -> list[Update]:
        updates, self.updates, self._heard = self.updates, [], 0
        return updates
