"""Converts the snapshots of every journal format to the present `State`."""

from typing import Any

import msgspec
from msgspec import Struct

from tocsin.engine.clock import TimerKind
from tocsin.engine.state import Covered, State

_MOVED_IN_FORMAT_THREE = {
    "blunders": ("palladium", "blunders"),
    "stenches": ("go-action", "stenches"),
    "observations": ("urutsk", "observations"),
    "edges": ("urutsk", "bonuses"),
}
"""The keys that earlier formats had at the top of the state, each with its place in `State.systems`."""
STORED_KEYS = {*State.__struct_encode_fields__, *_MOVED_IN_FORMAT_THREE}
"""Every key that a snapshot of any format may have."""


class _Loan(Struct):
    held: bool
    until: int


class _Character(Struct):
    gear_later: dict[str, list[_Loan]] = {}


class _FormatOne(Struct):
    """In format 1, only gear could come back after a timed command, and each character held that."""

    characters: dict[str, _Character] = {}


def state_of(snapshot: dict[str, Any]) -> State:
    """Raises ValueError if it is not a snapshot of any format."""
    state = msgspec.convert(snapshot, State)
    for key in (*state.game_timers, *state.real_timers):
        TimerKind(key.partition("/")[0])  # An unknown kind must fail now, not when its timer is due.
    for name, character in msgspec.convert(snapshot, _FormatOne).characters.items():
        for gear, loans in character.gear_later.items():
            state.covered[f"{TimerKind.GEAR}/{name}/{gear}"] = [
                Covered(loan.held, loan.until) for loan in loans
            ]
    for old_key, (system, key) in _MOVED_IN_FORMAT_THREE.items():
        if old_key in snapshot:
            record = msgspec.convert(state.systems.get(system, {}), dict[str, Any])
            state.systems[system] = record | {key: snapshot[old_key]}
    return state
