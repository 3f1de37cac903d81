"""An installed venue or node: its copy of the venue's files, and the settings that its unit reads."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict

from installer.machine import Machine
from tocsin.cli.common import BadInput
from tocsin.schema.table import Table
from tocsin.venue.loading import parse_venue, read_toml

_FOR_THE_DAEMON = 0o640, "root:tocsin"
_HIDDEN_FROM_THE_DAEMON = ("/home", "/root", "/tmp", "/var/tmp")


@dataclass(frozen=True)
class Instance:
    machine: Machine
    name: str
    """`vault`, or `vault.cellar` for a node. No name in a venue holds a dot."""

    @classmethod
    def all_on(cls, machine: Machine) -> list["Instance"]:
        return [
            cls(machine, file.stem) for file in sorted(machine.path("/etc/tocsin/settings").glob("*.env"))
        ]

    @property
    def node(self) -> str:
        return self.name.partition(".")[2]

    @property
    def unit(self) -> str:
        return f"tocsin@{self.name}.service"

    @property
    def venue_file(self) -> Path:
        return self.machine.path(f"/etc/tocsin/venues/{self.name}/venue.toml")

    @property
    def settings_file(self) -> Path:
        return self.machine.path(f"/etc/tocsin/settings/{self.name}.env")

    def settings(self) -> dict[str, str]:
        text = self.settings_file.read_text() if self.settings_file.exists() else ""
        lines = (line.partition("=") for line in text.splitlines() if re.match(r"\w+=", line))
        return {key: _unquoted(value.strip()) for key, _, value in lines}

    def save(self, settings: Mapping[str, str]) -> bool:
        """Save them with quoting that systemd and a shell both read alike. Returns whether they changed."""
        escaped = {key: re.sub(r'["\\$`]', r"\\\g<0>", value) for key, value in settings.items()}
        text = "".join(f'{key}="{value}"\n' for key, value in sorted(escaped.items()))
        return self.machine.write(self.settings_file, text.encode(), *_FOR_THE_DAEMON)

    def copy_files(self, files: Mapping[Path, Path]) -> bool:
        """Returns whether any changed. A replaced file is kept as a backup, in case it was edited here."""
        changed = False
        for name, source in files.items():
            target, content = self.venue_file.parent / name, source.read_bytes()
            if target.exists() and (old := target.read_bytes()) != content:
                self.machine.write(target.with_name(f"{target.name}~"), old, *_FOR_THE_DAEMON)
            changed |= self.machine.write(target, content, *_FOR_THE_DAEMON)
        return changed


def _unquoted(value: str) -> str:
    if quoted := re.fullmatch(r'"(.*)"', value):
        return re.sub(r'\\(["\\$`])', r"\1", quoted[1])
    return value.strip("'")


def files_of(venue_file: Path) -> dict[Path, Path]:
    """Map the name of each copy to its source: the files that a venue names, and then the venue file."""
    files = {}
    for path in _paths_in(parse_venue(read_toml(venue_file))):
        if path.is_absolute() and not any(map(path.is_relative_to, _HIDDEN_FROM_THE_DAEMON)):
            continue
        if path.is_absolute() or ".." in path.parts or str(path).startswith("~"):
            raise BadInput(
                f"the installed daemon could not reach {path}: move it beside {venue_file.name}, or into a"
                " folder there, and name it from there."
            )
        if (venue_file.parent / path).is_file():  # a node's board need not have the referee's secrets
            files[path] = venue_file.parent / path
    return files | {Path("venue.toml"): venue_file}


def _paths_in(value: object) -> Iterator[Path]:
    match value:
        case Path():
            yield value
        case Table():
            yield from _paths_in(asdict(value))
        case dict():
            for part in value.values():
                yield from _paths_in(part)
