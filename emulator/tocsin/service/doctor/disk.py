"""The state folder, where journals go."""

import getpass
import os
import shutil
import tempfile

from tocsin.service.doctor.diagnosis import Diagnosis, Machine, fault, ok, warning
from tocsin.service.journal.files import LARGEST_FILE, LARGEST_TOTAL, journals_in

_MIB = 2**20


def examine(machine: Machine) -> list[Diagnosis]:
    if machine.node:  # A node writes nothing.
        return []
    state = machine.state
    nearest = next(
        folder for folder in (state / "games", state, *state.parents) if os.access(folder, os.F_OK)
    )
    try:
        tempfile.TemporaryFile(dir=nearest).close()
        free = shutil.disk_usage(nearest).free
    except PermissionError:
        user = getpass.getuser()
        return [fault("state", f"{user} may not write in {nearest}: change its owner, or give --state")]
    except OSError as error:
        advice = "give --state another folder; a card that turns read-only is worn out"
        return [fault("state", f"cannot write in {nearest} ({error.strerror}): {advice}")]
    space = f"{state} has {free // _MIB:,} MiB free"
    if free < LARGEST_FILE:
        return [fault("state", f"{space}: make room, or games will go unrecorded")]
    if free + sum(path.stat().st_size for path in journals_in(state).values()) < LARGEST_TOTAL:
        return [warning("state", f"{space}, and journals grow to {LARGEST_TOTAL // _MIB} MiB: make room")]
    return [ok("state", space)]
