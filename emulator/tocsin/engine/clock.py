"""The engine's timers. Each runs on the game's clock, which stops in a pause, or on the real one."""

import heapq
from enum import StrEnum
from typing import Any

from tocsin.engine.state import Covered, State


class TimerKind(StrEnum):
    """What ends when a timer is due."""

    ROUND = "round"
    PHASE = "phase"
    GRACE = "grace"
    GEAR = "gear"
    WATCHER_BYPASS = "watcher-bypass"
    INPUT_BYPASS = "input-bypass"
    SEARCH = "search"
    OBSERVATION = "observation"
    TRIP = "trip"
    MUTE = "mute"
    STUCK = "stuck"
    LEFT_OVER = "left-over"
    OUTPUT = "output"


# These run on the real clock, because they time things that go on in a pause.
_REAL = frozenset({TimerKind.TRIP, TimerKind.MUTE, TimerKind.STUCK, TimerKind.LEFT_OVER, TimerKind.OUTPUT})


class _Schedule:
    """Due times by key. Equal times are ordered by key, so a restored game fires them in the same order."""

    def __init__(self, due: dict[str, int]) -> None:
        self.due = due
        self._rebuild()

    def add(self, key: str, due: int) -> None:
        self.due[key] = due
        heapq.heappush(self._heap, (due, key))
        if len(self._heap) > 2 * len(self.due) + 64:  # cancelled entries must not pile up
            self._rebuild()

    def first(self) -> tuple[int, str] | None:
        while self._heap:
            due, key = entry = self._heap[0]
            if self.due.get(key) == due:
                return entry
            heapq.heappop(self._heap)
        return None

    def _rebuild(self) -> None:
        self._heap = sorted((due, key) for key, due in self.due.items())


class Clock:
    def __init__(self, state: State) -> None:
        self._state = state
        self._game = _Schedule(state.game_timers)
        self._real = _Schedule(state.real_timers)

    def start(self, timer: TimerKind, name: str, after_ms: int | None) -> None:
        """Start or restart a timer. With no duration, stop it."""
        key = f"{timer}/{name}"
        schedule, now = self._schedule_and_time(timer)
        if after_ms is None:
            schedule.due.pop(key, None)
        else:
            schedule.add(key, now + after_ms)

    def stop(self, timer: TimerKind, name: str) -> None:
        self.start(timer, name, None)

    def override(self, timer: TimerKind, name: str, was: Any, value: Any, for_ms: int | None) -> None:
        """Time a setting that a command has changed. If what it `was` lasts longer, `restore` returns it.

        So no timed command ends a longer or a lasting one. A command with no duration ends them all.
        """
        key, left, now = f"{timer}/{name}", self.left(timer, name), self._schedule_and_time(timer)[1]
        if for_ms is not None and value == was and (left is None or left >= for_ms):
            return
        covered = [*self._state.covered.pop(key, ()), Covered(was, None if left is None else now + left)]
        if for_ms is not None:
            ends = now + for_ms
            self._state.covered[key] = [each for each in covered if each.until is None or each.until > ends]
        self.start(timer, name, for_ms)

    def restore(self, timer: TimerKind, name: str) -> Any:
        """What a setting goes back to now that its timer has ended, or None for its default."""
        key = f"{timer}/{name}"
        *deeper, back = self._state.covered.pop(key, None) or [Covered(None, None)]
        if deeper:
            self._state.covered[key] = deeper
        if back.until is not None:
            self.start(timer, name, back.until - self._schedule_and_time(timer)[1])
        return back.value

    def left(self, timer: TimerKind, name: str) -> int | None:
        schedule, now = self._schedule_and_time(timer)
        due = schedule.due.get(f"{timer}/{name}")
        return None if due is None else due - now

    def deadline(self) -> int | None:
        first = self._first()
        return None if first is None else first[0]

    def advance(self, now_ms: int) -> tuple[TimerKind, str] | None:
        """Move on to the next timer that is due by `now_ms`, and return it. If none is, move to `now_ms`."""
        first, state = self._first(), self._state
        fires = first if first is not None and first[0] <= now_ms else None
        passed = (fires[0] if fires else now_ms) - state.now_ms
        if passed > 0:
            state.now_ms += passed
            state.game_ms += 0 if state.paused else passed
        if fires is None:
            return None
        kind, _, name = fires[1].partition("/")
        timer = TimerKind(kind)
        self.stop(timer, name)
        return timer, name

    def _first(self) -> tuple[int, str] | None:
        state, real = self._state, self._real.first()
        game = None if state.paused else self._game.first()
        if game is None:
            return real
        game = (game[0] - state.game_ms + state.now_ms, game[1])
        # On a tie the real clock goes first, so a trip that ends with its round opens no other.
        return game if real is None or game[0] < real[0] else real

    def _schedule_and_time(self, timer: TimerKind) -> tuple[_Schedule, int]:
        return (self._real, self._state.now_ms) if timer in _REAL else (self._game, self._state.game_ms)
