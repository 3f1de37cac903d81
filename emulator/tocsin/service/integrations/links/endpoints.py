"""One HTTP request or OSC message. These block, and their errors never hold a URL's path or query."""

import contextlib
import socket
import threading
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ssl import SSLCertVerificationError, SSLContext, create_default_context
from typing import Any

from tocsin.schema.units import readable_duration
from tocsin.venue.links.addresses import Url

_OSC_REFUSAL_S = 0.02
"""UDP has no answer, but a machine on the same network says within this that nothing listens."""


class Failed(Exception):
    """It may have taken effect all the same."""


class Unanswered(Failed):
    """It may even be going to take effect."""


class Unsent(Failed):
    """It cannot have taken effect."""


def agent(venue_name: str) -> str:
    """Our User-Agent, by which the daemon knows a request of its own."""
    return f"Tocsin ({venue_name})"


def connect(url: Url, timeout_ms: int) -> HTTPConnection:
    seconds = timeout_ms / 1000
    connection = (
        HTTPSConnection(url.host, url.port, timeout=seconds, context=_tls())
        if url.scheme == "https"
        else HTTPConnection(url.host, url.port, timeout=seconds)
    )
    try:
        connection.connect()
    except OSError as error:
        connection.close()
        raise Unsent(_advice(url, error)) from None
    return connection


def request(
    url: Url,
    verb: str,
    target: str,
    body: bytes | None,
    headers: dict[str, str],
    timeout_ms: int,
    is_late: Callable[[], bool],
) -> None:
    """Each has a new connection: after a failure on a reused one, nobody knows whether it was heard."""
    if url.login:
        headers = {"Authorization": f"Basic {b64encode(url.login.encode()).decode()}"} | headers
    with contextlib.closing(connect(url, timeout_ms)) as connection:
        if is_late():
            raise Unsent(f"{url} took too long to reach")
        # A socket's own timeout starts afresh with every byte of an answer that trickles in.
        deadline = threading.Timer(timeout_ms / 1000, _cut, [connection.sock])
        deadline.daemon = True
        deadline.start()
        try:
            connection.request(verb, target, body, {"Connection": "close"} | headers)
            with connection.getresponse() as answer:
                status = answer.status
        except (OSError, HTTPException):
            raise Unanswered(f"{url} gave no HTTP answer within {readable_duration(timeout_ms)}") from None
        finally:
            deadline.cancel()
    if status >= 300:
        raise Failed(f"{url} answered {status}" + ", and redirects are not followed" * (status < 400))


def send_osc(url: Url, address: str, arguments: list[Any], is_late: Callable[[], bool]) -> None:
    from pythonosc.osc_message_builder import build_msg

    datagram = build_msg(address, ["" if argument is None else argument for argument in arguments]).dgram
    try:
        # IPv4 first: with no handshake, nothing would tell us to try a name's other address.
        family, kind, _, _, place = min(socket.getaddrinfo(url.host, url.port, type=socket.SOCK_DGRAM))
        if is_late():
            raise Unsent(f"{url} took too long to find")
        with socket.socket(family, kind) as link:
            link.settimeout(_OSC_REFUSAL_S)
            link.connect(place)
            link.send(datagram)
            with contextlib.suppress(TimeoutError):
                link.recv(65535)
    except OSError as error:
        raise Unsent(_advice(url, error)) from None


@cache
def _tls() -> SSLContext:
    return create_default_context()


def _cut(link: socket.socket) -> None:
    with contextlib.suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)


def _advice(url: Url, error: OSError) -> str:
    match error:
        case SSLCertVerificationError():
            return f"the certificate of {url} is not trusted ({error.verify_message})"
        case socket.gaierror():
            return f"cannot find the host {url.host}: check its name, and the network"
        case ConnectionRefusedError():
            return f"nothing listens at {url}: start the program, or check the port"
        case _:
            return f"cannot reach {url} ({error.strerror or 'no answer'}): check the address and network"
