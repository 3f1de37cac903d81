"""The state folder, where journals go."""

import getpass
import os
import shutil
import tempfile
from collections.abc import Iterator

from tocsin.service.doctor.findings import Finding, Grade, Target
from tocsin.service.journal.files import LARGEST_FILE, LARGEST_TOTAL, journals_in

_MIB = 2**20


def examine(target: Target) -> Iterator[Finding]:
    if not target.node:  # a node writes nothing
        yield Finding(*_state_folder(target))


def _state_folder(target: Target) -> tuple[Grade, str, str]:
    state = target.state
    nearest = next(
        folder for folder in (state / "games", state, *state.parents) if os.access(folder, os.F_OK)
    )
    try:
        tempfile.TemporaryFile(dir=nearest).close()
        free = shutil.disk_usage(nearest).free
    except PermissionError:
        user = getpass.getuser()
        return Grade.FAULT, "state", f"{user} may not write in {nearest}: change its owner, or give --state"
    except OSError as error:
        advice = "give --state another folder; a card that turns read-only is worn out"
        return Grade.FAULT, "state", f"cannot write in {nearest} ({error.strerror}): {advice}"
    room = f"{state} has {free // _MIB:,} MiB free"
    if free < LARGEST_FILE:
        return Grade.FAULT, "state", f"{room}: make room, or games will go unrecorded"
    if free + sum(path.stat().st_size for path in journals_in(state).values()) < LARGEST_TOTAL:
        return Grade.WARNING, "state", f"{room}, and journals grow to {LARGEST_TOTAL // _MIB} MiB: make room"
    return Grade.OK, "state", room
