"""The broker, the login, the ports that the daemon listens on, and what a running daemon says of itself."""

import contextlib
import errno
import secrets
import socket
from collections.abc import Iterator
from time import monotonic

from tocsin.service.console.web.access import own_token
from tocsin.service.doctor.diagnosis import Diagnosis, Machine, fault, ok, warning
from tocsin.service.errors import CannotRun
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Session, Unreachable

_ECHO_WITHIN_S = 3


def examine(machine: Machine) -> Iterator[Diagnosis]:
    broker = machine.broker
    if broker.scheme == "embedded" and not machine.running and not machine.node:
        advice = f"use that broker with --broker {broker}, or take another port with --broker embedded:PORT"
        yield _port(machine, "broker", broker.host, broker.port, advice)
    else:
        try:
            yield from _log_in(machine, Login.of(machine.venue.mqtt, broker))
        except (CannotRun, Unreachable) as error:
            yield fault("broker", str(error))
    if not machine.node:
        advice = "stop what holds it, or give console.listen another port"
        yield _port(machine, "console", machine.console.host, machine.console.port, advice)
        try:
            own_token(machine.venue.console, machine.console)
        except CannotRun as error:
            yield fault("console", str(error))


def _port(machine: Machine, subject: str, host: str, port: int, advice: str) -> Diagnosis:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            advice = "use one of this machine's own addresses, and a port over 1023"
            return fault(subject, f"cannot listen on {host}:{port}: {advice}")
        if machine.running:
            return ok(subject, f"port {port} is in use, as it is while the daemon runs")
        return fault(subject, f"port {port} is taken: {advice}")
    return ok(subject, f"port {port} is free")


def _log_in(machine: Machine, login: Login) -> Iterator[Diagnosis]:
    who = f"the login {login.username}" if login.username else "a client with no login"
    prefix = f"tocsin/{machine.venue.name}/"
    with contextlib.closing(Session(login, f"tocsin-{secrets.token_hex(8)}")) as session:
        yield ok("broker", f"{login.broker} lets in {who}")
        if machine.node:  # A node's login may publish only reports, and the referee would act on one.
            return
        retained = _retained(session, prefix)
    if retained is None:
        advice = f"give it `topic readwrite {prefix}#` in the broker's ACL, or use the referee's login"
        yield fault("topics", f"{who} may not both publish and read under {prefix}: {advice}")
    else:
        yield ok("topics", f"it may publish and read under {prefix}")
        yield from _daemon(machine, retained)


def _retained(session: Session, prefix: str) -> dict[str, bytes] | None:
    """Returns None unless our own message comes back, since a broker silently drops what its ACL forbids."""
    session.subscribe(prefix + topic for topic in ("status", "input/+/health", "doctor"))
    probe = secrets.token_hex(8).encode()
    session.publish(f"{prefix}doctor", probe)
    received: dict[str, bytes] = {}
    deadline = monotonic() + _ECHO_WITHIN_S
    while (left := deadline - monotonic()) > 0:
        for message in session.receive(left):
            if message.payload == probe:
                return received
            received[message.topic.removeprefix(prefix)] = bytes(message.payload)
    return None


def _daemon(machine: Machine, retained: dict[str, bytes]) -> Iterator[Diagnosis]:
    online = retained.get("status") == b"online"
    if online and machine.running:
        faulty = [name for name in machine.venue.inputs if retained.get(f"input/{name}/health") == b"fault"]
        yield ok("daemon", "it is online" if faulty else "it is online, and no input is at fault")
        for name in faulty:
            yield fault(f"inputs.{name}", "the daemon reports a fault: its console says why")
    elif online:
        advice = "if it runs here, give its --state; if elsewhere, do not start a second"
        yield warning("daemon", f"a referee for this venue is online: {advice}")
    elif machine.running:
        yield fault("daemon", "it runs, and is not online here: check its broker and its log")
