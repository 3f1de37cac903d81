"""Starts the embedded broker's process, starts it again if it dies or freezes, and ends it."""

import contextlib
import errno
import logging
import socket
import subprocess
import sys
import threading
import time

from tocsin.service.errors import CannotRun
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Session, Unreachable
from tocsin.venue.broker import LOOPBACK, Broker

log = logging.getLogger(__name__)

_LAST_BROKER_ENDS_WITHIN_S = 1.5


def why_taken(port: int) -> OSError | None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        return error
    return None


def spare_port(preferred: int) -> int:
    """This port if it is free, or else any that is."""
    with socket.create_server((LOOPBACK, 0 if why_taken(preferred) else preferred)) as probe:
        return int(probe.getsockname()[1])


class EmbeddedBroker:
    """The process ends when its standard input does, so it cannot outlive us even if we are killed."""

    def __init__(self, port: int) -> None:
        """Starts the process, and returns before it listens."""
        self._port = port
        self._closing = threading.Event()
        self._in_doubt = threading.Event()
        self._refuse_a_taken_port()
        self._process = self._spawn()

    def wait(self) -> None:
        assert self._process.stdout is not None
        if not self._process.stdout.readline():
            raise CannotRun(f"the embedded broker could not start on port {self._port}.")
        threading.Thread(target=self._keep_alive, name="embedded broker", daemon=True).start()

    def check_soon(self) -> None:
        """The daemon has lost its connection, or could not make one."""
        self._in_doubt.set()

    def close(self) -> None:
        self._closing.set()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=3)
        self._process.kill()

    def _refuse_a_taken_port(self) -> None:
        give_up = time.monotonic() + _LAST_BROKER_ENDS_WITHIN_S
        while error := why_taken(self._port):
            if error.errno != errno.EADDRINUSE:
                raise CannotRun(f"the embedded broker cannot use port {self._port}: {error.strerror}.")
            if time.monotonic() > give_up:
                raise CannotRun(
                    f"port {self._port} is taken. If another Tocsin, such as the demo, has it, stop that."
                    " If it is your MQTT broker, use it:"
                    f" --broker mqtt://{LOOPBACK}:{self._port}. Or take another port: --broker embedded:PORT."
                )
            time.sleep(0.1)

    def _spawn(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "tocsin.service.mqtt.embedded_process", str(self._port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def _keep_alive(self) -> None:
        while self._in_doubt.wait() and not self._closing.is_set():
            self._in_doubt.clear()
            if self._process.poll() is None and self._answers():
                continue
            if self._closing.is_set():
                return
            log.warning("The embedded broker has ended or does not answer, so it is started again.")
            self._process.kill()
            self._process.communicate()
            if self._closing.wait(1):
                return
            self._process = self._spawn()
            assert self._process.stdout is not None
            self._process.stdout.readline()

    def _answers(self) -> bool:
        try:
            Session(Login(Broker(port=self._port)), "tocsin-broker-check").close()
        except Unreachable:
            return False
        return True
