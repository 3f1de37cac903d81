"""The engine: one entrance for every message, in real time, virtual time and replay alike.

- The same venue, seed and timed messages give the same news.
- Due timers fire first, each at its own deadline, so a late wake-up changes nothing.
- Every command is answered, and a rejected one changes nothing.
- All that it knows is in `state`, so a restored snapshot plays on exactly as the original would.
"""

from typing import Any, Self

import msgspec

from tocsin.engine import orders
from tocsin.engine.clock import Timer
from tocsin.engine.events import Fault, News, Rejected
from tocsin.engine.messages import Blank, Condition, Message, Reading, Started, Tick, Trouble, Unreadable
from tocsin.engine.odds import work_out_ahead
from tocsin.engine.parts import Parts
from tocsin.engine.state import State
from tocsin.venue import Venue


class Engine(Parts):
    """Read its parts freely, but afresh each time; change it only through `handle`."""

    def __init__(self, venue: Venue, seed: int, *, state: State | None = None) -> None:
        super().__init__(venue, state or State(seed, run=f"seed{seed}", difficulty=venue.game.difficulty))
        self._begun = False

    @classmethod
    def restore(cls, venue: Venue, snapshot: dict[str, Any]) -> Self:
        """Go on from a snapshot. If the venue has been edited since, what still applies is kept."""
        state = msgspec.convert(snapshot, State)
        return cls(venue, state.seed, state=state)

    def snapshot(self) -> dict[str, Any]:
        snapshot: dict[str, Any] = msgspec.to_builtins(self.state)
        return snapshot

    def deadline(self) -> int | None:
        """When the engine next needs a message, if only a `Tick`."""
        return self.clock.deadline()

    def rehearse(self) -> None:
        """Use a spare moment to make the next verdicts quicker. It changes none of them."""
        self.rounds.rehearse()

    def handle(self, now_ms: int, message: Message) -> list[News]:
        if not (self._begun or isinstance(message, Started)):
            self._begin()
        while due := self.clock.advance(now_ms):
            self._expire(*due)
        match message:
            case Reading():
                self.inputs.read(message)
                self.rounds.review(self.rounds.by_input[message.input])
            case Tick():
                pass
            case Condition():
                self.inputs.report(message)
                self.rounds.review(self.rounds.by_input[message.input])
            case Blank():
                self.inputs.records[message.input].blanked = message.on
                self.rounds.review(self.rounds.by_input[message.input])
            case Trouble():
                self._note(message)
            case Unreadable():
                self.herald.tell(Rejected(*self.herald.stamp(), message.command, message.ref, message.reason))
            case Started():
                self._start(message)
            case _:
                orders.answer(self, message)
        return self.herald.take()

    def _begin(self) -> None:
        """Under a daemon this waits for `Started`, which names events."""
        self._begun = True
        self.let_in()

    def _expire(self, timer: Timer, name: str) -> None:
        """A timer whose subject has left an edited venue matches no case."""
        rounds = self.rounds
        match timer:
            case Timer.ROUND if name in rounds.watchers:
                rounds.end(name)
                rounds.review([rounds.watchers[name]])
                return
            case Timer.PHASE if name in rounds.by_zone:
                self.zones.end_phase(name)
                rounds.review(rounds.by_zone[name])
                return
            case Timer.TRIP if name in rounds.by_input:
                self.inputs.trip(name, 0)
                rounds.review(rounds.by_input[name])
                return
            case Timer.GRACE if name in rounds.by_zone:
                self.zones.end_grace(name)
            case Timer.WATCHER_BYPASS if name in rounds.watchers:
                rounds.bypass(name, False)
            case Timer.INPUT_BYPASS if name in rounds.by_input:
                self.inputs.bypass(name, False)
            case Timer.STUCK if name in rounds.by_input:
                self.inputs.stick(name)
            case Timer.MUTE:
                self.inputs.mute(None)
            case Timer.GEAR if name.partition("/")[0] in self.roster.records:
                self.roster.end_loan(*name.split("/"))
            case Timer.SEARCH if name in self.roster.records:
                self.searches.finish(name)
            case Timer.OBSERVATION:
                self.effects.observations.go_on(name)
        self.rounds.review(self.rounds.guarding(None))

    def _start(self, started: Started) -> None:
        state = self.state
        state.run, state.events = started.run, 0
        state.troubles.clear()
        self.inputs.forget_devices()
        work_out_ahead(self.rules)
        self._begin()
        if state.played and started.rebooted:
            state.paused = True
            self.announce("paused", "the game is back after a reboot, and paused: resume or reset it")
        elif state.played:
            self.announce("recovered", "the game goes on where it was; reset starts a new one")
        self.rounds.review(self.rounds.guarding(None))

    def _note(self, trouble: Trouble) -> None:
        troubles, source, reason = self.state.troubles, trouble.source, trouble.reason
        if (reason is not None) != (source in troubles):
            said = f"{source}: {reason or 'it works again'}"
            self.herald.tell(Fault(*self.herald.stamp(), source, None, reason is not None, said))
        if reason is None:
            troubles.pop(source, None)
        else:
            troubles[source] = reason
