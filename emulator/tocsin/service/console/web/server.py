"""The web server: uvicorn, with limits on connections that send nothing or have stopped reading."""

import asyncio
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 200
"""Each takes a file descriptor, and the journal and the broker must always be able to get one."""
TIMEOUT_S = 10
_FIRST_REQUEST_S = 0.05
"""A new connection is safe for this long, so that a flood cannot close it before its request is read."""


class _Connection(H11Protocol):
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        sock = transport.get_extra_info("socket")
        # asyncio does this only for sockets of its own making. Without it a verdict can wait 40 ms.
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if unanswered := getattr(socket, "TCP_USER_TIMEOUT", None):  # a phone that left the network
            sock.setsockopt(socket.IPPROTO_TCP, unanswered, 3 * TIMEOUT_S * 1000)
        self.loop.call_later(TIMEOUT_S, self._end_if_silent, None)
        self._since = self.loop.time()
        if len(self.connections) > MOST_CONNECTIONS:
            self.loop.call_later(_FIRST_REQUEST_S, self._make_room)

    def _make_room(self) -> None:
        """Close the oldest idle connection. Refusing the newest would let idle ones lock everybody out."""
        live = [
            each
            for each in self.connections
            if isinstance(each, _Connection) and not each.transport.is_closing()
        ]
        no_newer = [each for each in live if each._since <= self._since]
        if len(live) > MOST_CONNECTIONS and no_newer:
            min(no_newer, key=lambda each: (each._is_being_answered(), each._since)).transport.abort()

    def _is_being_answered(self) -> bool:
        return self.cycle is not None and not (self.cycle.more_body or self.cycle.response_complete)

    def on_response_complete(self) -> None:
        self.loop.call_later(TIMEOUT_S, self._end_if_silent, self.cycle)
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._deadline = self.loop.call_later(TIMEOUT_S, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._deadline:
            self._deadline.cancel()

    def _end_if_silent(self, last_request: object) -> None:
        if self.cycle is last_request and not self.transport.is_closing():
            self.transport.abort()


def serve(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # addresses hold secrets
        proxy_headers=False,
    )
    asyncio.run(_accept(config, listener))


async def _accept(config: uvicorn.Config, listener: socket.socket) -> None:
    """We start the server and do not call `serve`, which would wake ten times a second to look for a stop."""
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    await server.servers[0].serve_forever()
