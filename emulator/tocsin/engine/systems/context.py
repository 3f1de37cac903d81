"""The parts of a game in progress that rounds, searches and lingering effects all use."""

from typing import NamedTuple

from tocsin.engine.clock import Clock
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.roller import Roller
from tocsin.engine.roster import Roster
from tocsin.engine.state import State
from tocsin.venue import Venue


class GameContext(NamedTuple):
    venue: Venue
    state: State
    clock: Clock
    buffer: EventBuffer
    roster: Roster
    roller: Roller
