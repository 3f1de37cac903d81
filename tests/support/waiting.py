"""Waiting on conditions, and on programs that a test needs."""

import contextlib
import os
import secrets
import shutil
import socket
import time

import pytest


def wait_for(condition, what="the condition", timeout=20):
    """Return the first true value of `condition()`, or fail naming `what`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.005)
    return value


def program(name):
    """The path of a program, or skip the test with the reason."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"]))
    if path is None:
        pytest.skip(f"needs the program {name}")
    return path


def free_port():
    """Below the range that the system gives to outgoing connections, so that none takes it meanwhile."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
