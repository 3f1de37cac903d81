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
        self._remaining: deque[TimedAction] = deque()
        self._checker = ExpectationChecker()
        self._timer = Timer(referee.loop, self._play_due)
        self._has_begun = False
        self._began_ms = self._ends_ms = 0
        self.is_playing = False
        self.on_begin: list[Callable[[int], object]] = []
        """These are called when it starts to play, with the time from which the steps count."""
        self.on_end: list[Callable[[], object]] = []
        """These are called when the scenario has played to its end, and not when it is stopped."""
        self.unmet = 0
        """How many expectations have failed."""
        referee.listen("feed", self._handle_result)

    def begin(self) -> None:
        """Only the first call counts."""
        if not self._has_begun:
            self._play(self._timeline)

    def replay(self) -> None:
        """Play it again as a new game. The dice are new, so its expectations are left out."""
        self.stand_in.withdraw()
        self.stand_in.send(Reset(command="reset"))
        self._play(timed for timed in self._timeline if not isinstance(timed.action, Expectation))

    def stop(self, command: str) -> None:
        if self.is_playing:
            self.is_playing = False
            self._timer.cancel()
            self.stand_in.withdraw()
            log.warning("`%s` has stopped the scenario. Its other steps are not played.", command)

    def _handle_result(self, result: StepResult) -> None:
        self._checker.count_alarms(result.updates)
        if not self.stand_in.is_sending:
            for update in result.updates:
                if isinstance(update, Accepted) and update.command in STOPPING_COMMANDS:
                    self.stop(update.command)

    def _play(self, actions: Iterable[TimedAction]) -> None:
        self._has_begun = self.is_playing = True
        self._remaining = deque(actions)
        self._began_ms = now_ms()
        self._ends_ms = self._began_ms + self.scenario.ends
        for job in self.on_begin:
            job(self._began_ms)
        self._play_due()

    def _play_due(self) -> None:
        now = now_ms()
        while self._remaining and self._began_ms + self._remaining[0].at <= now:
            timed = self._remaining.popleft()
            match timed.action:
                case Reading():
                    self.stand_in.drive(timed.action)
                case Expectation():
                    self.stand_in.queue(partial(self._check_expectation, timed, timed.action))
                case command:
                    self.stand_in.send(command)
        if now < self._ends_ms:
            self._timer.at(self._began_ms + self._remaining[0].at if self._remaining else self._ends_ms)
        else:
            self.stand_in.queue(self._end)

    def _end(self) -> None:
        self.is_playing = False
        for job in self.on_end:
            job()

    def _check_expectation(self, timed: TimedAction, expected: Expectation) -> None:
        self._referee.catch_up()
        if unmet := self._checker.check(self._referee.engine, timed, expected):
            self.unmet += 1
            log.error("%s", unmet.reason)
