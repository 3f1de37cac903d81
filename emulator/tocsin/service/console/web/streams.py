"""The web thread's side of every stream. A viewer that falls behind is dropped, and connects again."""

import asyncio
from collections import Counter

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from tocsin.service.console.broadcast import Broadcast, Channel, Viewer
from tocsin.service.runtime.loop import Loop

MOST_VIEWERS = 32
"""On each channel, so that the players' screens can never crowd the game master out."""
MOST_BYTES_BEHIND = 2**20


class Viewers:
    """What all streams share."""

    def __init__(self, loop: Loop, broadcast: Broadcast) -> None:
        self.loop, self.broadcast = loop, broadcast
        self.counts: Counter[Channel] = Counter()


class Stream(Response):
    """Server-sent events, until the viewer leaves or `until` is set."""

    media_type = "text/event-stream"

    def __init__(
        self,
        viewers: Viewers,
        channel: Channel,
        *,
        zone: str | None = None,
        last_seen: str | None = None,
        until: asyncio.Event | None = None,
    ) -> None:
        if viewers.counts[channel] >= MOST_VIEWERS:
            raise HTTPException(429, f"{MOST_VIEWERS} viewers are connected, which is the limit: close one")
        self.init_headers({"x-accel-buffering": "no"})  # or nginx in front would hold events back
        self._viewers, self._last_seen = viewers, last_seen
        self._until = until or asyncio.Event()
        web_loop = asyncio.get_running_loop()
        self._viewer = Viewer(channel, lambda data: web_loop.call_soon_threadsafe(self._append, data), zone)
        self._unsent = bytearray()
        self._ended = False
        self._changed = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        viewers, viewer = self._viewers, self._viewer
        viewers.counts[viewer.channel] += 1
        viewers.loop.call(viewers.broadcast.join, viewer, self._last_seen)
        endings = [
            asyncio.create_task(ending) for ending in (_wait_for_disconnect(receive), self._until.wait())
        ]
        for ending in endings:
            ending.add_done_callback(self._end)
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while await self._changed.wait() and not self._ended:
                self._changed.clear()
                body, self._unsent = bytes(self._unsent), bytearray()
                await send({"type": "http.response.body", "body": body, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            for ending in endings:
                ending.cancel()
            viewers.counts[viewer.channel] -= 1
            viewers.loop.call(viewers.broadcast.leave, viewer)

    def _append(self, data: bytes) -> None:
        if len(self._unsent) > MOST_BYTES_BEHIND:
            self._ended = True
        else:
            self._unsent += data
        self._changed.set()

    def _end(self, _ending: object) -> None:
        self._ended = True
        self._changed.set()


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
