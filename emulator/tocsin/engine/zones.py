"""Zones: their six states, suspicion and strikes.

    disarmed -> arming -> armed <-> suspicious
                            |           |
                            +-> pending <+ -> alarm -> armed

A zone is suspicious exactly while its suspicion is above 0 and no alarm is near. Only the
detection that uses up the strikes, or a command, raises the alarm.
"""

from collections.abc import Iterable, Sequence

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer, Refusal
from tocsin.engine.events import Alarm, Checked, StateChanged, SuspicionChanged, Undone
from tocsin.engine.labels import label
from tocsin.engine.state import Cause, State, ZoneRecord
from tocsin.rules.check import Outcome
from tocsin.schema.units import readable_duration
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState

NEAR_MISS_SUSPICION = 25
STRIKE_SUSPICION = 50
FULL_SUSPICION = 100
MOST_EARLIER_ALARMS = 20
"""How many earlier alarms each zone remembers, so that an `undo` can name them."""

WATCHING = frozenset({ZoneState.ARMED, ZoneState.SUSPICIOUS})
RAISED = frozenset({ZoneState.PENDING, ZoneState.ALARM})


class Zones:
    def __init__(self, venue: Venue, state: State, clock: Clock, buffer: EventBuffer) -> None:
        self._venue, self._zones = venue, venue.zones
        self._state, self._clock, self._buffer = state, clock, buffer
        # A zone that an edit adds or renames must not arm a venue that was released or disarmed.
        disarmed = {record.state for record in state.zones.values()} == {ZoneState.DISARMED}
        self.records = state.zones = {
            name: state.zones.get(name)
            or ZoneRecord(ZoneState.DISARMED if disarmed else ZoneState(zone.start))
            for name, zone in venue.zones.items()
        }

    def worst(self) -> ZoneState:
        """The state of the venue as a whole."""
        present = {record.state for record in self.records.values()}
        return next(state for state in reversed(ZoneState) if state in present)

    def suspicion(self, name: str) -> int:
        record = self.records[name]
        if record.calm_at is None:
            return record.suspicion
        left, whole = record.calm_at - self._state.game_ms, record.calm_at - record.suspicion_at
        return max(0, -(-record.suspicion * left // whole))

    def alarm_id(self, name: str) -> str | None:
        """The id by which `undo` and `veto` can name the zone's latest alarm."""
        cause = self.records[name].cause
        return (cause.alarm or cause.pending) if cause else None

    def raised_for_ms(self, name: str) -> int:
        """How long the zone has been pending, or in alarm."""
        cause = self.records[name].cause
        return self._state.game_ms - cause.raised_ms if cause else 0

    def apply_verdict(self, check: Checked) -> None:
        """Raise suspicion, add a strike or raise the alarm, as a verdict requires."""
        name, record = check.zone, self.records[check.zone]
        if check.outcome is Outcome.NEAR_MISS:
            self._set_suspicion(name, self.suspicion(name) + NEAR_MISS_SUSPICION, "a near miss")
        elif check.outcome is Outcome.DETECTED:
            zone = self._zones[name]
            if record.strikes + 1 < zone.strikes:
                record.strikes += 1
                reason = f"strike {record.strikes} of {zone.strikes}"
                self._set_suspicion(name, self.suspicion(name) + STRIKE_SUSPICION, reason)
                return
            cause = self._record_cause(name, check.watcher, check.character, check.reason)
            record.strikes += 1
            if zone.pending_for:
                reason = f"{readable_duration(zone.pending_for)} to disarm or veto"
                cause.pending = self._enter(name, ZoneState.PENDING, reason, FULL_SUSPICION, zone.pending_for)
            else:
                self._raise_alarm(name)

    def arm(self, only: str | None) -> None:
        if raised := self._zones_in(RAISED, only):
            where = ", ".join(label(self._venue, "zones", name) for name in raised)
            raise Refusal(f"the alarm is up in {where}: disarm or undo it first")
        for name in self._zones_in({ZoneState.DISARMED}, only):
            if delay := self._zones[name].exit_delay:
                self._enter(name, ZoneState.ARMING, f"{readable_duration(delay)} to leave", 0, delay)
            else:
                self._enter(name, ZoneState.ARMED, "armed by command")

    def disarm(self, only: str | None, reason: str) -> None:
        for name in self._zones_in(ZoneState, only):
            record = self.records[name]
            if record.state is ZoneState.PENDING:
                record.cause, self._state.latest_called_off = None, True
            record.strikes = 0
            self._enter(name, ZoneState.DISARMED, reason)

    def trigger(self, only: str | None, reason: str) -> None:
        for name in self._zones_in(set(ZoneState) - {ZoneState.ALARM}, only):
            if self.records[name].state is not ZoneState.PENDING:
                self._record_cause(name, None, None, reason)
            self._raise_alarm(name)

    def veto(self, only: str | None, ids: Sequence[str]) -> list[str]:
        """Returns the zones whose alarm was taken back, as `undo` does."""
        alarms = self._named(only, ids) or self._alarms_of(self._zones_in({ZoneState.PENDING}, only))
        if any(cause.alarm for _, cause in alarms):
            raise Refusal("that alarm has sounded: it is too late to veto it, but you can undo it")
        if not alarms:
            hint = "; you can undo the one that sounded" if self._zones_of_latest(only) else ""
            raise Refusal(f"no alarm is pending{hint}")
        return self._take_back_all(alarms)

    def undo(self, only: str | None, ids: Sequence[str]) -> list[str]:
        zones = self._zones_in(RAISED, only) or self._zones_of_latest(only)
        if not (alarms := self._named(only, ids) or self._alarms_of(zones)):
            raise Refusal("there is no alarm to undo")
        return self._take_back_all(alarms)

    def call_off_pending(self) -> list[str]:
        return self._take_back_all(self._alarms_of(self._zones_in({ZoneState.PENDING}, None)))

    def reset(self) -> None:
        for name, zone in self._zones.items():
            self._enter(name, ZoneState(zone.start), "a new game")
            self.records[name] = ZoneRecord(ZoneState(zone.start))

    def end_phase(self, name: str) -> None:
        record = self.records[name]
        match record.state:
            case ZoneState.ARMING:
                self._enter(name, ZoneState.ARMED, "the exit delay ended")
            case ZoneState.SUSPICIOUS:
                self._enter(name, ZoneState.ARMED, "suspicion died down")
            case ZoneState.PENDING:
                self._raise_alarm(name)
            case ZoneState.ALARM:
                record.strikes = 0
                armed = record.cause is None or record.cause.was_armed
                self._enter(name, ZoneState.ARMED if armed else ZoneState.DISARMED, "the alarm ended")

    def end_grace(self, name: str) -> None:
        self.records[name].in_grace = False

    def _zones_in(self, states: Iterable[ZoneState], only: str | None) -> list[str]:
        states = frozenset(states)
        return [name for name in ([only] if only else self.records) if self.records[name].state in states]

    def _named(self, only: str | None, ids: Sequence[str]) -> list[tuple[str, Cause]]:
        """The alarms with these ids, each with its zone. Refuses unless every one still stands."""
        named = [
            (name, cause)
            for name in (self._zones_in(ZoneState, only) if ids else ())
            for cause in (*self.records[name].earlier, self.records[name].cause)
            if cause and (cause.alarm in ids or cause.pending in ids)
        ]
        if not set(ids) <= {each for _, cause in named for each in (cause.alarm, cause.pending)}:
            where = f"in {label(self._venue, 'zones', only)}" if only else "in this game"
            raise Refusal(f"that alarm has been taken back already, or there was no such alarm {where}")
        return named

    def _alarms_of(self, names: Iterable[str]) -> list[tuple[str, Cause]]:
        return [(name, cause) for name in names if (cause := self.records[name].cause)]

    def _zones_of_latest(self, only: str | None) -> list[str]:
        """The zones of the latest alarm, unless it was taken back: one `trigger` can raise several."""
        if only is None and self._state.latest_called_off:
            return []
        times = {name: cause.raised_ms for name, cause in self._alarms_of(self._zones_in(ZoneState, only))}
        latest = max(times.values(), default=None)
        return [name for name, time in times.items() if time == latest]

    def _record_cause(self, name: str, watcher: str | None, character: str | None, reason: str) -> Cause:
        record, self._state.latest_called_off = self.records[name], False
        if record.cause:
            record.earlier = [*record.earlier, record.cause][-MOST_EARLIER_ALARMS:]
        armed = record.state is not ZoneState.DISARMED
        record.cause = Cause(
            watcher, character, reason, self._state.game_ms, self.suspicion(name), record.strikes, armed
        )
        if record.state is ZoneState.ARMING:
            record.cause.exit_left_ms = self._clock.left(TimerKind.PHASE, name)
        return record.cause

    def _raise_alarm(self, name: str) -> None:
        cause, lasts = self.records[name].cause, self._zones[name].alarm_for
        assert cause is not None
        alarm = Alarm(*self._buffer.stamp(), name, cause.watcher, cause.character, cause.reason)
        cause.alarm, cause.sounded_ms = alarm.id, alarm.game_ms
        self._state.played = True
        self._buffer.add(alarm)
        latched = lasts == "latched"
        reason = "until it is disarmed" if latched else f"for {readable_duration(int(lasts))}"
        self._enter(name, ZoneState.ALARM, reason, FULL_SUSPICION, None if latched else int(lasts))

    def _take_back_all(self, alarms: list[tuple[str, Cause]]) -> list[str]:
        for name, cause in alarms:
            self._take_back(name, cause)
        return [name for name, _ in alarms]

    def _take_back(self, name: str, cause: Cause) -> None:
        record = self.records[name]
        reason = "the alarm was undone" if cause.alarm else "the alarm was vetoed"
        self._buffer.add(Undone(*self._buffer.stamp(), name, cause.alarm, cause.watcher, reason))
        if cause is not record.cause:
            record.earlier.remove(cause)
            return
        record.cause, self._state.latest_called_off = None, True
        if record.state not in RAISED:
            return  # it has ended, and the game has moved on: only the record is corrected
        record.strikes = cause.strikes
        if not cause.was_armed:
            self._enter(name, ZoneState.DISARMED, reason)
            return
        if cause.exit_left_ms:
            self._enter(name, ZoneState.ARMING, reason, 0, cause.exit_left_ms)
        else:
            self._set_suspicion(name, cause.suspicion, reason)
        record.in_grace = True
        self._clock.start(TimerKind.GRACE, name, self._zones[name].grace)

    def _set_suspicion(self, name: str, suspicion: int, reason: str) -> None:
        if suspicion == 0:
            self._enter(name, ZoneState.ARMED, reason)
            return
        suspicion = min(suspicion, FULL_SUSPICION - 1)  # a full meter means an alarm
        fades = max(1, self._zones[name].calm_after * suspicion // FULL_SUSPICION)
        self._enter(name, ZoneState.SUSPICIOUS, reason, suspicion, fades)

    def _enter(
        self, name: str, state: ZoneState, reason: str, suspicion: int = 0, lasts_ms: int | None = None
    ) -> str | None:
        """Returns the id of the event, if the state changed."""
        record, now, changed = self.records[name], self._state.game_ms, None
        self._clock.start(TimerKind.PHASE, name, lasts_ms)
        if state is not record.state:
            changed = StateChanged(*self._buffer.stamp(), name, state, record.state, reason)
            self._buffer.add(changed)
            record.state = state
        calm_at = now + lasts_ms if lasts_ms and state is ZoneState.SUSPICIOUS else None
        if (suspicion, calm_at) != (record.suspicion, record.calm_at):
            record.suspicion, record.suspicion_at, record.calm_at = suspicion, now, calm_at
            self._buffer.add(SuspicionChanged(name, suspicion, now, calm_at))
        return changed.id if changed else None
