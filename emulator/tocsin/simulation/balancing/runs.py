"""Playing one scenario many times, on every core.

A run's dice depend only on the seed and the run's number, and tallies are only added together. So the result
is the same however the runs are divided between processes.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, chain
from time import perf_counter
from typing import NamedTuple

from msgspec.structs import replace

from tocsin.engine import Engine
from tocsin.engine.events import Alarm
from tocsin.engine.messages import Message, Tick
from tocsin.simulation.scenario import Expectation, Scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue import Venue, parse_venue
from tocsin.venue.game.difficulty import Preset
from tocsin.venue.game.zones import ZoneState

MOST_RUNS = 1_000_000
MOST_JOBS = 61
"""This is the largest pool that Windows allows."""
_PROBE_RUNS = 5
_BATCH_S = 0.1
_LEAST_WORK_FOR_POOL_S = 1.0


class FirstAlarm(NamedTuple):
    at_ms: int
    watcher: str | None


@dataclass
class Tally:
    runs: int = 0
    first_alarms: Counter[FirstAlarm] = field(default_factory=Counter)
    examples: dict[str | None, int] = field(default_factory=dict)
    """By watcher: the seed of the first game in which it raised the alarm."""

    def add(self, later: "Tally") -> None:
        self.runs += later.runs
        self.first_alarms.update(later.first_alarms)
        self.examples = later.examples | self.examples

    @property
    def alarms(self) -> int:
        return self.first_alarms.total()

    @property
    def alarm_rate(self) -> float:
        return self.alarms / self.runs

    @property
    def pass_rate(self) -> float:
        return (self.runs - self.alarms) / self.runs

    def by_watcher(self) -> list[tuple[str | None, int]]:
        """The commonest first."""
        counts: Counter[str | None] = Counter()
        for alarm, count in self.first_alarms.items():
            counts[alarm.watcher] += count
        return sorted(counts.items(), key=lambda each: (-each[1], each[0] or ""))

    def time_to_alarm(self, share: float) -> int:
        """Return the time by which this share of the alarms had been raised."""
        moments = sorted(self.first_alarms, key=lambda alarm: alarm.at_ms)
        so_far, wanted = accumulate(self.first_alarms[moment] for moment in moments), share * self.alarms
        return next(moment.at_ms for moment, count in zip(moments, so_far, strict=True) if count >= wanted)


def cores() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), MOST_JOBS)
    return min(os.cpu_count() or 1, MOST_JOBS)


def starting_at(venue: Venue, name: str, preset: Preset | None = None) -> Venue:
    """The venue with another difficulty at first start: one of its own, or a new `preset`."""
    game = replace(venue.game, difficulty=name)
    return replace(venue, game=game, difficulty=venue.difficulty | ({name: preset} if preset else {}))


def _without_harmless_outputs(venue: Venue) -> Venue:
    """Drop outputs that cannot matter: those that disturb no input, or come on only after an alarm."""
    rules = {
        name: rule
        for name, rule in venue.output_rules.items()
        if (rule.blanks or rule.is_noisy) and rule.when != ("alarm",)
    }
    return replace(venue, recorded_outputs=rules)


class Batch(NamedTuple):
    """Some runs at one difficulty."""

    runs: range
    difficulty: str
    preset: Preset | None = None


@dataclass(frozen=True)
class _ScriptedGame:
    venue: Venue
    script: list[tuple[int, Message]]
    seed: int

    def tally(self, batch: Batch) -> Tally:
        venue, tally = starting_at(self.venue, batch.difficulty, batch.preset), Tally(len(batch.runs))
        venue = _without_harmless_outputs(venue)
        for run in batch.runs:
            seed = (self.seed * MOST_RUNS + run) % 2**64
            if alarm := self._first_alarm(Engine(venue, seed)):
                tally.first_alarms[alarm] += 1
                tally.examples.setdefault(alarm.watcher, seed)
        return tally

    def _first_alarm(self, engine: Engine) -> FirstAlarm | None:
        for at, message in chain(self.script, _while_pending(engine)):
            for item in engine.handle(at, message):
                if type(item) is Alarm:
                    return FirstAlarm(item.game_ms, item.watcher)
        return None


def _while_pending(engine: Engine) -> Iterator[tuple[int, Message]]:
    """Play on while an alarm is pending, since a party caught in the last seconds has not got through."""
    while engine.zones.worst() is ZoneState.PENDING and (due := engine.deadline()) is not None:
        yield due, Tick()


class Runner:
    """Plays batches in this process, and starts a pool of processes once there is enough work for one."""

    def __init__(
        self,
        venue: Venue,
        scenario: Scenario,
        seed: int,
        *,
        jobs: int | None = None,
        report_progress: Callable[[int], object] = lambda _: None,
    ) -> None:
        """`report_progress` is called with the number of runs in each part that finishes."""
        self.venue, self.ends_ms = venue, scenario.ends
        self.actions = timeline(venue, scenario)
        script = [(at, action) for at, _, action in self.actions if not isinstance(action, Expectation)]
        self._game = _ScriptedGame(venue, [*script, (scenario.ends, Tick())], seed)
        self._packed = pickle.dumps((dict(venue.source), self._game.script, seed))
        self._jobs, self._report_progress = min(jobs or MOST_JOBS, cores()), report_progress
        self._pool: ProcessPoolExecutor | None = None
        self._run_s: float | None = None

    def tally(self, batches: Sequence[Batch]) -> list[Tally]:
        if self._run_s is None:
            self._run_s = self._time_a_run()
        size = max(1, int(_BATCH_S / self._run_s))
        batch_indexes, parts = [], []
        for index, batch in enumerate(batches):
            for first in range(0, len(batch.runs), size):
                batch_indexes.append(index)
                parts.append(batch._replace(runs=batch.runs[first : first + size]))
        tallies = [Tally() for _ in batches]
        takes_s = self._run_s * sum(len(batch.runs) for batch in batches)
        for index, tally in zip(batch_indexes, self._play(parts, takes_s), strict=True):
            tallies[index].add(tally)
            self._report_progress(tally.runs)
        return tallies

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _time_a_run(self) -> float:
        """Return the time of the quickest of a few runs, since the first also calculates the odds."""
        times = []
        for run in range(_PROBE_RUNS):
            began = perf_counter()
            engine = Engine(self.venue, run)
            for at, message in self._game.script:
                engine.handle(at, message)
            times.append(perf_counter() - began)
            if sum(times) > _BATCH_S:
                break
        return min(times)

    def _play(self, parts: list[Batch], takes_s: float) -> Iterator[Tally]:
        if self._pool is None and self._jobs > 1 and takes_s > _LEAST_WORK_FOR_POOL_S:
            # Every system has "spawn", and it is safe while the progress bar's thread runs.
            self._pool = ProcessPoolExecutor(self._jobs, multiprocessing.get_context("spawn"), _start_worker)
        if self._pool is None:
            return map(self._game.tally, parts)
        return self._pool.map(_tally_packed, [self._packed] * len(parts), parts)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and make sure that the worker ends if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _tally_packed(packed: bytes, batch: Batch) -> Tally:
    return _unpacked(packed).tally(batch)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> _ScriptedGame:
    tables, script, seed = pickle.loads(packed)
    return _ScriptedGame(parse_venue(tables), script, seed)
