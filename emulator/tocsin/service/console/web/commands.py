"""Commands that come over HTTP, where the caller waits for the answer."""

import asyncio
from concurrent.futures import Future
from typing import NamedTuple

from starlette.exceptions import HTTPException

from tocsin.engine.events import Accepted, Update
from tocsin.engine.messages import Message
from tocsin.service.console.outcomes import outcome_of
from tocsin.service.console.stale_presses import Seen
from tocsin.service.runtime.commands import MOST_COMMANDS_WAITING, MOST_RELEASES_WAITING, Answer, answer_in
from tocsin.service.runtime.referee import Referee
from tocsin.venue.commands import Release


class Reply(NamedTuple):
    answer: Answer | None
    outcome: str | None
    """The outcome of a button, in a game master's words."""


class WebCommands:
    """Refuses a command when the queue is full, so that the queue never drops one without an answer."""

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._queue = referee.command_queue()
        self._releases: set[Future[Reply]] = set()
        self._others: set[Future[Reply]] = set()

    async def ask(self, message: Message, seen: Seen | None = None) -> Reply:
        """`seen` comes with a button of the console. Raises HTTPException 503 in a flood."""
        is_release = isinstance(message, Release)
        if is_release and len(self._releases) >= MOST_RELEASES_WAITING:
            raise HTTPException(503, "too many releases at once: those that wait will be obeyed")
        if not is_release and len(self._others) >= MOST_COMMANDS_WAITING:
            raise HTTPException(503, "too many commands at once")
        waiting = self._releases if is_release else self._others
        reply: Future[Reply] = Future()
        reply.set_running_or_notify_cancel()  # so that a caller who hangs up cannot cancel it
        waiting.add(reply)
        reply.add_done_callback(waiting.discard)
        engine = self._referee.engine

        def guard() -> str | None:
            self._referee.catch_up()
            return seen.why_not(message, engine) if seen else None

        def answered(updates: list[Update]) -> None:
            answer = answer_in(updates)
            was_obeyed = seen and isinstance(answer, Accepted)
            reply.set_result(Reply(answer, outcome_of(message, updates, engine) if was_obeyed else None))

        self._queue.put(message, answered, guard if seen else None)
        return await asyncio.wrap_future(reply)
