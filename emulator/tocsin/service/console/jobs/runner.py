"""Work that is too heavy for the daemon's own interpreter: odds maps and debriefs.

A thread would share the interpreter with verdicts, and numpy would stay in memory for good. So
each job runs in a child process that ends with it.
"""

import asyncio
import sys
from subprocess import PIPE

import msgspec
from starlette.exceptions import HTTPException

from tocsin.service.console.jobs import REFUSED
from tocsin.service.console.view import Json

TIMEOUT_S = 120


class JobRunner:
    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()

    async def run(self, job: Json, refused: int = 409) -> bytes:
        """`refused` is the status to answer with if the child gives a reason."""
        async with self._one_at_a_time:
            command = [sys.executable, "-P", "-m", "tocsin.service.console.jobs.process"]
            child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
            try:
                output, _ = await asyncio.wait_for(
                    child.communicate(msgspec.json.encode(job, enc_hook=str)), TIMEOUT_S
                )
            except TimeoutError:
                child.kill()
                raise HTTPException(503, f"it took over {TIMEOUT_S} s: use the command line") from None
        if child.returncode == REFUSED:
            raise HTTPException(refused, output.decode())
        if child.returncode:
            raise HTTPException(500, "it failed, and Tocsin's log says why")
        return output
