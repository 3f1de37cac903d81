"""A scenario played into the running daemon in real time."""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from tocsin.engine.events import Accepted
from tocsin.engine.messages import Reading
from tocsin.service.devices.local import Devices
from tocsin.service.devices.stand_in import StandIn
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee, StepResult
from tocsin.simulation.play import ExpectationChecker
from tocsin.simulation.scenario import Expectation, Scenario
from tocsin.simulation.timeline import TimedAction, timeline
from tocsin.venue.commands import Reset

log = logging.getLogger(__name__)

STOPPING_COMMANDS = ("reset", "pause", "release")
"""These stop a scenario, unless they are its own steps."""


class Feed:
    def __init__(self, referee: Referee, devices: Devices, scenario: Scenario) -> None:
        self._referee, self.scenario = referee, scenario
        self.stand_in = StandIn(referee, devices)
        self._timeline = timeline(referee.venue, scenario)
        self._cues: deque[TimedAction] = deque()
        self._examiner = ExpectationChecker()
        self._next = Timer(referee.loop, self._play_due)
        self._has_begun = False
        self._began_ms = self._ends_ms = 0
        self.is_playing = False
        self.on_begin: list[Callable[[int], object]] = []
        """Each is given the time from which the steps count."""
        self.on_end: list[Callable[[], object]] = []
        """Run when the scenario has played to its end, and not when it is stopped."""
        self.unmet = 0
        """How many expectations have failed."""
        referee.listen("feed", self._hear)

    def begin(self) -> None:
        """Only the first call counts."""
        if not self._has_begun:
            self._play(self._timeline)

    def replay(self) -> None:
        """As a new game, so on new dice: what the scenario expects no longer counts."""
        self.stand_in.withdraw()
        self.stand_in.send(Reset(command="reset"))
        self._play(cue for cue in self._timeline if not isinstance(cue.action, Expectation))

    def stop(self, command: str) -> None:
        if self.is_playing:
            self.is_playing = False
            self._next.cancel()
            self.stand_in.withdraw()
            log.warning("`%s` has stopped the scenario. Its other steps are not played.", command)

    def _hear(self, result: StepResult) -> None:
        self._examiner.hear(result.updates)
        for item in () if self.stand_in.is_sending else result.updates:
            if isinstance(item, Accepted) and item.command in STOPPING_COMMANDS:
                self.stop(item.command)

    def _play(self, cues: Iterable[TimedAction]) -> None:
        self._has_begun = self.is_playing = True
        self._cues, self._began_ms = deque(cues), now_ms()
        self._ends_ms = self._began_ms + self.scenario.ends
        for job in self.on_begin:
            job(self._began_ms)
        self._play_due()

    def _play_due(self) -> None:
        now = now_ms()
        while self._cues and self._began_ms + self._cues[0].at <= now:
            cue = self._cues.popleft()
            match cue.action:
                case Reading():
                    self.stand_in.drive(cue.action)
                case Expectation():
                    self.stand_in.queue(partial(self._examine, cue, cue.action))
                case command:
                    self.stand_in.send(command)
        if now < self._ends_ms:
            self._next.at(self._began_ms + self._cues[0].at if self._cues else self._ends_ms)
        else:
            self.stand_in.queue(self._end)

    def _end(self) -> None:
        self.is_playing = False
        for job in self.on_end:
            job()

    def _examine(self, cue: TimedAction, expected: Expectation) -> None:
        self._referee.catch_up()
        if unmet := self._examiner.examine(self._referee.engine, cue, expected):
            self.unmet += 1
            log.error("%s", unmet.reason)
