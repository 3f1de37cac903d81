"""Making sure that `off.py` runs if this process is killed.

A shell waits on a pipe from us, at the cost of well under a MiB. We tell it each output pin before we claim
it. However we die, the pipe then closes, and the shell runs `off.py` on those pins. systemd would kill that
shell along with us, so under systemd the pins also go into a file, for the unit's `ExecStopPost`.
"""

import os
import subprocess
import sys
from pathlib import Path

_WAIT_THEN_TURN_OFF = 'pins=$(cat); echo "$pins" | "$0" -P -m tocsin_bridge.gpio.off'


class Guard:
    def __init__(self) -> None:
        # In a session of its own, so that Ctrl-C, a closed terminal or a kill of our group leaves it alive.
        command = ["/bin/sh", "-c", _WAIT_THEN_TURN_OFF, sys.executable]
        self._shell = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)

    def add(self, pin: int, off_level: bool) -> None:
        line = f"{pin} {off_level:d}\n".encode()
        assert self._shell.stdin
        self._shell.stdin.write(line)
        if folder := os.environ.get("RUNTIME_DIRECTORY", "").partition(":")[0]:
            with Path(folder, "outputs").open("ab") as file:
                file.write(line)

    def dismiss(self) -> None:
        """We have turned the outputs off ourselves."""
        with self._shell:
            self._shell.kill()
