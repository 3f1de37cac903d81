"""Of two referees with one venue name on one broker, only one plays.

On each connection, before it hears or publishes anything else, a referee sends a claim to the topic
`referee` and waits a moment. One that hears a weaker claim dismisses its sender, and one that hears a
stronger claim answers with its own, so as to be dismissed. The claim of the referee that has played for
longer is the stronger, and the ids decide between two that have not begun.

Boards share no clock, so two that began together may each find itself the older. Both then get the two
dismissals from the broker in the same order, and the first one counts. Nothing is retained and a claim
needs a living sender, so a referee never meets its own last run.
"""

import logging
import secrets
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tocsin.service.errors import StoodDown
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.session import Session
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.rate_limiter import RateLimiter

log = logging.getLogger(__name__)

SHORT_WAIT_MS = 150
LONG_WAIT_MS = 1000
"""For an answer, when there is a sign of another referee."""
BROKER_WAIT_S = 2
"""After this, a venue plays without having reached its broker."""
RIVAL_ENDS_WITHIN_MS = 2000
_MOST_REMEMBERED = 100


class Claim(Struct, frozen=True, omit_defaults=True):
    sender: Annotated[str, Meta(max_length=32)]
    """Random, and new at each start."""
    played_ms: int | None
    dismisses: str | None = None
    leaving: bool = False

    @property
    def strength(self) -> tuple[int, str]:
        return -1 if self.played_ms is None else self.played_ms, self.sender


class Rivals:
    """It makes its claim on the connecting thread, since the first is settled before the loop runs."""

    def __init__(self, loop: Loop, connection: Connection, venue: str, restate: Callable[[], object]) -> None:
        """`restate` runs on the loop once a rival that had played has gone."""
        self._loop, self._connection, self._venue = loop, connection, venue
        self._topic, self._status = f"tocsin/{venue}/referee", f"tocsin/{venue}/status"
        self._id = secrets.token_hex(8)
        self._session: Session | None = None
        self._playing_since: int | None = None
        self._dismissed: deque[str] = deque(maxlen=_MOST_REMEMBERED)
        self._stood_down = False
        restating = Timer(loop, restate)
        self._departures: RateLimiter[None] = RateLimiter(
            loop, lambda *_: restating.within(RIVAL_ENDS_WITHIN_MS), hold=1
        )
        connection.subscribe(self._topic, self._receive)
        connection.on_open.append(self._make_claim)

    def wait_for_decision(self) -> None:
        """Before the loop runs. Raises StoodDown."""
        self._connection.tried.wait(BROKER_WAIT_S)
        self.raise_if_stood_down()
        self._begin_to_play()

    def raise_if_stood_down(self) -> None:
        if self._stood_down:
            raise StoodDown(
                f"another referee already plays {self._venue} on this broker, so this one stands down."
                " Stop the other one first, or give this venue another name."
            )

    def _begin_to_play(self) -> None:
        if self._playing_since is None:
            self._playing_since = now_ms()

    def _make_claim(self, session: Session) -> None:
        self._session = session
        session.subscribe([self._topic, self._status])
        self._send()
        until, expects_rival = now_ms() + LONG_WAIT_MS, False
        while not self._stood_down and (left_ms := until - now_ms()) > 0:
            for message in session.receive(left_ms / 1000):
                if message.topic == self._status:
                    # One that has played may have left this `online` itself, and has events to send.
                    expects_rival |= message.payload == b"online" and self._playing_since is None
                elif claim := self._receive(message.topic, bytes(message.payload), message.retain):
                    if claim.sender != self._id:
                        expects_rival = True
                    elif not expects_rival:
                        until = min(until, now_ms() + SHORT_WAIT_MS)
        self._begin_to_play()

    def _receive(self, _topic: str, payload: bytes, retained: bool) -> Claim | None:
        if not (retained or self._stood_down):
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                claim = msgspec.json.decode(payload, type=Claim)
                self._answer(claim)
                return claim
        return None

    def _answer(self, claim: Claim) -> None:
        if claim.sender == self._id:
            if claim.dismisses and claim.dismisses not in self._dismissed:
                self._dismissed.append(claim.dismisses)
                log.warning("A second referee tried to play %s, and was told to stand down.", self._venue)
        elif claim.leaving:
            if claim.played_ms is not None:
                self._departures.put(None)
        elif claim.dismisses == self._id and claim.sender not in self._dismissed:
            self._stand_down()
        elif claim.sender in self._dismissed or claim.strength < self._claim().strength:
            self._send(dismisses=claim.sender)
        else:
            self._send()

    def _stand_down(self) -> None:
        self._stood_down = True
        self._send(leaving=True)
        self._connection.abandon()
        assert self._session is not None
        self._session.close()  # with no will, which would tell everyone that the venue is offline
        self._loop.stop_soon()

    def _claim(self, dismisses: str | None = None, leaving: bool = False) -> Claim:
        played_ms = None if self._playing_since is None else now_ms() - self._playing_since
        return Claim(self._id, played_ms, dismisses, leaving)

    def _send(self, dismisses: str | None = None, leaving: bool = False) -> None:
        assert self._session is not None
        self._session.publish(self._topic, msgspec.json.encode(self._claim(dismisses, leaving)))
