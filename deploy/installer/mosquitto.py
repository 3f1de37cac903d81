"""This machine's Mosquitto: its settings, its logins and what each may do."""

import re
import secrets
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from installer.machine import DEPLOY, Machine
from tocsin.venue import Venue
from tocsin.venue.inputs.mqtt import MqttInput
from tocsin.venue.links.link_types import Incoming, LinkTable

_SHARED_LOGINS = ("referee", "game-master", "dashboard", "prop", "device")
_ACCESS_SETTING = re.compile(
    r"^\s*(listener|port|allow_anonymous|password_file|acl_file|per_listener_settings|(auth_)?plugin)\s", re.M
)
_FOR_MOSQUITTO = 0o600, "mosquitto:mosquitto"  # newer versions warn of any other owner


@dataclass(frozen=True)
class Mosquitto:
    machine: Machine

    @property
    def _folder(self) -> Path:
        return self.machine.path("/etc/mosquitto")

    @property
    def _logins(self) -> Path:
        return self.machine.path("/etc/tocsin/logins")

    def set_up_by_someone_else(self) -> Path | None:
        """Return the file that already says who may connect, unless Tocsin has set up Mosquitto."""
        if (self._folder / "conf.d/tocsin.conf").exists():
            return None
        files = [*self._folder.glob("mosquitto.conf"), *sorted(self._folder.glob("conf.d/*.conf"))]
        return next(
            (file for file in files if _ACCESS_SETTING.search(file.read_text(errors="replace"))), None
        )

    def password(self, login: str) -> str:
        """Return the login's password. It is generated once, and lasts as long as its file."""
        file = self._logins / login
        if not (file.exists() and file.read_text().strip()):
            self.machine.write(file, f"{secrets.token_hex(12)}\n".encode(), 0o600)
        return file.read_text(encoding="utf-8-sig").strip()

    def set_up(self, venues: list[Venue]) -> None:
        """Set it up for the venues refereed here. Clients stay connected unless the settings change."""
        machine = self.machine
        if not machine.path("/usr/sbin/mosquitto").exists():
            machine.run("apt-get", "update")
            machine.run("apt-get", "install", "--yes", "--no-install-recommends", "mosquitto")
        nodes = [f"{venue.name}.{node}" for venue in venues for node in venue.nodes]
        added = [file.name for file in self._logins.glob("[!.]*[!~]")]
        logins = sorted({*_SHARED_LOGINS, *nodes, *added})
        machine.write(self._folder / "tocsin.passwd", self._hashed(logins), *_FOR_MOSQUITTO)
        machine.write(self._folder / "tocsin.acl", self._acl(venues).encode(), *_FOR_MOSQUITTO)
        settings = (DEPLOY / "mosquitto/tocsin.conf").read_bytes()
        changed = machine.write(self._folder / "conf.d/tocsin.conf", settings)
        machine.run("systemctl", "enable", "--quiet", "mosquitto.service")
        machine.run("systemctl", "restart" if changed else "reload-or-restart", "mosquitto.service")

    def _hashed(self, logins: Iterable[str]) -> bytes:
        """Hash the passwords through a private file, because every user can read a command's arguments."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "passwords")
            file.touch(0o600)
            file.write_text("".join(f"{login}:{self.password(login)}\n" for login in logins))
            subprocess.run(["mosquitto_passwd", "-U", file], check=True)
            return file.read_bytes()

    def _acl(self, venues: list[Venue]) -> str:
        own = self.machine.path("/etc/tocsin/acl")
        parts = [(DEPLOY / "mosquitto/tocsin.acl").read_text()]
        parts += ["\n".join(_rules(venue)) + "\n" for venue in venues]
        return "\n".join([*parts, own.read_text(encoding="utf-8-sig") if own.exists() else ""])


def _rules(venue: Venue) -> Iterator[str]:
    """Yield a venue's access rules. A prop may use the venue's own links, but not those of a preset."""
    links = venue.links.values()
    sources = (source for source in venue.inputs.values() if isinstance(source, MqttInput))
    reports = {topic for source in sources for _, topic in source.topics()}
    yield f"# {venue.name}"
    yield "user prop"
    yield from _topic_rules("write", reports | _listened_to(links))
    yield "user device"
    yield from _topic_rules(
        "deny", _listened_to(basic_link for link in links for basic_link in link.basic_links(venue)) - reports
    )
    for node in venue.nodes:
        yield f"user {venue.name}.{node}"
        yield f"topic write tocsin/{venue.name}/node/{node}/report"
        yield f"topic read tocsin/{venue.name}/node/{node}/order"
        yield f"topic read tocsin/{venue.name}/status"


def _listened_to(links: Iterable[LinkTable]) -> set[str]:
    return {link.topic for link in links if isinstance(link, Incoming) and link.topic}


def _topic_rules(access: str, topics: set[str]) -> list[str]:
    """Leave out Tocsin's own topics: a venue may read another's, but only that referee publishes them."""
    return [f"topic {access} {topic}" for topic in sorted(topics) if not topic.startswith("tocsin/")]
