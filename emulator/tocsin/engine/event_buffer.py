"""Collects what the parts of the engine have to say about one message."""

from tocsin.engine.events import News
from tocsin.engine.state import State


class Refusal(Exception):
    """A command cannot be carried out now. Raised before anything has changed."""


class Herald:
    def __init__(self, state: State) -> None:
        self._state = state
        self.news: list[News] = []
        self._heard = 0

    def stamp(self) -> tuple[str, int]:
        """The id and game time that start a new event."""
        state = self._state
        state.events += 1
        return f"{state.run}-{state.events}", state.game_ms

    def tell(self, news: News) -> None:
        self.news.append(news)

    def unheard(self) -> list[News]:
        """What has been told since the last call, for the outputs to follow."""
        heard, self._heard = self._heard, len(self.news)
        return self.news[heard:]

    def take(self) -> list[News]:
        news, self.news, self._heard = self.news, [], 0
        return news
