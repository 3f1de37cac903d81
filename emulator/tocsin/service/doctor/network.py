"""The broker, the login, the ports that the daemon listens on, and what a running daemon says of itself."""

import contextlib
import errno
import secrets
import socket
from collections.abc import Iterator
from time import monotonic

from tocsin.service.console.web.access import own_token
from tocsin.service.doctor.findings import Finding, Grade, Target
from tocsin.service.errors import CannotRun
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Session, Unreachable

_ECHO_WITHIN_S = 3


def examine(target: Target) -> Iterator[Finding]:
    broker = target.broker
    if broker.scheme == "embedded" and not target.running and not target.node:
        cure = f"use that broker with --broker {broker}, or take another port with --broker embedded:PORT"
        yield _port(target, "broker", broker.host, broker.port, cure)
    else:
        try:
            yield from _log_in(target, Login.of(target.venue.mqtt, broker))
        except (CannotRun, Unreachable) as error:
            yield Finding(Grade.FAULT, "broker", str(error))
    if not target.node:
        cure = "stop what holds it, or give console.listen another port"
        yield _port(target, "console", target.console.host, target.console.port, cure)
        try:
            own_token(target.venue.console, target.console)
        except CannotRun as error:
            yield Finding(Grade.FAULT, "console", str(error))


def _port(target: Target, subject: str, host: str, port: int, cure: str) -> Finding:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            advice = "use one of this machine's own addresses, and a port over 1023"
            return Finding(Grade.FAULT, subject, f"cannot listen on {host}:{port}: {advice}")
        if target.running:
            return Finding(Grade.OK, subject, f"port {port} is in use, as it is while the daemon runs")
        return Finding(Grade.FAULT, subject, f"port {port} is taken: {cure}")
    return Finding(Grade.OK, subject, f"port {port} is free")


def _log_in(target: Target, login: Login) -> Iterator[Finding]:
    who = f"the login {login.username}" if login.username else "a client with no login"
    prefix = f"tocsin/{target.venue.name}/"
    with contextlib.closing(Session(login, f"tocsin-{secrets.token_hex(8)}")) as session:
        yield Finding(Grade.OK, "broker", f"{login.broker} lets in {who}")
        if target.node:  # its login may publish nothing but reports, which the referee would believe
            return
        retained = _retained(session, prefix)
    if retained is None:
        advice = f"give it `topic readwrite {prefix}#` in the broker's ACL, or use the referee's login"
        yield Finding(Grade.FAULT, "topics", f"{who} may not both publish and read under {prefix}: {advice}")
    else:
        yield Finding(Grade.OK, "topics", f"it may publish and read under {prefix}")
        yield from _daemon(target, retained)


def _retained(session: Session, prefix: str) -> dict[str, bytes] | None:
    """None unless a message of our own comes back: a broker drops what its ACL forbids without a word."""
    session.subscribe(prefix + topic for topic in ("status", "input/+/health", "doctor"))
    session.publish(f"{prefix}doctor", probe := secrets.token_hex(8).encode())
    heard: dict[str, bytes] = {}
    give_up = monotonic() + _ECHO_WITHIN_S
    while (left := give_up - monotonic()) > 0:
        for message in session.receive(left):
            if message.payload == probe:
                return heard
            heard[message.topic.removeprefix(prefix)] = bytes(message.payload)
    return None


def _daemon(target: Target, retained: dict[str, bytes]) -> Iterator[Finding]:
    online = retained.get("status") == b"online"
    if online and target.running:
        faulty = [name for name in target.venue.inputs if retained.get(f"input/{name}/health") == b"fault"]
        yield Finding(Grade.OK, "daemon", "it is online" + ", and no input is at fault" * (not faulty))
        for name in faulty:
            yield Finding(Grade.FAULT, f"inputs.{name}", "the daemon reports a fault: its console says why")
    elif online:
        advice = "if it runs here, give its --state; if elsewhere, do not start a second"
        yield Finding(Grade.WARNING, "daemon", f"a referee for this venue is online: {advice}")
    elif target.running:
        yield Finding(Grade.FAULT, "daemon", "it runs, and is not online here: check its broker and its log")
