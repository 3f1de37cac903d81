"""The threads that send HTTP requests and OSC messages.

Sending blocks, so each link has a thread of its own, and a dead endpoint delays no other link.
The loop adds jobs to a worker's queue and never waits. There are two kinds of worker, because a cue
must be sent soon or never, while an output's latest value must arrive however long that takes.
"""

import contextlib
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

from tocsin.service.integrations.links.endpoints import NoAnswer, NotSent, SendError
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee

Job = Callable[[Callable[[], bool]], object]
"""Sends one message. Its argument is a function that says whether it is now too late to send."""

MOST_WAITING = 100
_FIRST_RETRY_MS = 250
_SLOWEST_CUE_RETRY_MS = 1000
_SLOWEST_VALUE_RETRY_MS = 2000
_PROBE_EVERY_MS = 2000
_OVERRUN = "its endpoint cannot keep up, and messages were dropped"


class Worker(ABC):
    """A queue of jobs, each with the time of its cause. The thread starts with the first job."""

    def __init__(self, referee: Referee, source: str) -> None:
        self._referee, self._source = referee, source
        self._jobs: deque[tuple[int, Job]] = deque()
        self._changed = threading.Condition()
        self._closing = False
        self._timer = Timer(referee.loop, self._wake)
        self._thread = threading.Thread(target=self._run, name=source, daemon=True)

    def close(self, deadline_ms: int) -> None:
        """What still has to be sent gets one more try, until the deadline."""
        self._closing = True
        self._wake()
        if self._thread.is_alive():
            self._thread.join(max(0, deadline_ms - now_ms()) / 1000)

    @abstractmethod
    def _run(self) -> None: ...

    def _add(self, born_ms: int, job: Job) -> None:
        self._jobs.append((born_ms, job))
        self._wake()
        if self._thread.ident is None:
            self._thread.start()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def _wait(self, delay_ms: int | None, *, for_job: bool = True) -> None:
        """Wait until there is a job, the worker closes, or the delay has passed on the service's clock."""
        due_ms = None if delay_ms is None else now_ms() + delay_ms
        if due_ms is not None:
            self._referee.loop.call(self._timer.at, due_ms)
        with self._changed:
            self._changed.wait_for(
                lambda: self._closing or (for_job and self._jobs) or (due_ms and now_ms() >= due_ms)
            )

    def _report_fault(self, reason: str | None) -> None:
        self._referee.report_fault(self._source, reason)


class CueWorker(Worker):
    """Sends a link's cues in order, each at most once, and drops those that have become late."""

    def __init__(self, referee: Referee, source: str, probe: Callable[[], object] | None) -> None:
        """`probe` connects and sends nothing, or raises NotSent. It finds an endpoint that has come back."""
        super().__init__(referee, source)
        self._probe = probe
        self._unreachable = False

    def put(self, born_ms: int, job: Job) -> None:
        if len(self._jobs) < MOST_WAITING:
            self._add(born_ms, job)
        else:
            self._report_fault(_OVERRUN)

    def _run(self) -> None:
        while self._jobs or not self._closing:
            self._wait(_PROBE_EVERY_MS if self._unreachable and self._probe else None)
            if self._jobs:
                self._deliver(*self._jobs.popleft())
            elif self._probe and not self._closing:
                with contextlib.suppress(NotSent):
                    self._probe()
                    self._unreachable = False
                    self._report_fault(None)

    def _deliver(self, born_ms: int, job: Job) -> None:
        def is_late() -> bool:
            return now_ms() - born_ms > LATE_AFTER_MS

        if is_late() and self._source not in self._referee.engine.state.troubles:
            self._report_fault(_OVERRUN)
        retry_ms = _FIRST_RETRY_MS
        while not is_late():
            self._unreachable = False
            try:
                job(is_late)
            except NoAnswer as error:
                self._report_fault(f"{error}; it may have acted, so the request is not sent again")
            except SendError as error:
                self._unreachable = isinstance(error, NotSent)
                self._report_fault(str(error))
            else:
                self._report_fault(None)
            if self._closing or not self._unreachable:
                return
            self._wait(retry_ms, for_job=False)
            retry_ms = min(2 * retry_ms, _SLOWEST_CUE_RETRY_MS)


class ValueWorker(Worker):
    """Sends an output's latest value until the device takes it.

    It also keeps the value before that one, so that a short pulse shows as both on and off.
    The earlier value gets a single try, and only if it is not late.
    """

    def put(self, job: Job, *, at_once: bool) -> None:
        with self._changed:
            while len(self._jobs) > (0 if at_once else 1):
                self._jobs.popleft()
            self._add(now_ms(), job)

    def _run(self) -> None:
        job: Job | None = None
        repeat_in_ms: int | None = None
        retry_ms, unsure_until_ms = _FIRST_RETRY_MS, 0
        while job := self._next_job(job, repeat_in_ms):
            try:
                job(lambda: False)
            except SendError as error:
                self._report_fault(str(error))
                repeat_in_ms = retry_ms
                retry_ms = min(2 * retry_ms, _SLOWEST_VALUE_RETRY_MS)
                if isinstance(error, NoAnswer):
                    unsure_until_ms = now_ms() + LATE_AFTER_MS
            else:
                self._report_fault(None)
                retry_ms = _FIRST_RETRY_MS
                # A slow device may still act on a request that timed out, and so undo this one.
                repeat_in_ms = max(0, unsure_until_ms - now_ms()) or None
            if self._closing:
                repeat_in_ms = None

    def _next_job(self, last: Job | None, repeat_in_ms: int | None) -> Job | None:
        """Wait for a new value, or until it is time to send the `last` again. None ends the thread."""
        self._wait(repeat_in_ms)
        with self._changed:
            if len(self._jobs) > 1 and (self._closing or now_ms() - self._jobs[0][0] > LATE_AFTER_MS):
                self._jobs.popleft()
            if self._jobs:
                return self._jobs.popleft()[1]
        return None if repeat_in_ms is None else last
