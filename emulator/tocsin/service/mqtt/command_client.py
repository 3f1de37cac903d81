"""Sending one command to a running referee, over its broker."""

import contextlib
import json
import secrets
from time import monotonic
from typing import Any

from tocsin.service.errors import CannotRun
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Session, Unreachable

ANSWER_WITHIN_S = 5


def ask(login: Login, venue: str, command: dict[str, Any]) -> dict[str, Any]:
    """The `accepted` or `rejected` event that answers the command. Raises CannotRun if none comes."""
    command = {"ref": f"send-{secrets.token_hex(6)}", **command}
    try:
        with contextlib.closing(Session(login, f"tocsin-{secrets.token_hex(8)}")) as session:
            return _exchange(session, f"tocsin/{venue}", command)
    except Unreachable as error:
        if login.broker.scheme == "embedded":
            raise CannotRun(
                f"{venue} is not running: start `tocsin run` first, or give the same --broker."
            ) from None
        raise CannotRun(f"{error}. Is `tocsin run` running, with the same --broker?") from None


def _exchange(session: Session, prefix: str, command: dict[str, Any]) -> dict[str, Any]:
    session.subscribe([f"{prefix}/event/accepted", f"{prefix}/event/rejected", f"{prefix}/status"])
    give_up, sent = monotonic() + ANSWER_WITHIN_S, False
    while (left := give_up - monotonic()) > 0:
        for message in session.receive(min(left, 1)):
            if not message.topic.endswith("/status"):
                with contextlib.suppress(ValueError, TypeError, KeyError):
                    if (answer := json.loads(message.payload))["ref"] == command["ref"]:
                        return dict(answer)
            elif message.payload == b"online" and not sent:
                session.publish(f"{prefix}/command", json.dumps(command))
                sent = True
    if sent:
        raise CannotRun(f"no answer came from {prefix}: may this login publish to {prefix}/command?")
    raise CannotRun(f"{prefix} is not online at this broker, so nothing was sent: start `tocsin run` first.")
