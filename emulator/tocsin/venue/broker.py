"""The `[mqtt]` table: where the broker is, and how to log in."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlsplit

from tocsin.schema.table import Table
from tocsin.schema.validators import Parsed
from tocsin.venue.fields import FilePath

LOOPBACK = "127.0.0.1"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FORMS = "write embedded, embedded:PORT, mqtt://HOST:PORT or mqtts://HOST:PORT"


@dataclass(frozen=True)
class Broker:
    """An address. The embedded broker is the daemon's own."""

    scheme: Literal["embedded", "mqtt", "mqtts"] = "embedded"
    host: str = LOOPBACK
    port: int = 1883

    @classmethod
    def parse(cls, given: object) -> "Broker":
        """Errors never repeat the address, which might hold a password."""
        text = str(given).strip().lower()
        if "@" in text:
            raise ValueError(
                "keep the login out of the address: give mqtt.username, and TOCSIN_MQTT_PASSWORD"
                " or mqtt.password_file"
            )
        embedded = re.fullmatch(r"embedded(:.*)?", text)
        try:
            url = urlsplit(f"mqtt://{LOOPBACK}{embedded[1] or ''}" if embedded else text)
            port = _PORTS[url.scheme] if url.port is None else url.port
            host = (url.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            raise ValueError(_FORMS) from None
        if url.scheme not in _PORTS or not host or " " in host or not port or url.path.strip("/"):
            raise ValueError(_FORMS)
        return cls("embedded" if embedded else "mqtts" if url.scheme == "mqtts" else "mqtt", host, port)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.scheme == 'mqtts' else 'mqtt'}://{host}:{self.port}"


class Mqtt(Table):
    """Where the broker is, and how to log in."""

    broker: Annotated[Broker, Parsed(Broker.parse)] = Broker()
    """`embedded`, `embedded:PORT`, `mqtt://HOST:PORT` or `mqtts://HOST:PORT`."""
    username: str | None = None
    """The login. `TOCSIN_MQTT_USERNAME` overrules it."""
    password_file: FilePath | None = None
    """A file that holds the password. `TOCSIN_MQTT_PASSWORD` overrules it."""
    ca_file: FilePath | None = None
    """The authority that signed a TLS broker's certificate. By default, the system's."""
