"""The embedded broker itself: amqtt on loopback, in a process of its own."""

import asyncio
import logging
import os
import signal
import sys
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker

_SENDS_WILL_WITHIN_S = 0.2
_LARGEST_PACKET = 4 * 2**20
"""As in the installer's Mosquitto."""


class _LimitedReader(StreamReaderAdapter):  # type: ignore[misc]
    """Hangs up on a client that announces a packet over the limit, before reading it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(reader)
        self._transport = writer.transport

    async def read(self, n: int = -1) -> Any:
        if n > _LARGEST_PACKET:
            self._transport.abort()  # the read below then finds the end of the stream
        return await super().read(n)


class _Broker(Broker):  # type: ignore[misc]
    """amqtt, with a limit on size, and without two behaviours that would mislead a dashboard."""

    def __init__(self, port: int) -> None:
        super().__init__(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
                "session_expiry_interval": 60,
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        await self._client_connected(
            listener_name, _LimitedReader(reader, writer), StreamWriterAdapter(writer)
        )

    async def _publish_retained_messages_for_subscription(self, subscription: Any, session: Any) -> None:
        """On connect, amqtt would hand a client what is retained under everyone else's subscriptions."""
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _handle_disconnect(self, session: Any, handler: Any, waiter: Any) -> None:
        """It would drop what a client published just before it left."""
        await asyncio.sleep(0)
        while not session.delivered_message_queue.empty():
            message = asyncio.get_running_loop().create_future()
            message.set_result(session.delivered_message_queue.get_nowait())
            await self._handle_message_delivery(session, handler, message)
        await super()._handle_disconnect(session, handler, waiter)


async def _serve(port: int) -> None:
    await _Broker(port).start()
    print("listening", flush=True)
    await asyncio.to_thread(sys.stdin.buffer.read)
    await asyncio.sleep(_SENDS_WILL_WITHIN_S)  # a killed daemon's will must still get out


if __name__ == "__main__":
    # Ctrl-C and systemd signal the whole group, and the daemon needs us to say its goodbye.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    logging.disable()
    try:
        asyncio.new_event_loop().run_until_complete(_serve(int(sys.argv[1])))
    finally:
        os._exit(0)  # amqtt's own shutdown waits on its clients
