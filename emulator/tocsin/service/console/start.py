"""Starting the console. The web stack is slow to import, so its thread does that once the game is online."""

import errno
import gc
import socket
import threading
from contextlib import ExitStack

from tocsin.service.console.broadcast import Broadcast, events_before
from tocsin.service.console.emulation import Emulation
from tocsin.service.errors import CannotRun
from tocsin.service.parts import Daemon
from tocsin.venue.console import Address

_WAIT_FOR_BROKER_S = 1


def attach(daemon: Daemon, parts: ExitStack) -> None:
    access = daemon.options.console
    assert access is not None
    listener = parts.enter_context(_listen(access.address))
    broadcast = Broadcast(daemon)
    emulation = Emulation(daemon, broadcast) if daemon.options.mock else None
    journal, written = daemon.referee.journal.path, daemon.referee.journal.size
    broker_tried = threading.Event()
    daemon.connection.on_up.append(lambda: daemon.loop.call(broker_tried.set))
    daemon.connection.on_down.append(lambda _: broker_tried.set())

    def serve(listener: socket.socket) -> None:
        broker_tried.wait(_WAIT_FOR_BROKER_S)
        from tocsin.service.console.web import app, server

        if journal:
            broadcast.earlier = events_before(journal, written)
        site = app.build(daemon, access, broadcast, emulation)
        gc.freeze()
        server.serve(site, listener)

    # It holds nothing that needs saving, so it ends with the process and no viewer can delay a stop.
    threading.Thread(target=serve, args=[listener.dup()], name="console", daemon=True).start()


def _listen(address: Address) -> socket.socket:
    """Open the port now, so that a port in use stops the start. An early visitor waits in its backlog."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            (address.host, address.port), family=family, dualstack_ipv6=address.host == "::"
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotRun(
                f"the console's port {address.port} is in use on {address.host}. Stop what has it, or take"
                " another with --console HOST:PORT, or run with --no-console."
            ) from None
        reason = (error.strerror or "").partition(" (while")[0].lower()
        raise CannotRun(
            f"the console cannot listen on {address} ({reason}). Give an address of this machine, or"
            " 0.0.0.0 for all of them, and a port above 1023."
        ) from None
