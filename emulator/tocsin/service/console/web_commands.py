"""Commands that come over HTTP, where the caller waits for the answer."""

import asyncio
from concurrent.futures import Future

from starlette.exceptions import HTTPException

from tocsin.engine.messages import Message
from tocsin.service.commands import MOST_COMMANDS_WAITING, MOST_RELEASES_WAITING, Answer
from tocsin.service.referee import Referee
from tocsin.venue.commands import Release


class WebCommands:
    """It refuses a command that its lane has no room for, so the lane never drops one unanswered."""

    def __init__(self, referee: Referee) -> None:
        self._lane = referee.command_lane()
        self._releases: set[Future[Answer | None]] = set()
        self._others: set[Future[Answer | None]] = set()

    async def ask(self, message: Message) -> Answer | None:
        """Raises HTTPException 503 in a flood."""
        is_release = isinstance(message, Release)
        if is_release and len(self._releases) >= MOST_RELEASES_WAITING:
            raise HTTPException(503, "too many releases at once: those that wait will be obeyed")
        if not is_release and len(self._others) >= MOST_COMMANDS_WAITING:
            raise HTTPException(503, "too many commands at once")
        waiting = self._releases if is_release else self._others
        answer: Future[Answer | None] = Future()
        answer.set_running_or_notify_cancel()  # so that a caller who hangs up cannot cancel it
        waiting.add(answer)
        answer.add_done_callback(waiting.discard)
        self._lane.put(message, answer.set_result)
        return await asyncio.wrap_future(answer)
