"""Collects the updates that the parts of the engine make while it handles one message."""

from tocsin.engine.events import Update
from tocsin.engine.state import State


class Refusal(Exception):
    """A command cannot be carried out now. It is raised before anything has changed."""


class EventBuffer:
    def __init__(self, state: State) -> None:
        self._state = state
        self.updates: list[Update] = []
        self._read_count = 0

    def stamp(self) -> tuple[str, int]:
        """The id and the game time for a new event."""
        self._state.events += 1
        return f"{self._state.run}-{self._state.events}", self._state.game_ms

    def add(self, update: Update) -> None:
        self.updates.append(update)

    def unread(self) -> list[Update]:
        """What has been added since the last call. The outputs use it to follow the game."""
        first, self._read_count = self._read_count, len(self.updates)
        return self.updates[first:]

    def take(self) -> list[Update]:
        updates, self.updates, self._read_count = self.updates, [], 0
        return updates
