"""The loop that owns the game, its queue, and the rate-limited lanes that feed it."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic_ns
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Sequel = Callable[[], object]

LANE_BURST = 50
LANE_WINDOW_MS = 100
# Windows delivers Ctrl-C only between waits.
_LONGEST_WAIT_MS = 250 if sys.platform == "win32" else 3_600_000


def now_ms() -> int:
    """Monotonic, since a Pi's wall clock jumps when it finds the network."""
    return monotonic_ns() // 1_000_000


class Loop:
    """Runs one job at a time, in the order given.

    `call`, `cut_in` and `stop` are safe from any thread; all else is for a job to use.
    """

    def __init__(self) -> None:
        self._jobs: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._bell: SimpleQueue[None] = SimpleQueue()
        """Rung once for each job. Unlike a lock or an event, it is safe in a signal handler."""
        self._turn = threading.Lock()
        self._sequel: Sequel | None = None
        self._due: dict[Timer, int] = {}
        self._soonest = 0
        self._stopping = False

    def call(self, job: Callable[..., object], *arguments: Any) -> None:
        self._jobs.append((job, arguments))
        self._bell.put(None)

    def cut_in(self, job: Callable[..., Sequel | None], *arguments: Any) -> bool:
        """If the loop has nothing to do, run a job now in the caller's thread, and say if it took.

        Waking the loop's own thread would be a fifth of the time to a verdict. The caller may hold
        a driver's lock, so the job must touch no device and set no wakeup. It returns None to
        decline, or else a sequel that does those things, which the loop runs before anything else.
        """
        if not self._turn.acquire(blocking=False):
            return False
        try:
            if self._jobs or self._stopping:
                return False
            try:
                self._sequel = job(*arguments)
            except Exception as error:
                self._sequel = partial(_raise, error)  # as if the loop had run it
            if self._sequel:
                self.call(int)
            return self._sequel is not None
        finally:
            self._turn.release()

    def stop(self) -> None:
        self._stopping = True
        self.call(int)

    def run(self) -> None:
        try:
            while not self._stopping:
                self._take_a_turn()
        finally:
            with self._turn:  # nothing may cut in while the daemon is taken apart
                self._stopping = True

    def _take_a_turn(self) -> None:
        if (wait_ms := self._soonest - now_ms()) <= 0:
            self._in_turn(self._wake)
            wait_ms = max(0, self._soonest - now_ms())
        try:
            self._bell.get(timeout=wait_ms / 1000)
        except Empty:
            return
        self._in_turn(self._next_job)

    def _in_turn(self, work: Callable[[], None]) -> None:
        with self._turn:
            sequel, self._sequel = self._sequel, None
            if sequel:
                sequel()
            work()

    def _next_job(self) -> None:
        job, arguments = self._jobs.popleft()
        job(*arguments)

    def schedule(self, wakeup: "Timer", due: int | None) -> None:
        if due is None:
            self._due.pop(wakeup, None)
        else:
            self._due[wakeup] = due
            self._soonest = min(self._soonest, due)

    def is_scheduled(self, wakeup: "Timer") -> bool:
        return wakeup in self._due

    def _wake(self) -> None:
        now = now_ms()
        for wakeup in [wakeup for wakeup, due in self._due.items() if due <= now]:
            if self._due.get(wakeup, now + 1) <= now:  # an earlier one may have moved it
                del self._due[wakeup]
                wakeup.job()
        self._soonest = min(self._due.values(), default=now + _LONGEST_WAIT_MS)
        self._soonest = min(self._soonest, now + _LONGEST_WAIT_MS)


def _raise(error: Exception) -> None:
    raise error


class Timer:
    """A job that the loop runs once at a set time. Setting it again moves it."""

    def __init__(self, loop: Loop, job: Callable[[], object]) -> None:
        self._loop, self.job = loop, job

    def at(self, due_ms: int | None) -> None:
        self._loop.schedule(self, due_ms)

    def after(self, delay_ms: int) -> None:
        self.at(now_ms() + delay_ms)

    def within(self, delay_ms: int) -> None:
        """Like `after`, but leaves a time already set alone."""
        if not self._loop.is_scheduled(self):
            self.after(delay_ms)

    def cancel(self) -> None:
        self.at(None)


class RateLimiter(Generic[T]):
    """One source's way into the loop. Any thread may `put`; `deliver` gets each item with its time.

    A lane passes 50 items in 100 ms, and only as fast as the loop takes them. Beyond that it holds
    the newest `hold` and drops older ones, so a flood ends on its true last value, in bounded
    memory, and starves no other lane.
    """

    def __init__(
        self,
        loop: Loop,
        deliver: Callable[[int, T], object],
        *,
        hold: int = LANE_BURST,
        dropped: Callable[[int], object] | None = None,
        hurry: Callable[[int, T], Sequel | None] | None = None,
    ) -> None:
        """`hurry` is tried first, through `Loop.cut_in`."""
        self._hurry = hurry
        self._loop, self._deliver, self._on_dropped = loop, deliver, dropped
        self._lock = threading.Lock()
        self._credit, self._opened, self._dropped = LANE_BURST, 0, 0
        self._held: deque[tuple[int, T]] = deque(maxlen=hold)
        self._reopening = Timer(loop, self._reopen)

    def put(self, item: T) -> None:
        with self._lock:
            if self._credit:
                self._pass(now_ms(), item)
            else:
                self._dropped += len(self._held) == self._held.maxlen
                self._held.append((now_ms(), item))

    def _pass(self, stamp: int, item: T) -> None:
        self._credit -= 1
        if not (self._hurry and self._loop.cut_in(self._hurry, stamp, item)):
            self._loop.call(self._deliver, stamp, item)
        if not self._credit:
            self._loop.call(self._reopening.at, self._opened + LANE_WINDOW_MS)

    def _reopen(self) -> None:
        with self._lock:
            self._credit, self._opened = LANE_BURST, now_ms()
            dropped, self._dropped = self._dropped, 0
            while self._held and self._credit:
                self._pass(*self._held.popleft())
        if dropped and self._on_dropped:
            self._on_dropped(dropped)
