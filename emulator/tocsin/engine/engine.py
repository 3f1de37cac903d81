"""The engine: the whole game, with no input, output, clock or thread of its own.

The daemon, the simulator and replay all call `handle(now_ms, message)`, and get back a list of updates.
A message is a reading, a command, or simply the passing of time. Each call has three stages:

1. Every timer that is due fires, each at its own deadline. So a caller that wakes late changes nothing.
2. The message changes the state. Every command is answered, and a rejected one changes nothing.
3. The watchers that it may concern review the situation, and may make a check. Then the outputs follow.

All that the engine knows is in `state`. So the same venue, seed and timed messages always give the same
updates, and a game that is restored from a snapshot plays on exactly as the original would.
"""

from typing import Any, Literal, Self, assert_never, assert_type

import msgspec

from tocsin.engine import handlers, readiness
from tocsin.engine.clock import TimerKind
from tocsin.engine.detection.odds import work_out_ahead
from tocsin.engine.events import Fault, Rejected, Update
from tocsin.engine.game import Game
from tocsin.engine.messages import (
    Blank,
    HealthReport,
    Interruption,
    Message,
    Reading,
    RefusedCommand,
    Screen,
    ServiceFault,
    Started,
    Tick,
)
from tocsin.engine.state import State
from tocsin.engine.storage.migrations import state_of
from tocsin.venue import Venue

_INTERRUPTIONS: dict[Interruption, str] = {
    "reboot": "the game is back after a reboot",
    "long_stop": "the game is back after a long stop",
    "lost_record": "the game's record is not whole, so it may not be as it was left",
}


class Engine(Game):
    """Change it only through `handle`. Do not keep its parts: a change of difficulty builds them again."""

    def __init__(self, venue: Venue, seed: int, *, state: State | None = None) -> None:
        super().__init__(venue, state or State(seed, run=f"seed{seed}", difficulty=venue.game.difficulty))
        self._begun = False

    @classmethod
    def restore(cls, venue: Venue, snapshot: dict[str, Any]) -> Self:
        """Go on from a snapshot. If the venue has been edited since, what still applies is kept."""
        state = state_of(snapshot)
        return cls(venue, state.seed, state=state)

    def snapshot(self) -> dict[str, Any]:
        snapshot: dict[str, Any] = msgspec.to_builtins(self.state)
        return snapshot

    def deadline(self) -> int | None:
        """When the next timer is due. The caller should send a `Tick` then, if it has nothing else."""
        return self.clock.deadline()

    def handle(self, now_ms: int, message: Message) -> list[Update]:
        if isinstance(message, Started):
            self.inputs.forget_devices()  # so that no timer judges a level from before the stop
        elif not self._begun:
            self._begin()
        while due := self.clock.advance(now_ms):
            self._expire(*due)
        match message:
            case Reading():
                readiness.count_lone_trips(self.state, self.inputs, message)
                self.inputs.read(message)
                self._review_input(message.input)
            case Tick():
                pass
            case HealthReport():
                self.inputs.report(message)
                self._review_input(message.input)
            case Blank():
                self.inputs.records[message.input].blanked = message.on
                self._review_input(message.input)
            case Screen():
                self.outputs.show_screen(message.zone, message.connected)
                self._review_everything()
            case ServiceFault():
                self._record_fault(message)
                self.outputs.follow()
            case RefusedCommand():
                self.buffer.add(Rejected(*self.buffer.stamp(), message.command, message.ref, message.reason))
            case Started():
                self._start(message)
            case _:
                handlers.answer(self, message)
                self.outputs.follow(everything=True)
        return self.buffer.take()

    def _begin(self) -> None:
        """Under a daemon this waits for `Started`, since that gives events their ids."""
        self._begun = True
        self.let_in()
        self.outputs.follow(everything=True)

    def _review_input(self, name: str) -> None:
        self.rounds.review(self.rounds.by_input[name])
        self.outputs.follow([name])

    def _review_everything(self) -> None:
        self.outputs.follow(everything=True)  # first, since an output may have ceased to disturb an input
        self.rounds.review(self.rounds.guarding(None))
        self.outputs.follow()

    def _expire(self, timer: TimerKind, name: str) -> None:
        rounds = self.rounds
        if not self._still_exists(timer, name):
            self._review_everything()
        elif timer is TimerKind.ROUND:
            rounds.end(name)
            rounds.review([rounds.watchers[name]])
            self.outputs.follow()
        elif timer is TimerKind.PHASE:
            self.zones.end_phase(name)
            self.outputs.follow()  # an alarm ends for them too, even if the next begins at once
            rounds.review(rounds.by_zone[name])
            self.outputs.follow()
        elif timer is TimerKind.TRIP:
            self.inputs.end_trip(name)
            self._review_input(name)
        else:
            match timer:
                case TimerKind.GRACE:
                    self.zones.end_grace(name)
                case TimerKind.WATCHER_BYPASS:
                    rounds.end_bypass(name)
                case TimerKind.INPUT_BYPASS:
                    self.inputs.end_bypass(name)
                case TimerKind.STUCK:
                    self.inputs.mark_stuck(name)
                case TimerKind.LEFT_OVER:
                    self.inputs.end_wait_for_report(name)
                case TimerKind.MUTE:
                    self.inputs.mute(None)
                case TimerKind.GEAR:
                    self.roster.end_loan(*name.split("/"))
                case TimerKind.SEARCH:
                    self.searches.finish(name)
                case TimerKind.OBSERVATION:
                    self.effects.expire(timer, name)
                case _:
                    assert_type(timer, Literal[TimerKind.OUTPUT])  # which only asks for a review
            self._review_everything()

    def _still_exists(self, timer: TimerKind, name: str) -> bool:
        """A timer's subject may have left a venue that was edited during the game."""
        match timer:
            case TimerKind.ROUND | TimerKind.WATCHER_BYPASS:
                return name in self.rounds.watchers
            case TimerKind.PHASE | TimerKind.GRACE:
                return name in self.rounds.by_zone
            case TimerKind.TRIP | TimerKind.INPUT_BYPASS | TimerKind.STUCK | TimerKind.LEFT_OVER:
                return name in self.rounds.by_input
            case TimerKind.GEAR | TimerKind.SEARCH:
                return name.partition("/")[0] in self.roster.records
            case TimerKind.MUTE | TimerKind.OBSERVATION | TimerKind.OUTPUT:
                return True
            case _:
                assert_never(timer)

    def _start(self, started: Started) -> None:
        state = self.state
        state.run, state.events = started.run, 0
        state.troubles.clear()
        work_out_ahead(self.rules)
        interruption = started.pause or ("reboot" if started.rebooted and state.played else None)
        state.paused |= interruption is not None
        self.outputs.start(all_off=interruption is not None)
        self._begin()
        if interruption:
            self.announce("paused", f"{_INTERRUPTIONS[interruption]}, and paused: resume or reset it")
        elif state.played:
            self.announce("recovered", "the game goes on where it was; reset starts a new one")
        self._review_everything()

    def _record_fault(self, fault: ServiceFault) -> None:
        faults, active = self.state.troubles, fault.reason is not None
        if active != (fault.source in faults):
            reason = f"{fault.source}: {fault.reason or 'it works again'}"
            self.buffer.add(Fault(*self.buffer.stamp(), fault.source, None, active, reason))
        if fault.reason is None:
            faults.pop(fault.source, None)
        else:
            faults[fault.source] = fault.reason
