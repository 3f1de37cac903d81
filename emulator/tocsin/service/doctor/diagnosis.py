"""The machine that the doctor examines, and the diagnoses that it gives."""

import contextlib
import getpass
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from pathlib import Path

from tocsin.service.errors import CannotRun
from tocsin.service.journal import files as journal
from tocsin.venue import Venue
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address
from tocsin.venue.ports import Wired, on_board


class Grade(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


@dataclass(frozen=True)
class Diagnosis:
    grade: Grade
    subject: str
    text: str
    """What was seen and, unless all is well, what to do."""


ok = partial(Diagnosis, Grade.OK)
warning = partial(Diagnosis, Grade.WARNING)
fault = partial(Diagnosis, Grade.FAULT)


@dataclass(frozen=True)
class Process:
    folder: Path
    arguments: list[str]

    @property
    def is_tocsin(self) -> bool:
        return any(Path(argument).name == "tocsin" for argument in self.arguments[:3])

    def holds(self, device: Path) -> bool:
        with contextlib.suppress(OSError):  # it has ended, or is another user's
            return device in map(Path.readlink, (self.folder / "fd").iterdir())
        return False

    def __str__(self) -> str:
        """Without its arguments, which may hold a secret."""
        return f"{'Tocsin' if self.is_tocsin else Path(self.arguments[0]).name} (process {self.folder.name})"


@dataclass(frozen=True)
class Machine:
    """One board of a venue, with the options that its daemon is given."""

    venue: Venue
    node: str | None
    broker: Broker
    console: Address
    state: Path
    root: Path = Path("/")
    """Where the system's own `dev` and `proc` are."""

    @property
    def wired(self) -> Mapping[str, Wired]:
        return on_board(self.venue, self.node)

    def processes(self) -> Iterator[Process]:
        """The other processes that this user can see. There are none where there is no /proc."""
        for folder in self.root.glob("proc/[0-9]*"):
            if folder.name != str(os.getpid()):
                with contextlib.suppress(OSError):
                    yield Process(folder, os.fsdecode((folder / "cmdline").read_bytes()).split("\0"))

    @cached_property
    def running(self) -> bool:
        """A referee holds its state folder's lock. A node has none, so we look for its command line."""
        if self.node:
            return any(it.is_tocsin and {"node", self.node} <= {*it.arguments} for it in self.processes())
        try:
            if os.access(self.state / "lock", os.F_OK) and (lock := journal.try_lock(self.state)) is not None:
                os.close(lock)
        except CannotRun:
            return True
        return False


def permission_problem(device: Path) -> str | None:
    """Why this user may not use a device that exists, and how to fix that."""
    if os.access(device, os.R_OK | os.W_OK):
        return None
    user, group = getpass.getuser(), device.group()
    if group == "root":
        return f"{user} may not use {device}, and no group may: add a udev rule that gives it to one"
    return f"{user} may not use {device}: run `sudo adduser {user} {group}`, and reboot"
