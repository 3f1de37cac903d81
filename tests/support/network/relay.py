"""A network between a client and a server on loopback, which can fail in the ways that Wi-Fi does."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, server_port):
        self._server_port, self._links, self._mode = server_port, [], "sound"
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Break every link, and each new one."""
        self._mode = "cut"
        self._break_links()

    def swallow(self):
        """Keep links open, and lose all that is sent."""
        self._mode = "swallowing"

    def mend(self):
        self._break_links()
        self._mode = "sound"

    def close(self):
        self.cut()
        self._listener.close()

    def _break_links(self):
        while self._links:
            with contextlib.suppress(OSError):
                self._links.pop().shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            try:
                server = socket.create_connection(("127.0.0.1", self._server_port))
            except OSError:
                client.close()
                continue
            self._links += [client, server]
            for ends in ((client, server), (server, client)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and self._mode != "cut":
                if self._mode == "sound":
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        source.close()
