"""Room software's side of a link, on loopback: an HTTP server, an OSC listener and a caller."""

import socket
import threading
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from pythonosc.osc_message import OscMessage

from support.waiting import wait_for


class Request(NamedTuple):
    method: str
    target: str
    headers: dict
    body: str


class WebServer:
    """Records requests. How it answers goes by the path: /hang, /trickle, /hangup, /code/N, or else 200."""

    def __init__(self, port=0, tls=None):
        self.requests, self._closed = requests, closed = [], threading.Event()
        take = self.take

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                requests.append(Request(self.command, self.path, dict(self.headers), body))
                match self.path.partition("?")[0].split("/")[1:]:
                    case ["hang", *_]:
                        closed.wait()
                    case ["trickle", *_]:
                        with suppress(OSError):
                            while not closed.wait(0.05):
                                self.wfile.write(b"H")
                    case ["hangup", *_]:
                        pass
                    case path:
                        self.send_response(int(path[1]) if path[0] == "code" else take(body))
                        self.send_header("Location", "/moved")
                        with suppress(OSError):  # the caller may have given up
                            self.end_headers()

            do_GET = do_POST = do_PUT = answer  # noqa: N815

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 100

        self._server = Server(("127.0.0.1", port), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def take(self, body):
        return 200

    @property
    def targets(self):
        return [request.target for request in list(self.requests)]

    def request(self, start):
        """Wait for the first request whose target starts so."""
        return wait_for(lambda: [r for r in list(self.requests) if r.target.startswith(start)], start)[0]

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()


class WebRelay(WebServer):
    """A relay on the network: its state is the last body that it took. It can be slow, or refuse."""

    state, delay_s, refusals = None, 0, 0

    def take(self, body):
        threading.Event().wait(self.delay_s)
        if self.refusals:
            self.refusals -= 1
            return 503
        self.state = body
        return 200


class OscListener:
    def __init__(self):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(20)
        self.port = self._socket.getsockname()[1]

    def next(self):
        message = OscMessage(self._socket.recv(65535))
        return message.address, message.params

    def close(self):
        self._socket.close()


def call(port, target, method="GET"):
    """The status, text and headers of an answer."""
    connection = HTTPConnection("127.0.0.1", port, timeout=20)
    connection.request(method, target)
    answer = connection.getresponse()
    text = answer.read().decode()
    connection.close()
    return answer.status, text, answer.headers
