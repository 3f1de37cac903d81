"""The loop's side of every stream: it gathers news for a moment, then frames it once for all viewers."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tocsin.engine import events
from tocsin.engine.events import Event
from tocsin.engine.messages import Screen
from tocsin.engine.outputs import ECHO_MS
from tocsin.engine.storage.records import BadRecord, Step, read_record
from tocsin.service.console.view import Gauges, Json, View
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import StepResult

if TYPE_CHECKING:
    from tocsin.service.parts import Daemon

GATHER_MS = 4
"""Enough to leave the interpreter to a burst of verdicts."""
BETWEEN_TELLINGS_MS = 25
"""A flood reaches viewers in batches."""
BEAT_MS = 3000
"""The loop itself beats, so that a page can tell a quiet room from a lost or frozen daemon."""
GAUGES_MS = 100
REMEMBERED = 200
RECALLED_BYTES = 256 * 1024
_PUBLIC_NEWS = (events.StateChanged, events.SuspicionChanged, events.GameChanged, events.OutputChanged)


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
    return [item.to_dict(told.time) for told in results for item in told.updates if isinstance(item, Event)]


def events_before(journal: Path, end: int) -> list[Json]:
    """The latest in a journal's first `end` bytes. It reads the disk, so it is not for the loop."""
    found: list[Json] = []
    with contextlib.suppress(OSError), journal.open("rb") as file:
        start = file.seek(max(0, end - RECALLED_BYTES))
        for line in file.read(end - start).splitlines(keepends=True):
            with contextlib.suppress(BadRecord):  # the first is usually cut
                if isinstance(step := read_record(line), Step):
                    found += step.events
    return found[-REMEMBERED:]


def _plainly(spelt: Iterable[Json]) -> bytes:
    return b"".join(
        b"id: %b\ndata: %b\n\n" % (event["id"].encode(), msgspec.json.encode(event)) for event in spelt
    )


class Broadcast:
    def __init__(self, daemon: "Daemon") -> None:
        self._daemon, self._referee = daemon, daemon.referee
        self._viewers: list[Viewer] = []
        self._recent: deque[StepResult] = deque(maxlen=REMEMBERED)
        self._gathered: list[StepResult] = []
        self._told_at = 0
        self.earlier: list[Json] = []
        """This game's latest events from before the daemon started."""
        self._gauges, self._last_gauges = Gauges(daemon), Json()
        self._rolling: set[str] = set()
        """Characters shown with a roll of their own, which their next check may use up."""
        self._flush, self._beat, self._sample, self._refresh = (
            Timer(daemon.loop, job)
            for job in (self._tell, self._tell_time, self._tell_gauges, self._tell_all)
        )
        self._screens_left = Timer(daemon.loop, self._drop_screens)
        self.on_join: list[Callable[[], object]] = []
        """For whatever else has something to `show` a new console."""
        self._referee.listen("console", self._hear)

    def state(self) -> Json:
        self._referee.catch_up()
        return self._whole() | self._gauges.read()

    def join(self, viewer: Viewer, last_seen: str | None = None) -> None:
        self._tell()  # or this viewer would hear twice of what has been gathered
        match viewer.channel:
            case Channel.EVENTS:
                recent = self._history() if last_seen else []
                seen = next((count for count, event in enumerate(recent, 1) if event["id"] == last_seen), 0)
                viewer.send(b": listening\n\n" + _plainly(recent[seen:]))
            case Channel.CONSOLE:
                viewer.send(frame("state", self.state()) + frame("history", self._history()))
                for job in self.on_join:
                    self._daemon.loop.call(job)
                if self._gauges.any:
                    self._sample.within(GAUGES_MS)
            case Channel.SCREEN:
                if viewer.zone not in self._referee.engine.state.screens:
                    self._referee.handle(now_ms(), Screen(viewer.zone, connected=True))
                viewer.send(frame("screen", View(self._referee.engine).screen(viewer.zone)))
        self._viewers.append(viewer)
        self._beat.within(BEAT_MS)

    def leave(self, viewer: Viewer) -> None:
        self._viewers.remove(viewer)
        if viewer.channel is Channel.SCREEN:
            self._screens_left.after(ECHO_MS)  # microphones can still hear its siren

    def show(self, kind: str, data: Callable[[], object]) -> None:
        """To every console. `data` is called only if there is one."""
        self._send(Channel.CONSOLE, lambda: frame(kind, data()))

    def _hear(self, result: StepResult) -> None:
        if self._viewers:
            self._gathered.append(result)
            self._flush.within(max(GATHER_MS, self._told_at + BETWEEN_TELLINGS_MS - now_ms()))
        for item in result.updates:
            if isinstance(item, Event):
                self._recent.append(result)
                break

    def _history(self) -> list[Json]:
        return self.earlier * (len(self._recent) < REMEMBERED) + _events_in(self._recent)

    def _on(self, channel: Channel) -> list[Viewer]:
        return [viewer for viewer in self._viewers if viewer.channel is channel]

    def _screened_zones(self) -> set[str | None]:
        return {screen.zone for screen in self._on(Channel.SCREEN)}

    def _drop_screens(self) -> None:
        for zone in set(self._referee.engine.state.screens) - self._screened_zones():
            self._referee.handle(now_ms(), Screen(zone, connected=False))

    def _send(self, channel: Channel, framed: Callable[[], bytes]) -> None:
        if (viewers := self._on(channel)) and (data := framed()):
            for viewer in viewers:
                viewer.send(data)

    def _tell(self) -> None:
        self._referee.catch_up()
        gathered, self._gathered = self._gathered, []
        if not gathered:
            return
        self._told_at = now_ms()
        spelt, updates = _events_in(gathered), [item for told in gathered for item in told.updates]
        self._send(Channel.CONSOLE, lambda: frame("state", self._changed_by(updates) | {"events": spelt}))
        self._send(Channel.EVENTS, lambda: _plainly(spelt))
        if any(isinstance(item, _PUBLIC_NEWS) for item in updates):
            self._tell_screens()

    def _changed_by(self, updates: list[events.Update]) -> Json:
        """Readings and verdicts are the traffic, and each touches one thing. Rarer news may touch any."""
        zones, inputs = set[str](), set[str]()
        for item in updates:
            match item:
                case events.LevelChanged() | events.HealthChanged():
                    inputs.add(item.input)
                case events.Checked() if item.character in self._rolling:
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
        self._rolling = set(self._referee.engine.state.own_rolls)
        if view.stale_in_ms is not None:
            self._refresh.after(view.stale_in_ms + 1)
        return seen

    def _tell_all(self) -> None:
        self.show("state", self.state)

    def _tell_screens(self) -> None:
        self._referee.catch_up()
        view = View(self._referee.engine)
        frames = {zone: frame("screen", view.screen(zone)) for zone in self._screened_zones()}
        for screen in self._on(Channel.SCREEN):
            screen.send(frames[screen.zone])

    def _tell_time(self) -> None:
        if self._viewers:
            self._tell()
            self.show("state", View(self._referee.engine).part)
            self._tell_screens()
            self._send(Channel.EVENTS, lambda: b": listening\n\n")
            self._beat.after(BEAT_MS)

    def _tell_gauges(self) -> None:
        if self._on(Channel.CONSOLE):
            if (gauges := self._gauges.read()) != self._last_gauges:
                self._last_gauges = gauges
                self.show("gauges", lambda: gauges)
            self._sample.after(GAUGES_MS)
