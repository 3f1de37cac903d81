"""The console: the game master's page, the players' screen and the HTTP API.

    on the loop       view, broadcast, emulation
    on the web thread server, app, guard, sessions, streams
    in a child        errands: the odds map and debriefs

Only the web thread imports the web stack, and only once the daemon is online.
"""

import errno
import gc
import socket
import sys
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from tocsin.service.errors import CannotRun
from tocsin.venue.console import Address

if TYPE_CHECKING:
    from tocsin.service.parts import Daemon

SWITCH_INTERVAL_S = 0.0002
"""How long the web thread may keep the interpreter from a verdict. Python's own figure is 5 ms."""
_WAIT_FOR_BROKER_S = 1


def attach(daemon: "Daemon", parts: ExitStack) -> None:
    from tocsin.service.console.broadcast import Broadcast, events_before

    access = daemon.options.console
    assert access is not None
    listener = parts.enter_context(_listen(access.address))
    broadcast = Broadcast(daemon)
    emulation = None
    if daemon.options.mock:
        from tocsin.service.console.emulation import Emulation

        emulation = Emulation(daemon, broadcast)
    journal, written = daemon.referee.journal.path, daemon.referee.journal.size
    broker_tried = threading.Event()
    daemon.connection.on_up.append(lambda: daemon.loop.call(broker_tried.set))
    daemon.connection.on_down.append(lambda _: broker_tried.set())
    sys.setswitchinterval(SWITCH_INTERVAL_S)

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
    """At once, so that a port in use stops the start. An early visitor waits in its backlog."""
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
