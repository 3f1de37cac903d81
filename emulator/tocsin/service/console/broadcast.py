"""The loop's side of the event streams.

The updates of each step are collected, encoded once, and then given to every viewer. A console gets the
whole state when it joins, and after that only the parts that changed. Meters and outputs change with no
update, so they are sampled while a console is open. With no viewer, no timer runs.
"""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import msgspec

from tocsin.engine import events
from tocsin.engine.events import Event
from tocsin.engine.messages import Screen
from tocsin.engine.outputs import ECHO_MS
from tocsin.engine.storage.records import BadRecord, Step, read_record
from tocsin.service.console.view import Gauges, Json, View
from tocsin.service.parts import Daemon
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import StepResult

BATCH_MS = 25
"""Updates that come faster than this reach viewers in batches."""
HEARTBEAT_MS = 3000
"""The heartbeat comes from the loop, so that a page can tell a quiet room from a lost or frozen daemon."""
GAUGES_MS = 100
HISTORY_LENGTH = 200
HISTORY_BYTES = 256 * 1024
_SCREEN_UPDATES = (events.StateChanged, events.SuspicionChanged, events.GameChanged, events.OutputChanged)


class Channel(Enum):
    EVENTS = auto()
    CONSOLE = auto()
    SCREEN = auto()


@dataclass(frozen=True, eq=False)
class Viewer:
    channel: Channel
    send: Callable[[bytes], object]
    """Called on the loop, and never waits."""
    zone: str | None = None
    """The one zone that a screen shows."""


def frame(kind: str, data: object) -> bytes:
    """One server-sent event."""
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), msgspec.json.encode(data))


def _events_in(results: Iterable[StepResult]) -> list[Json]:
    return [
        item.to_dict(result.time) for result in results for item in result.updates if isinstance(item, Event)
    ]


def events_before(journal: Path, end: int) -> list[Json]:
    """The latest events in a journal's first `end` bytes. It reads the disk, so keep it off the loop."""
    found: list[Json] = []
    with contextlib.suppress(OSError), journal.open("rb") as file:
        start = file.seek(max(0, end - HISTORY_BYTES))
        for line in file.read(end - start).splitlines(keepends=True):
            with contextlib.suppress(BadRecord):  # the first line is usually incomplete
                if isinstance(step := read_record(line), Step):
                    found += step.events
    return found[-HISTORY_LENGTH:]


def _api_frames(new_events: Iterable[Json]) -> bytes:
    return b"".join(
        b"id: %b\ndata: %b\n\n" % (event["id"].encode(), msgspec.json.encode(event)) for event in new_events
    )


class Broadcast:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._referee = daemon, daemon.referee
        self._viewers: list[Viewer] = []
        self._recent: deque[StepResult] = deque(maxlen=HISTORY_LENGTH)
        self._pending: list[StepResult] = []
        self._flushed_ms = 0
        self.earlier: list[Json] = []
        """This game's latest events from before the daemon started."""
        self._gauges = Gauges(daemon)
        self._last_gauges = Json()
        self._with_own_roll: set[str] = set()
        """Characters shown with a roll of their own, which their next check may use up."""
        self._flush_timer = Timer(daemon.loop, self._flush)
        self._heartbeat_timer = Timer(daemon.loop, self._send_heartbeat)
        self._gauges_timer = Timer(daemon.loop, self._send_gauges)
        self._refresh_timer = Timer(daemon.loop, lambda: self.show("state", self.state))
        self._screens_timer = Timer(daemon.loop, self._drop_screens)
        self.on_join: list[Callable[[], object]] = []
        """Called when a console joins, so that other parts can `show` it their state."""
        self._referee.listen("console", self._handle_step)
        daemon.meters.on_change.append(self._send_screens)

    def state(self) -> Json:
        self._referee.catch_up()
        return self._whole() | self._gauges.read()

    def join(self, viewer: Viewer, last_seen: str | None = None) -> None:
        self._flush()  # otherwise this viewer would get the waiting updates twice
        match viewer.channel:
            case Channel.EVENTS:
                recent = self._history() if last_seen else []
                seen = next((count for count, event in enumerate(recent, 1) if event["id"] == last_seen), 0)
                viewer.send(b": listening\n\n" + _api_frames(recent[seen:]))
            case Channel.CONSOLE:
                viewer.send(frame("state", self.state()) + frame("history", self._history()))
                for job in self.on_join:
                    self._daemon.loop.call(job)
                if self._gauges.any:
                    self._gauges_timer.within(GAUGES_MS)
            case Channel.SCREEN:
                if viewer.zone not in self._referee.engine.state.screens:
                    self._referee.handle(now_ms(), Screen(viewer.zone, connected=True))
                viewer.send(self._screen_frame(viewer.zone))
        self._viewers.append(viewer)
        self._heartbeat_timer.within(HEARTBEAT_MS)

    def leave(self, viewer: Viewer) -> None:
        self._viewers.remove(viewer)
        if viewer.channel is Channel.SCREEN:
            self._screens_timer.after(ECHO_MS)  # microphones can still hear its siren

    def show(self, kind: str, data: Callable[[], object]) -> None:
        """Send a message to every console. `data` is called only if there is one."""
        self._send(Channel.CONSOLE, lambda: frame(kind, data()))

    def _handle_step(self, result: StepResult) -> None:
        if self._viewers:
            self._pending.append(result)
            self._flush_timer.within(max(0, self._flushed_ms + BATCH_MS - now_ms()))
        if any(isinstance(item, Event) for item in result.updates):
            self._recent.append(result)

    def _history(self) -> list[Json]:
        earlier = self.earlier if len(self._recent) < HISTORY_LENGTH else []
        return earlier + _events_in(self._recent)

    def _viewers_of(self, channel: Channel) -> list[Viewer]:
        return [viewer for viewer in self._viewers if viewer.channel is channel]

    def _screened_zones(self) -> set[str | None]:
        return {screen.zone for screen in self._viewers_of(Channel.SCREEN)}

    def _drop_screens(self) -> None:
        for zone in set(self._referee.engine.state.screens) - self._screened_zones():
            self._referee.handle(now_ms(), Screen(zone, connected=False))

    def _send(self, channel: Channel, framed: Callable[[], bytes]) -> None:
        if (viewers := self._viewers_of(channel)) and (data := framed()):
            for viewer in viewers:
                viewer.send(data)

    def _flush(self) -> None:
        self._referee.catch_up()
        pending, self._pending = self._pending, []
        if not pending:
            return
        self._flushed_ms = now_ms()
        new_events = _events_in(pending)
        updates = [item for result in pending for item in result.updates]
        self._send(
            Channel.CONSOLE, lambda: frame("state", self._changed_by(updates) | {"events": new_events})
        )
        self._send(Channel.EVENTS, lambda: _api_frames(new_events))
        if any(isinstance(item, _SCREEN_UPDATES) for item in updates):
            self._send_screens()

    def _changed_by(self, updates: list[events.Update]) -> Json:
        """A reading or a verdict changes one input or zone. A rarer update may change anything."""
        zones, inputs = set[str](), set[str]()
        for item in updates:
            match item:
                case events.LevelChanged() | events.HealthChanged():
                    inputs.add(item.input)
                case events.Checked() if item.character in self._with_own_roll:
                    return self._whole()
                case events.Checked() | events.StateChanged() | events.SuspicionChanged() | events.Alarm():
                    zones.add(item.zone)
                case events.OutputChanged():
                    pass  # the gauges show it
                case _:
                    return self._whole()
        return View(self._referee.engine).part(zones, inputs)

    def _whole(self) -> Json:
        view = View(self._referee.engine)
        seen = view.whole()
        self._with_own_roll = set(self._referee.engine.state.own_rolls)
        if view.stale_in_ms is not None:
            self._refresh_timer.after(view.stale_in_ms + 1)
        return seen

    def _screen_frame(self, zone: str | None) -> bytes:
        return frame("screen", View(self._referee.engine).screen(zone, self._daemon.meters.values))

    def _send_screens(self) -> None:
        self._referee.catch_up()
        frames = {zone: self._screen_frame(zone) for zone in self._screened_zones()}
        for screen in self._viewers_of(Channel.SCREEN):
            screen.send(frames[screen.zone])

    def _send_heartbeat(self) -> None:
        if self._viewers:
            self._flush()
            self.show("state", View(self._referee.engine).part)
            self._send_screens()
            self._send(Channel.EVENTS, lambda: b": listening\n\n")
            self._heartbeat_timer.after(HEARTBEAT_MS)

    def _send_gauges(self) -> None:
        if self._viewers_of(Channel.CONSOLE):
            if (gauges := self._gauges.read()) != self._last_gauges:
                self._last_gauges = gauges
                self.show("gauges", lambda: gauges)
            self._gauges_timer.after(GAUGES_MS)
