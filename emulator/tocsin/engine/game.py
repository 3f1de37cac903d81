"""The parts of a game, joined around one state."""

from hashlib import blake2b

from tocsin.engine.clock import Clock
from tocsin.engine.detection.rounds import Rounds
from tocsin.engine.detection.watchers import venue_at
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.events import GameChange, GameChanged
from tocsin.engine.inputs import Inputs
from tocsin.engine.outputs import Outputs
from tocsin.engine.roller import Roller
from tocsin.engine.roster import Roster
from tocsin.engine.search.searches import Searches
from tocsin.engine.state import State
from tocsin.engine.systems.adapters import effects_of
from tocsin.engine.systems.effects import GameContext
from tocsin.engine.zones import Zones
from tocsin.venue import Venue


class Game:
    def __init__(self, venue: Venue, state: State) -> None:
        self.venue, self.state, self.buffer = venue, state, EventBuffer(state)
        self.play_at(state.difficulty if state.difficulty in venue.presets else venue.game.difficulty)

    def play_at(self, preset: str) -> None:
        """Builds every part for a difficulty preset. The game continues, since its facts are in the state."""
        venue, state = venue_at(self.venue, preset), self.state
        state.difficulty = preset
        self.rules = venue
        """The venue as it plays at the present difficulty."""
        self.clock = Clock(state)
        shared = venue, state, self.clock, self.buffer
        self.zones, self.inputs, self.roster = Zones(*shared), Inputs(*shared), Roster(*shared)
        self.outputs = Outputs(
            self.venue.output_rules, state, self.clock, self.buffer, self.zones, self.inputs
        )
        self.roller = Roller(venue, state)
        context = GameContext(*shared, self.roster, self.roller)
        self.effects = effects_of(context)
        self.rounds = Rounds(context, self.effects, self.zones, self.inputs)
        self.searches = Searches(context, self.effects)

    def let_in(self) -> None:
        """Lets characters notice the objects in the zone where they start."""
        for name in self.roster.records:
            self.searches.arrive(name)

    def new_game(self) -> None:
        state = self.state
        if state.begun:  # A reset between the walk test and the game must not hide what the test missed.
            self.inputs.forget_walk_test()
        # The next seed is a hash of this one, so a seeded run repeats across resets but each game differs.
        state.seed = int.from_bytes(blake2b(str(state.seed).encode(), digest_size=8).digest())
        state.game_ms = 0
        state.armed_ms = None
        state.played = state.paused = state.released = state.walk_test = False
        state.game_timers.clear()
        state.covered.clear()
        self.announce("reset", "a new game")
        for part in (
            self.zones,
            self.inputs,
            self.outputs,
            self.roster,
            self.rounds,
            self.roller,
            self.effects,
            self.searches,
        ):
            part.reset()
        self.let_in()

    def announce(self, change: GameChange, reason: str) -> None:
        self.buffer.add(GameChanged(*self.buffer.stamp(), change, reason))
