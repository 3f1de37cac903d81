"""Bringing the snapshots of earlier journal formats up to today's `State`."""

from typing import Any

import msgspec
from msgspec import Struct

from tocsin.engine.clock import TimerKind
from tocsin.engine.state import Covered, State


class _Loan(Struct):
    held: bool
    until: int


class _Character(Struct):
    gear_later: dict[str, list[_Loan]] = {}


class _FormatOne(Struct):
    """What format 1 held in another place: gear alone could come back after a timed command."""

    characters: dict[str, _Character] = {}


def state_of(snapshot: dict[str, Any]) -> State:
    """Raises ValueError if it is no snapshot of any format."""
    state = msgspec.convert(snapshot, State)
    for key in (*state.game_timers, *state.real_timers):
        TimerKind(key.partition("/")[0])  # raises ValueError now, and not when the timer is due
    for name, character in msgspec.convert(snapshot, _FormatOne).characters.items():
        for gear, loans in character.gear_later.items():
            state.covered[f"{TimerKind.GEAR}/{name}/{gear}"] = [
                Covered(loan.held, loan.until) for loan in loans
            ]
    return state
