"""Two hosts on one cable. Each is a network namespace, so this machine's own network is left alone."""

import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest

from support.waiting import program, wait_for


class Host(NamedTuple):
    name: str
    address: str

    @property
    def prefix(self):
        """Put before a command, it runs the command on this host."""
        return [program("ip"), "netns", "exec", self.name]


def _ip(command):
    return subprocess.run(
        [program("ip"), *command.split()], check=True, capture_output=True, text=True
    ).stdout


@contextmanager
def two_hosts():
    """Skips the test where this user may not make them."""
    hosts = [Host(f"tocsin-{secrets.token_hex(4)}", f"198.51.100.{number}") for number in (1, 2)]
    with ExitStack() as made:
        try:
            for host in hosts:
                _ip(f"netns add {host.name}")
                made.callback(_ip, f"netns delete {host.name}")
            _ip(f"-n {hosts[0].name} link add cable type veth peer name cable netns {hosts[1].name}")
        except subprocess.CalledProcessError as error:
            pytest.skip(f"needs to make network namespaces ({error.stderr.strip()})")
        for host in hosts:
            _ip(f"-n {host.name} address add {host.address}/24 dev cable")
            # An IPv6 address would come a moment later, and a browser drops its requests at such a change.
            _ip(f"-n {host.name} link set cable addrgenmode none")
            for interface in ("lo", "cable"):
                _ip(f"-n {host.name} link set {interface} up")
        wait_for(lambda: all("state UP" in _ip(f"-n {host.name} link show cable") for host in hosts))
        yield hosts
