"""What every output should be: pins, sounds, links that follow a state, and the players' screen.

An output is on while it has a cause. A cause is either a state that holds (a zone's, or an input's)
or a pulse, which an event starts. Every alarm is a cause of its own, so each new one sounds.

Each cause may keep the output on for its limit. An output measures that by the time for which it has
really been on, and notes that time as each cause begins. So a pause, a walk test or a restart neither
uses up a limit nor renews it.

An output also disturbs inputs: a noisy one the microphones that cannot hear through it while it is on,
and a relay the inputs in its `blanks` as it switches. Both last a second longer, for the echo. One
timer for each output marks the next moment at which any of this changes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.events import Event, GameChanged, Limited, OutputChanged, StateChanged, SuspicionChanged
from tocsin.engine.inputs import Inputs
from tocsin.engine.state import OutputRecord, State
from tocsin.engine.when import when_words
from tocsin.engine.zones import RAISED, Zones
from tocsin.schema.units import readable_duration
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.outputs.rule import OutputRule, screen_name, screen_rule

ECHO_MS = 1000
"""How long an input stays disturbed after an output: the room's echo, and a microphone's own hold."""

_STATE_WORDS = {*ZoneState, "active"}


class _Held(NamedTuple):
    """A state that holds an output on."""

    zone: str | None
    urgent: bool = False
    """Whether it is a pending or sounding alarm."""


class Outputs:
    def __init__(
        self,
        rules: Mapping[str, OutputRule],
        state: State,
        clock: Clock,
        buffer: EventBuffer,
        zones: Zones,
        inputs: Inputs,
    ) -> None:
        self._state, self._clock, self._buffer = state, clock, buffer
        self._zones, self._inputs, self._venue_rules = zones, inputs, rules
        self._disturbing: dict[str, set[str]] = {}
        self._list_outputs()

    def value(self, name: str, meters: Mapping[str, int] | None = None) -> float:
        """From 0, off, to 1. Blinking is on. Without live `meters`, a meter shows its microphone's level."""
        rule = self.rules[name]
        if not self.records[name].on:
            return 0
        if rule.mode == "meter" and rule.input:
            return (meters[rule.input] if meters else self._inputs.loudness(rule.input)) / 100
        return max(map(self._zones.suspicion, self._zones_of(rule))) / 100 if rule.mode == "suspicion" else 1

    def follow(self, inputs: Iterable[str] = (), *, everything: bool = False) -> None:
        """Update the outputs that the latest updates, or a change to these inputs, can have touched."""
        updates = self._buffer.unread()
        if not self.rules:
            return
        touched = dict.fromkeys(self.rules if everything else self._following(inputs), False)
        for item in updates:
            if isinstance(item, StateChanged | SuspicionChanged):
                touched = dict.fromkeys((*self._by_zone[None], *self._by_zone[item.zone]), False) | touched
            elif isinstance(item, GameChanged):
                touched = dict.fromkeys(self.rules, False) | touched
            if isinstance(item, Event):
                touched |= dict.fromkeys(self._pulsed_by(item), True)
        while touched:
            disturbed = [each for name, pulsed in touched.items() for each in self._update(name, pulsed)]
            touched = dict.fromkeys(self._following(disturbed), False)

    def show_screen(self, zone: str | None, connected: bool) -> None:
        """A screen's siren is an output while a screen is there to sound it."""
        screens = self._state.screens
        if connected != (zone in screens):
            (screens.append if connected else screens.remove)(zone)
            self._list_outputs()

    def start(self, *, all_off: bool) -> None:
        """The daemon has started: no screen is connected, and whatever was on has been off."""
        self._state.screens.clear()
        self._list_outputs()
        for name, record in self.records.items():
            if record.on:
                self._switch(name, not all_off)

    def reset(self) -> None:
        """A new game ends every pulse, and gives every limit back."""
        for record in self.records.values():
            record.causes, record.pulse_from = dict.fromkeys(record.causes, self._used_ms(record)), None

    def _list_outputs(self) -> None:
        state = self._state
        state.screens = [zone for zone in state.screens if zone is None or zone in self._zones.records]
        screens = {screen_name(zone): screen_rule(zone) for zone in state.screens}
        self.rules = {**self._venue_rules, **screens}
        for name in state.outputs.keys() - self.rules.keys():
            self._clock.stop(TimerKind.OUTPUT, name)
            self._disturb(name, set())
        self.records = state.outputs = {
            name: state.outputs.get(name) or self._new_record(rule) for name, rule in self.rules.items()
        }
        self._deafened = {
            name: {each for each, node in self._inputs.microphones.items() if rule.deafens(node)}
            for name, rule in self.rules.items()
        }
        self._by_zone: defaultdict[str | None, list[str]] = defaultdict(list)
        self._by_input: defaultdict[str, list[str]] = defaultdict(list)
        self._by_event: defaultdict[str, list[str]] = defaultdict(list)
        for name, rule in self.rules.items():
            (self._by_input[rule.input] if rule.input else self._by_zone[rule.zone]).append(name)
            for word in set(rule.when) - _STATE_WORDS:
                self._by_event[word].append(name)
            self._disturb(name, self._disturbance(name)[0])

    def _new_record(self, rule: OutputRule) -> OutputRecord:
        """What holds already starts no pulse, and an alarm has used up as much of its limit as its age."""
        causes = {}
        for key, held in self._holding(rule).items():
            causes[key] = -self._zones.raised_for_ms(held.zone) if held.zone and held.urgent else 0
        return OutputRecord(causes=causes)

    def _following(self, inputs: Iterable[str]) -> Iterator[str]:
        return (name for each in inputs for name in self._by_input.get(each, ()))

    def _pulsed_by(self, event: Event) -> Iterator[str]:
        for word in when_words(event):
            # An output's `undone` covers a veto too. Only links tell the two apart.
            for name in self._by_event.get("undone" if word == "vetoed" else word, ()):
                if (zone := self.rules[name].zone) is None or getattr(event, "zone", zone) == zone:
                    yield name

    def _zones_of(self, rule: OutputRule) -> Iterable[str]:
        return [rule.zone] if rule.zone else self._zones.records

    def _holding(self, rule: OutputRule) -> dict[str, _Held]:
        """The states that hold an output, each under a key that lasts as long as that one cause."""
        if rule.input:  # A meter is always held, since it also shows sounds that are below level 1.
            is_held = rule.mode == "meter" or self._inputs.stimulus(rule.input)[0]
            return {rule.input: _Held(None)} if is_held else {}
        holding = {}
        for name in self._zones_of(rule):
            zone = self._zones.records[name]
            if zone.state in RAISED and zone.state in rule.when and not rule.is_calm:
                holding[f"{name}/{self._zones.alarm_id(name)}"] = _Held(name, urgent=True)
            elif zone.state in rule.when or (rule.mode == "suspicion" and self._zones.suspicion(name)):
                holding[name] = _Held(name)
        return holding

    def _update(self, name: str, pulsed: bool) -> list[str]:
        """Work one output out again. Returns the inputs that it has begun or ceased to disturb."""
        rule, record = self.rules[name], self.records[name]
        used, holding = self._used_ms(record), self._holding(rule)
        begun = [held for key, held in holding.items() if key not in record.causes]
        # A pending alarm that sounds is nothing new to a device that was already on for it.
        known = {key.partition("/")[0] for key in record.causes}
        restarts = any(held.urgent and held.zone not in known for held in begun)
        record.causes = {key: record.causes.get(key, used) for key in holding}
        if pulsed or (begun and rule.mode == "pulse"):
            record.pulse_from, restarts = used, True

        silenced = self._is_silenced(rule, record)
        time_left = [] if silenced else list(self._time_left(rule, record, holding))
        on = any(left is None or left > 0 for left in time_left)
        if record.on and not on and 0 in time_left and (limit_ms := self._limit_reached(name, holding)):
            reason = (
                f"{rule.label} is off after {readable_duration(limit_ms)}, the longest that it may stay on"
            )
            self._buffer.add(Limited(*self._buffer.stamp(), name, limit_ms / 1000, reason))
        if silenced or (record.pulse_from is not None and used - record.pulse_from >= _pulse_ms(rule)):
            record.pulse_from = None
        if on != record.on:
            self._switch(name, on)
        elif on and restarts:
            self._buffer.add(OutputChanged(name, True))

        disturbed, changes_in = self._disturbance(name)
        waits = [wait for wait in (*time_left, changes_in) if wait is not None and wait > 0]
        self._clock.start(TimerKind.OUTPUT, name, min(waits, default=None))
        return self._disturb(name, disturbed)

    def _is_silenced(self, rule: OutputRule, record: OutputRecord) -> bool:
        state = self._state
        kept = rule.in_pause == "keep" and record.on
        return state.released or state.walk_test or (state.paused and not kept)

    def _time_left(
        self, rule: OutputRule, record: OutputRecord, holding: dict[str, _Held]
    ) -> Iterator[int | None]:
        """For each cause. None is no limit."""
        used = self._used_ms(record)
        if record.pulse_from is not None:
            yield record.pulse_from + _pulse_ms(rule) - used
        if rule.mode != "pulse":
            for key, held in holding.items():
                limit_ms = rule.limit_ms(urgent=held.urgent)
                yield None if limit_ms is None else record.causes[key] + limit_ms - used

    def _limit_reached(self, name: str, holding: dict[str, _Held]) -> int | None:
        """The limit that has just ended an output, unless its cause ends at this moment anyway."""
        rule, record = self.rules[name], self.records[name]
        used = self._used_ms(record)
        if record.pulse_from is not None and rule.pulse_ms > _pulse_ms(rule):
            return _pulse_ms(rule)
        for key, held in holding.items() if rule.mode != "pulse" else ():
            ends_anyway = held.zone is not None and self._clock.left(TimerKind.PHASE, held.zone) == 0
            if used - record.causes[key] == rule.limit_ms(urgent=held.urgent) and not ends_anyway:
                return used - record.causes[key]
        return None

    def _used_ms(self, record: OutputRecord) -> int:
        return record.used_ms + (self._state.now_ms - (record.switched_at or 0) if record.on else 0)

    def _switch(self, name: str, on: bool) -> None:
        record = self.records[name]
        record.used_ms, record.switched_at, record.on = self._used_ms(record), self._state.now_ms, on
        self._buffer.add(OutputChanged(name, on))

    def _disturbance(self, name: str) -> tuple[set[str], int | None]:
        """The inputs that an output disturbs now, and how soon time alone may change that."""
        rule, record = self.rules[name], self.records[name]
        if record.switched_at is None:
            return set(), None
        since = self._state.now_ms - record.switched_at
        microphones = self._deafened[name]
        echo_left = ECHO_MS - since if since < ECHO_MS else None
        if not record.on:
            disturbed = {*microphones, *rule.blanks} if echo_left else set()
            return disturbed, echo_left if disturbed else None
        if not rule.blanks:
            return microphones, None
        if rule.mode != "blink":
            return {*microphones, *rule.blanks} if echo_left else microphones, echo_left
        if (half := rule.period_ms // 2) <= ECHO_MS:
            return {*microphones, *rule.blanks}, None
        if (since := since % half) < ECHO_MS:
            return {*microphones, *rule.blanks}, ECHO_MS - since
        return microphones, half - since

    def _disturb(self, name: str, inputs: set[str]) -> list[str]:
        was = self._disturbing.get(name, set())
        if inputs == was:
            return []
        self._disturbing[name] = inputs
        self._inputs.disturbed.update(inputs - was)
        self._inputs.disturbed.subtract(was - inputs)
        return sorted(inputs ^ was)


def _pulse_ms(rule: OutputRule) -> int:
    return min(rule.pulse_ms, rule.limit_ms(urgent=True) or rule.pulse_ms)
