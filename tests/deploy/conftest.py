"""The real installer, in a scratch root."""

import getpass
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.waiting import free_port, listening, program, wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"

# The environment that it "builds" is the tests' own: a real one takes a minute and the network.
PYTHON = f"""#!/bin/sh
[ "$1 $2" = "-m venv" ] || exec "{sys.executable}" "$@"
mkdir -p "$3/bin"
cp "$0" "$3/bin/python"
printf '#!/bin/sh\\necho pip "$@"\\nexit ${{PIP_STATUS-0}}\\n' > "$3/bin/pip"
printf '#!/bin/sh\\nexec "{sys.executable}" -m tocsin "$@"\\n' > "$3/bin/tocsin"
chmod +x "$3"/bin/*
"""


class Pi:
    """A scratch root, a checkout to install from, and a folder for venue files."""

    def __init__(self, folder):
        self.root, self.checkout, self.home = folder / "root", folder / "checkout", folder / "my rooms"
        for name in ("emulator", "firmware_bridge", "config"):
            (self.checkout / name).mkdir(parents=True)
        shutil.copytree(DEPLOY, self.checkout / "deploy")
        self.home.mkdir()
        self.change_the_checkout()
        self._python = folder / "python"
        self._python.write_text(PYTHON)
        self._python.chmod(0o755)
        self._brokers = []
        program("mosquitto_passwd")

    def change_the_checkout(self):
        with (self.checkout / "pyproject.toml").open("a") as file:
            file.write("# a later version\n")

    def script(self, name, *arguments, status=0, stdin="", **variables):
        """Returns all that it printed."""
        done = subprocess.run(
            [self.checkout / "deploy" / name, *arguments],
            env={**os.environ, "DESTDIR": str(self.root), "PYTHON": str(self._python), **variables},
            cwd=self.home,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    def install(self, venue=None, *arguments, **options):
        if venue:
            (self.home / "room.toml").write_text(venue)
        return self.script("install.sh", *["room.toml"] * bool(venue), *arguments, **options)

    def settings(self, name):
        """As a shell reads them."""
        script = 'set -a; . "$0"; env -0'
        file = self.root / f"etc/tocsin/settings/{name}.env"
        pairs = subprocess.check_output([program("bash"), "-c", script, file], env={}, text=True).split("\0")
        return dict(pair.split("=", 1) for pair in pairs if pair.startswith("TOCSIN"))

    def login(self, name):
        return name, (self.root / "etc/tocsin/logins" / name).read_text().strip()

    def files(self, under="etc"):
        return {path: path.read_bytes() for path in (self.root / under).rglob("*") if path.is_file()}

    def start_mosquitto(self):
        """On the installed files, but at free loopback ports: `port` and `websocket_port`."""
        self.port, self.websocket_port = free_port(), free_port()
        settings = (
            (self.root / "etc/mosquitto/conf.d/tocsin.conf")
            .read_text()
            .replace(" /etc/", f" {self.root}/etc/")
            .replace("listener 1883", f"listener {self.port} 127.0.0.1")
            .replace("listener 9001", f"listener {self.websocket_port} 127.0.0.1\nsocket_domain ipv4")
        )
        (file := self.home / "mosquitto.conf").write_text(f"user {getpass.getuser()}\n{settings}")
        self._brokers.append(subprocess.Popen([program("mosquitto"), "-c", file]))
        wait_for(lambda: listening(self.port) and listening(self.websocket_port), "Mosquitto to listen")

    def close(self):
        for broker in self._brokers:
            broker.kill()
            broker.wait()


@pytest.fixture
def pi(tmp_path):
    return Pi(tmp_path)


@pytest.fixture(scope="module")
def shared_pi(tmp_path_factory):
    pi = Pi(tmp_path_factory.mktemp("pi"))
    yield pi
    pi.close()
