"""The referee runs the engine in real time.

For each message it takes one step: the engine judges the message, the step is written to the journal, its
events are published, and then the listeners (outputs, links, the console) get the result. Listeners come
last, so that none of them can delay a verdict.
"""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from tocsin.engine.events import Event, Update, is_reset
from tocsin.engine.messages import Message, ServiceFault, Tick
from tocsin.service.journal.recorder import Recorder
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.outbox import PendingEvent
from tocsin.service.runtime.clock import now_ms, wall_time
from tocsin.service.runtime.commands import Commands
from tocsin.service.runtime.freezes import LATE_AFTER_MS, Freezes
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.venue import Venue
from tocsin.venue.commands import Reset

log = logging.getLogger(__name__)


class StepResult(msgspec.Struct, frozen=True):
    """What came of one message."""

    updates: list[Update]
    time: str
    """The wall time that its events carry: see `Event.to_dict`."""
    born_ms: int
    """When it happened, on the service's clock."""

    @property
    def late(self) -> bool:
        return now_ms() - self.born_ms > LATE_AFTER_MS

    @property
    def is_reset(self) -> bool:
        return any(map(is_reset, self.updates))


Listener = Callable[[StepResult], object]
"""It runs on the loop after the events are published, so it must never wait."""


class Referee:
    """Other threads may use only `submit`, `report_fault` and the command queues."""

    def __init__(
        self, loop: Loop, connection: Connection, venue: Venue, state: Path, seed: int | None, *, fresh: bool
    ) -> None:
        """Goes on with the last game in `state`, unless told to start a `fresh` one."""
        self.loop, self.venue = loop, venue
        self.freezes = Freezes(loop)
        connection.drain_after(self.freezes)
        self.command_queue = Commands(loop, self.freezes, self.handle).queue
        self._listeners: dict[str, Listener] = {}
        self._deadline: int | None = None
        self._timer = Timer(loop, lambda: loop.call(self.catch_up))  # after any reading that came first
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
        """Added to the service's clock, it gives the engine's."""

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
        """For the daemon's own rare messages. Whatever the outside can repeat needs a rate limiter."""
        self.loop.call(self.handle, now_ms(), message)

    def report_fault(self, source: str, reason: str | None) -> None:
        """Show a part of the daemon as faulty or, with no reason, as working. Repeating it does nothing."""
        self.loop.call(self._record_fault, source, reason)

    def catch_up(self) -> None:
        """Bring the engine's clock to the present, before reading suspicion or a countdown."""
        self.handle(now_ms(), None)

    def handle(self, stamp_ms: int, message: Message | None) -> list[Update]:
        self.freezes.check()
        at = stamp_ms + self._offset
        while self._deadline is not None and self._deadline <= at:
            self._step(self._deadline, None)  # a step of its own, so that its events have their true age
        return self._step(at, message)

    def close(self, *, crashed: bool) -> None:
        self._recorder.close(crashed=crashed)

    def _step(self, at: int, message: Message | None) -> list[Update]:
        """With no `message`, it only moves the engine's time on."""
        ends_a_game = isinstance(message, Reset) and self.engine.state.begun
        position = self.journal.end
        updates = self.engine.handle(at, message or Tick())
        result = StepResult(updates, wall_time(), self._birth_of(at, message))
        if updates or message:  # time alone is written only if something came of it
            events = [
                PendingEvent(
                    item.type, msgspec.json.encode(item.to_dict(result.time)), result.born_ms, position
                )
                for item in updates
                if isinstance(item, Event)
            ]
            self._recorder.write_step(message or Tick(), [event.payload for event in events])
            self.outbox.post(events)
            self._recorder.after_step(ended_a_game=ends_a_game)
        if (deadline := self.engine.deadline()) != self._deadline:
            self._deadline = deadline
            self._timer.at(None if deadline is None else deadline - self._offset)
        if updates:
            self._notify(result)
        return updates

    def _birth_of(self, at: int, message: Message | None) -> int:
        """A timer that fell due in a freeze is late, since a command to stop it may have waited too."""
        born_ms = at - self._offset
        if message is None and born_ms < self.freezes.thawed_ms:
            return min(born_ms, now_ms() - LATE_AFTER_MS - 1)
        return born_ms

    def _notify(self, result: StepResult) -> None:
        for name, listener in self._listeners.items():
            try:
                listener(result)
            except Exception as error:  # the game must go on without this listener
                if name not in self.engine.state.troubles:
                    log.exception("%s failed", name)
                self.report_fault(name, f"it failed with {type(error).__name__}")

    def _record_fault(self, source: str, reason: str | None) -> None:
        if self.engine.state.troubles.get(source) != reason:
            self.handle(now_ms(), ServiceFault(source, reason))
