"""Inputs: what each device reports, what was tripped by hand, and how much of it counts."""

from collections import Counter
from collections.abc import Iterable

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.events import Fault, HealthChanged, LevelChanged
from tocsin.engine.labels import label
from tocsin.engine.messages import Health, HealthReport, Reading
from tocsin.engine.state import InputRecord, State
from tocsin.schema.units import readable_duration
from tocsin.venue import Venue
from tocsin.venue.inputs.microphone import Microphone

REPORTS_WITHIN_MS = 3000
"""A still device reports nothing. So one that is silent this long after a start or a fault is still."""
LOUDNESS_PER_LEVEL = 50


class Inputs:
    def __init__(self, venue: Venue, state: State, clock: Clock, buffer: EventBuffer) -> None:
        self._venue, self._state, self._clock, self._buffer = venue, state, clock, buffer
        self.records = state.inputs = {name: state.inputs.get(name) or InputRecord() for name in venue.inputs}
        self.disturbed: Counter[str] = Counter()
        """How many of our own outputs are disturbing each input."""
        self.microphones = {name: table.node for name, table in venue.tables("inputs", Microphone).items()}
        """Each microphone's board."""
        self._stuck_after = {
            name: table.stuck_after for name, table in venue.inputs.items() if table.stuck_after != "never"
        }

    def level(self, name: str) -> int:
        """What dashboards show, whether or not it counts."""
        record = self.records[name]
        return max(record.level, record.tripped)

    def stimulus(self, name: str) -> tuple[int, int | None]:
        """The level that watchers react to, and the distance if one is known."""
        record = self.records[name]
        if self.is_ignored(name) or record.left_over or record.tripped > record.level:
            return record.tripped, record.tripped_mm
        return record.level, record.distance_mm

    def loudness(self, name: str, measured: int = 0) -> int:
        """What players see, from 0 to 100: the driver's measure if it counts, and at least the level."""
        counts = not (self.is_ignored(name) or self.records[name].left_over)
        return max(measured if counts else 0, LOUDNESS_PER_LEVEL * self.stimulus(name)[0])

    def is_ignored(self, name: str) -> bool:
        """Whether a new report from its device would count for nothing."""
        record, muted = self.records[name], self._state.muted and name in self.microphones
        return record.health is not Health.OK or record.bypassed or muted or self.is_blanked(name)

    def is_blanked(self, name: str) -> bool:
        return self.disturbed.get(name, 0) > 0 or self.records[name].blanked

    def read(self, reading: Reading) -> None:
        name, record = reading.input, self.records[reading.input]
        record.distance_mm = reading.distance_mm
        if reading.level == record.level:
            return
        if name in self._stuck_after:
            self._clock.start(TimerKind.STUCK, name, self._stuck_after[name] if reading.level else None)
        if reading.level and record.health is Health.OK:
            record.seen, record.untested = True, False
        self._set_levels(name, reading.level, record.tripped)
        if not reading.level:
            record.left_over = False
        if record.stuck and not reading.level:
            self.report(HealthReport(name, Health.OK))

    def report(self, report: HealthReport) -> None:
        name, record = report.input, self.records[report.input]
        if report.health is Health.FAULT:
            self._clock.stop(TimerKind.STUCK, name)
            self._set_levels(name, 0, record.tripped)
        if record.left_over:
            self._clock.start(
                TimerKind.LEFT_OVER, name, REPORTS_WITHIN_MS if report.health is Health.OK else None
            )
        record.stuck = False
        self._set_health(name, report.health, report.reason)

    def mark_stuck(self, name: str) -> None:
        if name in self._stuck_after and self.records[name].health is Health.OK:
            self.records[name].stuck = True
            self._set_health(
                name, Health.FAULT, f"stuck: active for {readable_duration(self._stuck_after[name])}"
            )

    def trip(self, name: str, level: int, distance_mm: int | None = None, for_ms: int | None = None) -> None:
        record, trip = self.records[name], (level, distance_mm if level else None)
        self._clock.override(TimerKind.TRIP, name, (record.tripped, record.tripped_mm), trip, for_ms)
        self._set_trip(name, *trip)

    def end_trip(self, name: str) -> None:
        earlier_trip = self._clock.restore(TimerKind.TRIP, name) or (0, None)
        self._set_trip(name, *earlier_trip)

    def bypass(self, name: str, on: bool, for_ms: int | None = None) -> None:
        self._clock.override(TimerKind.INPUT_BYPASS, name, self.records[name].bypassed, on, for_ms)
        self.records[name].bypassed = on

    def end_bypass(self, name: str) -> None:
        self.records[name].bypassed = bool(self._clock.restore(TimerKind.INPUT_BYPASS, name))

    def mute(self, for_ms: int | None) -> None:
        """None ends a mute. A short one leaves a longer one alone."""
        self._state.muted = for_ms is not None
        left_ms = self._clock.left(TimerKind.MUTE, "") or 0
        self._clock.start(TimerKind.MUTE, "", None if for_ms is None else max(for_ms, left_ms))

    def reset(self) -> None:
        """Clear what the game did. What the devices report is still true."""
        self.mute(None)
        for name in self.records:
            self.bypass(name, False)
        self.start_clean()

    def forget_walk_test(self) -> None:
        for record in self.records.values():
            record.untested, record.lone_trips = False, 0

    def start_clean(self) -> None:
        """Whatever is active now is the last group's or the game master's, and counts for nothing."""
        for name, record in self.records.items():
            self.trip(name, 0)
            record.left_over = record.level > 0

    def let_count(self, names: Iterable[str]) -> None:
        for name in names:
            self.records[name].left_over = False

    def end_wait_for_report(self, name: str) -> None:
        if not self.records[name].level:
            self.let_count([name])

    def forget_devices(self) -> None:
        """After a restart, nothing is known of the devices until they report again."""
        for name, record in self.records.items():
            self._clock.stop(TimerKind.STUCK, name)
            self.records[name] = InputRecord(
                bypassed=record.bypassed,
                tripped=record.tripped,
                tripped_mm=record.tripped_mm,
                seen=record.seen,
                untested=record.untested,
                lone_trips=record.lone_trips,
                lone_trip_at=record.lone_trip_at,
                left_over=record.left_over,
            )
            if record.left_over:
                self._clock.start(TimerKind.LEFT_OVER, name, REPORTS_WITHIN_MS)

    def _set_trip(self, name: str, level: int, distance_mm: int | None) -> None:
        self.records[name].tripped_mm = distance_mm
        self._set_levels(name, self.records[name].level, level)

    def _set_levels(self, name: str, level: int, tripped: int) -> None:
        record = self.records[name]
        if (shown := max(level, tripped)) != max(record.level, record.tripped):
            self._buffer.add(LevelChanged(name, shown))
        record.level, record.tripped = level, tripped

    def _set_health(self, name: str, health: Health, reason: str | None) -> None:
        record = self.records[name]
        was, record.health, record.reason = record.health, health, reason
        if health is was:
            return
        self._buffer.add(HealthChanged(name, health))
        if Health.FAULT in (was, health):
            broken = health is Health.FAULT
            text = (reason or "it does not work") if broken else "it works again"
            text = f"{label(self._venue, 'inputs', name)}: {text}"
            self._buffer.add(Fault(*self._buffer.stamp(), name, name, broken, text))
