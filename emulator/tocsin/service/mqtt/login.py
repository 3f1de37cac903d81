"""How to reach and log in to a broker, and what to say to a user when that fails."""

import os
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from tocsin.service.errors import CannotRun
from tocsin.service.tls import client_context
from tocsin.venue.broker import Broker, Mqtt

SHORTEST_SECRET = 12
"""For one that anybody on the network could try to guess."""


def secret(variable: str, file: Path | None) -> str | None:
    """From the environment, or else from a file."""
    if (value := os.environ.get(variable)) or file is None:
        return value or None
    try:
        return file.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise CannotRun(f"cannot read {file}: {error.strerror}. Fix that, or set {variable}.") from None
    except UnicodeDecodeError:
        raise CannotRun(f"{file} is not UTF-8 text: save it again as UTF-8.") from None


@dataclass(frozen=True)
class Login:
    broker: Broker
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def of(cls, mqtt: Mqtt, broker: Broker | None = None) -> "Login":
        """The venue's login, at its own broker or another."""
        broker = broker or mqtt.broker
        if broker.scheme == "embedded":
            return cls(broker)
        try:
            tls = client_context(mqtt.ca_file) if broker.scheme == "mqtts" else None
        except OSError as error:
            raise CannotRun(f"mqtt.ca_file: cannot load {mqtt.ca_file}: {error.strerror}") from None
        username = os.environ.get("TOCSIN_MQTT_USERNAME") or mqtt.username
        return cls(broker, username, secret("TOCSIN_MQTT_PASSWORD", mqtt.password_file), tls)

    def advice(self, error: OSError) -> str:
        """Why a connection could not be opened, and what to try."""
        broker = self.broker
        match error:
            case ssl.SSLCertVerificationError():
                return (
                    f"the certificate of {broker} is not trusted ({error.verify_message}):"
                    " set mqtt.ca_file, and check the host's name and this machine's date"
                )
            case ssl.SSLError() | ConnectionResetError() if self.tls:
                return f"{broker} does not speak TLS: use mqtt://, or its TLS port (usually 8883)"
            case socket.gaierror():
                return f"cannot find the host {broker.host}: check its name, and the network"
            case ConnectionRefusedError() if broker.host in ("localhost", "127.0.0.1", "::1"):
                return f"nothing listens at {broker}: start the broker, or check the port"
            case ConnectionRefusedError():
                return (
                    f"{broker} refuses connections: check the port; and Mosquitto listens only on its own"
                    f" localhost until its configuration has `listener {broker.port}`"
                )
            case _:
                return (
                    f"cannot reach {broker} ({error.strerror or 'no answer'}): check the address and network"
                )

    def refused(self, reason: str) -> str:
        return (
            f"{self.broker} refused the login ({reason.lower()}): check mqtt.username, and"
            " TOCSIN_MQTT_PASSWORD or mqtt.password_file"
        )
