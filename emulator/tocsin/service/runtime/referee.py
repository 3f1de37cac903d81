"""The referee: the engine in real time. Each message is judged, journalled, published and then told."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from tocsin.engine.events import Event, Update, is_reset
from tocsin.engine.messages import Message, ServiceFault, Tick
from tocsin.service.journal.recorder import Recorder
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.outbox import PendingEvent
from tocsin.service.runtime.clock import now_ms, wall_time
from tocsin.service.runtime.commands import CommandQueue, Commands
from tocsin.service.runtime.freezes import LATE_AFTER_MS, Freezes
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.venue import Venue
from tocsin.venue.commands import Reset

log = logging.getLogger(__name__)

_TICK = Tick()


class StepResult(NamedTuple):
    """The news from one message."""

    updates: list[Update]
    time: str
    """The wall time that its events carry: see `Event.to_dict`."""
    born_ms: int

    @property
    def late(self) -> bool:
        return now_ms() - self.born_ms > LATE_AFTER_MS

    @property
    def is_reset(self) -> bool:
        return any(map(is_reset, self.updates))


Listener = Callable[[StepResult], object]
"""Runs on the loop after the news is published, so it must never wait."""


class Referee:
    """Only lanes, `submit` and `trouble` are for other threads."""

    def __init__(
        self, loop: Loop, connection: Connection, venue: Venue, state: Path, seed: int | None, *, fresh: bool
    ) -> None:
        """Goes on with the last game in `state`, unless told to start a `fresh` one."""
        self.loop, self.venue = loop, venue
        self.freezes = Freezes(loop)
        connection.drain_after(self.freezes)
        self._commands = Commands(loop, self.freezes, self.handle)
        self._listeners: dict[str, Listener] = {}
        self._deadline: int | None = None
        self._timer = Timer(loop, lambda: self.submit(_TICK))  # behind any reading that came before it
        self.on_start: list[Callable[[], object]] = []
        """Run once the start has decided whether the game goes on."""
        self._recorder = recorder = Recorder(
            loop,
            connection,
            venue,
            state,
            seed,
            fresh=fresh,
            report_fault=partial(self.report_fault, "journal"),
            request_tick=lambda: self.submit(Tick()),
        )
        self.engine, self.journal, self.outbox = recorder.engine, recorder.journal, recorder.outbox
        self._offset = 0
        """From the monotonic clock to the engine's."""

    def begin(self) -> None:
        """The loop's first job. The engine's time stands still until now, so no timer fires before it."""
        started, now = self._recorder.begin(), now_ms()
        self._offset = self.engine.state.now_ms - now
        self.handle(now, started)
        for job in self.on_start:
            job()

    def listen(self, name: str, listener: Listener) -> None:
        self._listeners = {**self._listeners, name: listener}  # a listener may add another

    def submit(self, message: Message) -> None:
        """For the daemon's own rare messages. Whatever the outside world can repeat takes a lane."""
        self.loop.call(self.handle, now_ms(), message)

    def report_fault(self, source: str, reason: str | None) -> None:
        """Show a part of the daemon as faulty or, with no reason, as working. Repeating it does nothing."""
        self.loop.call(self._note, source, reason)

    def command_queue(self, ref: str | None = None) -> CommandQueue:
        return self._commands.lane(ref)

    def catch_up(self) -> None:
        """Bring the engine's clock to the present, to read what falls with time."""
        self.handle(now_ms(), _TICK)

    def handle(self, stamp_ms: int, message: Message) -> list[Update]:
        self.freezes.check()
        at = stamp_ms + self._offset
        while self._deadline is not None and self._deadline <= at:
            self._step(self._deadline, _TICK)  # on its own, so that its events have their true age
        return self._step(at, message)

    def close(self, *, crashed: bool) -> None:
        self._recorder.close(crashed=crashed)

    def _step(self, at: int, message: Message) -> list[Update]:
        ends_a_game = type(message) is Reset and self.engine.state.begun
        result = self._publish(at, message)
        self._follow_up(result, message, ends_a_game)
        return result.updates

    def _publish(self, at: int, message: Message) -> StepResult:
        engine, position = self.engine, self.journal.end
        updates = engine.handle(at, message)
        born_ms, time = at - self._offset, wall_time()
        if message is _TICK and born_ms < self.freezes.thawed_ms:
            # It fell due in a freeze, ahead of any command that might have stopped it: it must fire no prop.
            born_ms = min(born_ms, now_ms() - LATE_AFTER_MS - 1)
        letters = [
            PendingEvent(item.type, msgspec.json.encode(item.to_dict(time)), born_ms, position)
            for item in updates
            if isinstance(item, Event)
        ]
        if updates or message is not _TICK:  # the recorder sends a Tick of its own to have it written
            self._recorder.write_step(message, [letter.payload for letter in letters])
            self.outbox.post(letters)
        return StepResult(updates, time, born_ms)

    def _follow_up(self, result: StepResult, message: Message, ended_a_game: bool = False) -> None:
        if result.updates or message is not _TICK:
            self._recorder.after_step(ended_a_game=ended_a_game)
        if (deadline := self.engine.deadline()) != self._deadline:
            self._deadline = deadline
            self._timer.at(None if deadline is None else deadline - self._offset)
        self._tell(result)

    def _tell(self, result: StepResult) -> None:
        for name, listener in self._listeners.items() if result.updates else ():
            try:
                listener(result)
            except Exception as error:  # the game matters more than any one of its audience
                if name not in self.engine.state.troubles:
                    log.exception("%s failed", name)
                self.report_fault(name, f"it failed with {type(error).__name__}")

    def _note(self, source: str, reason: str | None) -> None:
        if self.engine.state.troubles.get(source) != reason:
            self.handle(now_ms(), ServiceFault(source, reason))
