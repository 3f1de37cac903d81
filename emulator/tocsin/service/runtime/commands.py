"""Passing outside commands to the game. Their rate is limited, and old ones are refused."""

import itertools
import logging
from collections.abc import Callable
from typing import NamedTuple

from tocsin.engine.events import Accepted, Rejected, Update
from tocsin.engine.messages import Message, RefusedCommand
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import Freezes
from tocsin.service.runtime.loop import Loop
from tocsin.service.runtime.rate_limiter import BURST, RateLimiter
from tocsin.venue.commands import Command, Pause, Release

log = logging.getLogger(__name__)

MOST_COMMANDS_WAITING = 1000
MOST_RELEASES_WAITING = BURST

Answer = Accepted | Rejected
Reply = Callable[[list[Update]], object]
"""It runs on the loop, and is given the updates that the message caused."""
Guard = Callable[[], str | None]
"""Runs on the loop just before a command is obeyed, and gives a reason if it must be refused."""

_TOO_OLD = "it may have waited over 5 s while Tocsin was frozen or busy: send it again if you still want it"
_OVERTAKEN = "a release that was sent after it has been obeyed first"


class _Request(NamedTuple):
    number: int
    """Requests from all sources are numbered in order of arrival."""
    message: Message
    reply: Reply | None
    guard: Guard | None


def answer_in(updates: list[Update]) -> Answer | None:
    """Return None if the updates came from a message that is not a command."""
    return next((item for item in updates if isinstance(item, Answer)), None)


class Commands:
    """It puts the commands of all sources in one order, so that none undoes a later `release`."""

    def __init__(self, loop: Loop, freezes: Freezes, handle: Callable[[int, Message], list[Update]]) -> None:
        self._loop, self._freezes, self._handle = loop, freezes, handle
        self._numbers = itertools.count(1)
        self._latest_release = 0

    def queue(self, ref: str | None = None) -> "CommandQueue":
        """Make a queue for one source. `ref` names it when commands are dropped."""

        def report_dropped(count: int) -> None:
            reason = f"{count} commands were dropped: the limit is 500 a second"
            self._handle(now_ms(), RefusedCommand(reason, ref=ref))

        return CommandQueue(
            self._numbers.__next__,
            RateLimiter(self._loop, self._answer, hold=MOST_COMMANDS_WAITING, dropped=report_dropped),
            RateLimiter(self._loop, self._answer, hold=MOST_RELEASES_WAITING),
        )

    def _answer(self, stamp_ms: int, request: _Request) -> None:
        message = request.message
        if isinstance(message, Release):
            self._latest_release = max(self._latest_release, request.number)
        elif isinstance(message, Command) and not isinstance(message, Pause):
            # A release or a pause only turns things off, so neither is refused for being late.
            if self._freezes.is_old(stamp_ms):
                message = RefusedCommand(_TOO_OLD, message.command, message.ref)
            elif request.number < self._latest_release:
                message = RefusedCommand(_OVERTAKEN, message.command, message.ref)
        if isinstance(message, Command) and request.guard and (reason := request.guard()):
            message = RefusedCommand(reason, message.command, message.ref)
        updates = self._handle(stamp_ms, message)
        if request.reply:
            request.reply(updates)


class CommandQueue(NamedTuple):
    """Releases wait apart from the rest, so that only a newer release can take the place of one."""

    next_number: Callable[[], int]
    others: RateLimiter[_Request]
    releases: RateLimiter[_Request]

    def put(self, message: Message, reply: Reply | None = None, guard: Guard | None = None) -> None:
        """Any thread may call this."""
        limiter = self.releases if isinstance(message, Release) else self.others
        limiter.put(_Request(self.next_number(), message, reply, guard))


class RetainedCommands:
    """A retained command would run again at every connection, so it is ignored. This says so once."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def report(self, subscription: str) -> None:
        if subscription not in self._reported:
            self._reported.add(subscription)
            log.warning(
                "A retained command on %s is ignored. Send commands without the retain flag, and clear this"
                " one with an empty retained message.",
                subscription,
            )
