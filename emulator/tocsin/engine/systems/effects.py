"""Effects that linger after a check or a command, such as a stench in a zone.

A game that has such effects defines one `Effect` in its adapter. Its record is kept in `State.systems`
under the game's name, so it is saved, restored and reset together with the rest of the state.
"""

from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, TypeVar, cast

import msgspec

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.roller import Roller
from tocsin.engine.roster import Roster
from tocsin.engine.state import State
from tocsin.venue import Venue

_Record = TypeVar("_Record", bound=msgspec.Struct)
_Effect = TypeVar("_Effect", bound="Effect[Any]")


class GameContext(NamedTuple):
    """The parts of a game in progress that rounds, searches and lingering effects all use."""

    venue: Venue
    state: State
    clock: Clock
    buffer: EventBuffer
    roster: Roster
    roller: Roller


class Effect(Generic[_Record]):
    """The lingering effects of one game."""

    record_type: type[_Record]
    """Journals store the record, so every field needs a default."""

    def __init__(self, system: str, game: GameContext) -> None:
        self._system, self._game = system, game
        stored = game.state.systems.get(system, {})
        self.record = game.state.systems[system] = msgspec.convert(stored, self.record_type)

    def reset(self) -> None:
        self.record = self._game.state.systems[self._system] = self.record_type()

    def stand_down(self, zone: str | None) -> None:
        """Called when a zone is disarmed or its alarm is taken back. None means every zone."""

    def expire(self, timer: TimerKind, name: str) -> None:
        """Called when the timer of any game's effect is due."""


class Effects:
    """The lingering effects of all games."""

    def __init__(self, effects: Iterable[Effect[Any]]) -> None:
        self._by_type = {type(effect): effect for effect in effects}

    def of(self, kind: type[_Effect]) -> _Effect:
        return cast(_Effect, self._by_type[kind])

    def reset(self) -> None:
        for effect in self._by_type.values():
            effect.reset()

    def stand_down(self, zone: str | None) -> None:
        for effect in self._by_type.values():
            effect.stand_down(zone)

    def expire(self, timer: TimerKind, name: str) -> None:
        for effect in self._by_type.values():
            effect.expire(timer, name)
