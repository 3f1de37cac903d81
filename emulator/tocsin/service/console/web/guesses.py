"""Slowing down whoever guesses at a secret, without slowing anybody who has it."""

import asyncio
import hmac
from contextlib import suppress
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tocsin.service.runtime.clock import now_s

FREE_GUESSES = 10
"""Each address has this many, and gets one back every second."""
DELAY_S = 0.25
MOST_DELAYED = 20
MOST_ADDRESSES = 1000


class GuessLimiter:
    """Guards one secret, on the web thread.

    An address that has used up its guesses is refused before the secret is compared, so it learns
    nothing. That must not lock out a game master who shares an address with the guesser, so this machine
    and every address that has given the secret are always compared, and only their wrong guesses wait.
    """

    def __init__(self) -> None:
        self._refilled_at: dict[str, float] = {}
        """When each address will have all its guesses back."""
        self._trusted: dict[str, float] = {}
        self._delayed = 0

    async def is_right(self, request: Request, given: str | None, expected: str) -> bool:
        """Raises HTTPException 429 for one guess too many."""
        if not given:
            return False
        address = request.client.host if request.client else ""
        now = now_s()
        refilled_at = max(now, self._refilled_at.get(address, 0))
        used_up = refilled_at - now > FREE_GUESSES - 1
        if used_up and not (address in self._trusted or _is_loopback(address)):
            raise _too_many()
        # The time that this takes does not depend on how much of the secret was right.
        if hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
            _remember(self._trusted, address, now)
            return True
        if used_up:
            await self._delay()
        else:
            _remember(self._refilled_at, address, refilled_at + 1)
        return False

    async def _delay(self) -> None:
        if self._delayed >= MOST_DELAYED:
            raise _too_many()
        self._delayed += 1
        try:
            await asyncio.sleep(DELAY_S)
        finally:
            self._delayed -= 1


def _too_many() -> HTTPException:
    return HTTPException(429, "too many wrong guesses: wait a second, and try again", {"retry-after": "1"})


def _is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ip_address(address.removeprefix("::ffff:")).is_loopback
    return False


def _remember(times: dict[str, float], address: str, time: float) -> None:
    """When the table is full, the address that was used longest ago is forgotten."""
    times.pop(address, None)
    times[address] = time
    if len(times) > MOST_ADDRESSES:
        del times[next(iter(times))]
