"""Sending one HTTP request or OSC message. These calls block. No error shows a URL's path or query."""

import contextlib
import socket
import threading
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ssl import SSLCertVerificationError, SSLContext
from typing import Any

from pythonosc.osc_message_builder import build_msg

from tocsin.schema.units import readable_duration
from tocsin.service.tls import client_context
from tocsin.venue.links.addresses import Url

_OSC_REFUSAL_S = 0.02
"""UDP has no answer, but a machine on the same network reports within this time that nothing listens."""


class SendError(Exception):
    """A message failed, but it may still have taken effect."""


class NoAnswer(SendError):
    """The endpoint did not answer in time, and it may still act on the message later."""


class NotSent(SendError):
    """The message never left, so it is safe to send it again."""


def user_agent(venue_name: str) -> str:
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
        raise NotSent(_explain(url, error)) from None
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
    """It opens a new connection. If a reused one failed, we could not know whether the request arrived."""
    if url.login:
        headers = {"Authorization": f"Basic {b64encode(url.login.encode()).decode()}"} | headers
    with contextlib.closing(connect(url, timeout_ms)) as connection:
        if is_late():
            raise NotSent(f"{url} took too long to reach")
        # A socket's own timeout starts again with every byte, so a slow answer could last for ever.
        deadline = threading.Timer(timeout_ms / 1000, _shut_down, [connection.sock])
        deadline.daemon = True
        deadline.start()
        try:
            connection.request(verb, target, body, {"Connection": "close"} | headers)
            with connection.getresponse() as answer:
                status = answer.status
        except (OSError, HTTPException):
            raise NoAnswer(f"{url} gave no HTTP answer within {readable_duration(timeout_ms)}") from None
        finally:
            deadline.cancel()
    if status >= 400:
        raise SendError(f"{url} answered {status}")
    if status >= 300:
        raise SendError(f"{url} answered {status}, and redirects are not followed")


def send_osc(url: Url, address: str, arguments: list[Any], is_late: Callable[[], bool]) -> None:
    datagram = build_msg(address, ["" if argument is None else argument for argument in arguments]).dgram
    try:
        # IPv4 is preferred. UDP has no handshake, so we could not learn that another address is needed.
        family, kind, _, _, socket_address = min(
            socket.getaddrinfo(url.host, url.port, type=socket.SOCK_DGRAM)
        )
        if is_late():
            raise NotSent(f"{url} took too long to find")
        with socket.socket(family, kind) as sock:
            sock.settimeout(_OSC_REFUSAL_S)
            sock.connect(socket_address)
            sock.send(datagram)
            with contextlib.suppress(TimeoutError):
                sock.recv(65535)
    except OSError as error:
        raise NotSent(_explain(url, error)) from None


@cache
def _tls() -> SSLContext:
    return client_context()


def _shut_down(sock: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


def _explain(url: Url, error: OSError) -> str:
    match error:
        case SSLCertVerificationError():
            return f"the certificate of {url} is not trusted ({error.verify_message})"
        case socket.gaierror():
            return f"cannot find the host {url.host}: check its name, and the network"
        case ConnectionRefusedError():
            return f"nothing listens at {url}: start the program, or check the port"
        case _:
            return f"cannot reach {url} ({error.strerror or 'no answer'}): check the address and network"
