"""The machine that is being set up, or a scratch folder in its place."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import click

DEPLOY = Path(__file__).parents[1]


@dataclass(frozen=True)
class Machine:
    """With a scratch root, files keep their owner, and commands are printed instead of run."""

    scratch: Path | None

    def path(self, absolute: str) -> Path:
        return self.scratch / absolute.lstrip("/") if self.scratch else Path(absolute)

    def try_run(self, *command: str) -> bool:
        if self.scratch:
            click.echo(f"+ {shlex.join(command)}")
            return True
        return subprocess.run(command, check=False).returncode == 0

    def run(self, *command: str) -> None:
        if not self.try_run(*command):
            raise click.ClickException(f"`{shlex.join(command)}` failed. Mend that, and run this again.")

    def write(self, path: Path, content: bytes, mode: int = 0o644, owner: str = "root:root") -> bool:
        """Returns whether it changed. The write is atomic, and no other user can read a secret meanwhile."""
        if path.is_file() and path.read_bytes() == content:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not self.scratch:
            shutil.chown(draft, *owner.split(":"))
        draft.chmod(mode)
        draft.replace(path)
        return True
