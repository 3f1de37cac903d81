"""The `[console]` table: where the console listens, and where its token is kept."""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from tocsin.schema.table import Table
from tocsin.schema.validators import Parsed
from tocsin.venue.broker import LOOPBACK
from tocsin.venue.fields import FilePath

_FORMS = "write HOST:PORT, such as 127.0.0.1:8470 for this machine or 0.0.0.0:8470 for the network"


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK
    port: int = 8470

    @classmethod
    def parse(cls, given: object) -> "Address":
        """Either half may be left out. A missing host means this machine, never the whole network."""
        text = str(given).strip().lower().removeprefix("http://").removesuffix("/")
        try:
            url = urlsplit(f"//:{text}" if text.isdigit() else f"//{text}")
            address = cls(url.hostname or cls.host, cls.port if url.port is None else url.port)
            address.host.encode("idna")
        except ValueError:
            raise ValueError(_FORMS) from None
        if not (text and address.port) or any(mark in text for mark in " @/?#"):
            raise ValueError(_FORMS)
        return address

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Console(Table):
    """The game master's console, the players' screen and the HTTP API, which share one port."""

    listen: Annotated[Address, Parsed(Address.parse)] = Address()
    """`HOST:PORT`. `0.0.0.0:8470` lets phones on the network in."""
    token_file: FilePath | None = None
    """A file that holds the token. `TOCSIN_TOKEN` overrules it. With neither, one is made and kept in the
    state folder."""
