"""The web thread's side of every stream. A viewer that falls behind is dropped, and catches up afresh."""

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from tocsin.service.console.broadcast import Broadcast, Channel, Viewer
from tocsin.service.runtime.loop import Loop

MOST_VIEWERS = 32
"""On each channel, so that the players' screens can never crowd the game master out."""
MOST_BYTES_BEHIND = 2**20


class Audience:
    def __init__(self, loop: Loop, broadcast: Broadcast) -> None:
        self.loop, self.broadcast = loop, broadcast
        self.present: Counter[Channel] = Counter()
        self._post: list[Callable[[], object]] = []

    def post(self, web: asyncio.AbstractEventLoop, take: Callable[[bytes], object], data: bytes) -> None:
        """On the loop. The web thread is woken once for all its viewers, when the loop's job is done."""
        if not self._post:
            self.loop.call(self._hand_over, web)
        self._post.append(partial(take, data))

    def _hand_over(self, web: asyncio.AbstractEventLoop) -> None:
        post, self._post = self._post, []
        web.call_soon_threadsafe(lambda: [deliver() for deliver in post])


class Stream(Response):
    """Server-sent events, until the viewer leaves or `until` is set."""

    media_type = "text/event-stream"

    def __init__(
        self,
        audience: Audience,
        channel: Channel,
        *,
        zone: str | None = None,
        last_seen: str | None = None,
        until: asyncio.Event | None = None,
    ) -> None:
        if audience.present[channel] >= MOST_VIEWERS:
            raise HTTPException(429, f"{MOST_VIEWERS} viewers are connected, which is the limit: close one")
        self.init_headers({"x-accel-buffering": "no"})  # or nginx in front would hold events back
        self._audience, self._last_seen, self._until = audience, last_seen, until or asyncio.Event()
        self._viewer = Viewer(channel, partial(audience.post, asyncio.get_running_loop(), self._take), zone)
        self._unsent, self._over, self._stirred = bytearray(), False, asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        audience, viewer = self._audience, self._viewer
        audience.present[viewer.channel] += 1
        audience.loop.call(audience.broadcast.join, viewer, self._last_seen)
        endings = [asyncio.create_task(ending) for ending in (_departure(receive), self._until.wait())]
        for ending in endings:
            ending.add_done_callback(self._end)
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while await self._stirred.wait() and not self._over:
                self._stirred.clear()
                body, self._unsent = bytes(self._unsent), bytearray()
                await send({"type": "http.response.body", "body": body, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            for ending in endings:
                ending.cancel()
            audience.present[viewer.channel] -= 1
            audience.loop.call(audience.broadcast.leave, viewer)

    def _take(self, data: bytes) -> None:
        if len(self._unsent) > MOST_BYTES_BEHIND:
            self._over = True
        else:
            self._unsent += data
        self._stirred.set()

    def _end(self, _ending: object) -> None:
        self._over = True
        self._stirred.set()


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
