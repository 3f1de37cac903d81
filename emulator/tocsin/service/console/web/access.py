"""Where the console is, and who may use it.

The token is the one secret. Sessions and the players' key are derived from it one way, so
neither gives it away, and a new token ends them all.
"""

import contextlib
import hmac
import logging
import os
import secrets
import socket
import sys
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import quote

from tocsin.service.errors import CannotRun
from tocsin.service.mqtt.login import SHORTEST_SECRET, secret
from tocsin.venue.console import Address, Console

log = logging.getLogger(__name__)

TOKEN_VARIABLE = "TOCSIN_TOKEN"
TOKEN_FILE = "console-token"
_EVERY_INTERFACE = ("0.0.0.0", "::")
_SIOCGIFADDR = 0x8915


@dataclass(frozen=True)
class Access:
    address: Address
    token: str = field(repr=False)
    kept_in: str | None = None
    """The variable or file where the token can be found, if there is one."""

    @classmethod
    def of(cls, table: Console, state: Path, address: Address | None = None) -> "Access":
        """The venue's console, at its own address or another. Raises CannotRun."""
        address = address or table.listen
        if given := own_token(table, address):
            return cls(address, *given)
        return cls(address, *_generated(state / TOKEN_FILE))

    @property
    def cookie_name(self) -> str:
        """Browsers share a host's cookies between its ports, and one host may run two rooms."""
        return f"tocsin-{self.address.port}"

    @property
    def screen_key(self) -> str:
        return self.derived("screen")

    def url(self) -> str:
        """The console's URL. If it listens on the network, this is the one that a phone can reach."""
        everywhere = self.address.host in _EVERY_INTERFACE
        return f"http://{replace(self.address, host=_own_address()) if everywhere else self.address}/"

    def sign_in_url(self) -> str:
        return f"{self.url()}?token={quote(self.token, safe='')}"

    def derived(self, purpose: str) -> str:
        return hmac.digest(self.token.encode(), purpose.encode(), "sha256").hex()[:32]


def own_token(table: Console, address: Address) -> tuple[str, str] | None:
    """The token that the user gives, if any, and where it is kept. Raises CannotRun."""
    if (given := secret(TOKEN_VARIABLE, table.token_file)) is None:
        return None
    kept_in = TOKEN_VARIABLE if os.environ.get(TOKEN_VARIABLE) else str(table.token_file)
    if not _is_token(token := given.strip()):
        raise CannotRun(f"{kept_in} should hold the console's token: one line of ASCII text.")
    if len(token) < SHORTEST_SECRET and not address.is_loopback:
        raise CannotRun(
            f"the token in {kept_in} could be guessed, and the console is open to the network: give it"
            f" at least {SHORTEST_SECRET} characters, or give none and Tocsin makes one."
        )
    return token, kept_in


def _is_token(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable()


def _generated(file: Path) -> tuple[str, str | None]:
    """The token is saved, so that a phone stays signed in after a restart. A bad disk is only a warning."""
    with contextlib.suppress(OSError, UnicodeDecodeError):
        if _is_token(kept := file.read_text(encoding="utf-8-sig").strip()):
            return kept, str(file)
    token = secrets.token_urlsafe(18)
    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        file.touch(0o600)
        file.write_text(f"{token}\n", encoding="utf-8")
    except OSError as error:
        log.warning("cannot keep the console's token in %s (%s): it lasts this run", file, error.strerror)
        return token, None
    return token, str(file)


def _own_address() -> str:
    """The first interface's address, since a room's network may have no name server and no route out."""
    if sys.platform == "linux":  # where a machine's own name resolves to loopback
        import fcntl

        with socket.socket() as handle:
            for _, interface in socket.if_nameindex():
                with contextlib.suppress(OSError):
                    reply = fcntl.ioctl(handle, _SIOCGIFADDR, interface.encode().ljust(40, b"\0"))
                    if not (address := IPv4Address(reply[20:24])).is_loopback:
                        return str(address)
    return f"{socket.gethostname().removesuffix('.local')}.local"
