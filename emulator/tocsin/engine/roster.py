"""The party: where each character is, what they hold and know, and who a zone's watchers check."""

from dataclasses import dataclass, field

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer, Refusal
from tocsin.engine.events import GearChanged
from tocsin.engine.labels import label
from tocsin.engine.state import CharacterRecord, State
from tocsin.rules.yags_gear import Gear, best
from tocsin.schema.units import rounded_duration
from tocsin.venue import Venue
from tocsin.venue.game.characters import Character


@dataclass(frozen=True, slots=True)
class Intruder:
    """A character at one moment. Comparisons skip the sheet, since the name decides it within a venue."""

    name: str | None
    sneaking: bool
    gear: tuple[str, ...]
    knows: frozenset[str]
    sheet: Character = field(compare=False)
    bonus: Gear = field(compare=False)
    """The best of each family of gear."""

    @property
    def label(self) -> str:
        return self.sheet.label or self.name or "a stranger"


STRANGER = Intruder(None, False, (), frozenset(), Character(), Gear())


def intruder(venue: Venue, name: str, record: CharacterRecord | None = None) -> Intruder:
    """A character with the changes in `record`. Without a record, the character as the game starts."""
    sheet, record = venue.characters[name], record or CharacterRecord()
    held = dict.fromkeys(sheet.gear, True) | record.gear | record.gear_for_now
    items = {gear: item for gear in sorted(held) if held[gear] and (item := venue.item(gear))}
    sneaking = sheet.sneaking if record.sneaking is None else record.sneaking
    knows = frozenset((*sheet.knows, *record.learnt))
    return Intruder(name, sneaking, tuple(items), knows, sheet, best(items.values()))


class Roster:
    def __init__(self, venue: Venue, state: State, clock: Clock, buffer: EventBuffer) -> None:
        self._venue, self._state, self._clock, self._buffer = venue, state, clock, buffer
        self.records = state.characters = {
            name: state.characters.get(name) or CharacterRecord() for name in sorted(venue.characters)
        }
        self._intruders: dict[str, Intruder] = {}
        self._parties: dict[str, tuple[Intruder, ...]] = {}

    def zone_of(self, name: str) -> str | None:
        record = self.records[name]
        zone = record.zone if record.placed else self._venue.characters[name].zone
        return zone if zone in self._venue.zones else None

    def intruder(self, name: str) -> Intruder:
        if name not in self._intruders:
            self._intruders[name] = intruder(self._venue, name, self.records[name])
        return self._intruders[name]

    def party(self, zone: str) -> tuple[Intruder, ...]:
        """The characters placed in the zone or nowhere, sorted by name. If there are none, the stranger."""
        if (party := self._parties.get(zone)) is None:
            present = (name for name in self.records if self.zone_of(name) in (zone, None))
            party = self._parties[zone] = tuple(map(self.intruder, present)) or (STRANGER,)
        return party

    def place(self, name: str, zone: str | None) -> None:
        self._parties.clear()
        record = self.records[name]
        record.placed, record.zone = True, zone

    def posture(self, name: str, sneaking: bool) -> None:
        self._change(name).sneaking = sneaking

    def learn(self, name: str, sensor: str) -> None:
        if sensor not in self.records[name].learnt:
            self._change(name).learnt.append(sensor)

    def grant(self, name: str, gear: str, for_ms: int | None = None) -> None:
        if reason := self._venue.why_unavailable(gear):
            raise Refusal(label(self._venue, "gear", gear) + reason.removeprefix(gear))
        self._equip(name, gear, True, for_ms)

    def revoke(self, name: str, gear: str, for_ms: int | None = None) -> None:
        self._equip(name, gear, False, for_ms)

    def end_loan(self, name: str, gear: str) -> None:
        """Ends a timed grant or revocation, and restores what it replaced."""
        record = self._change(name)
        was = record.gear_for_now.pop(gear, None)
        if (back := self._clock.restore(TimerKind.GEAR, f"{name}/{gear}")) is not None:
            record.gear_for_now[gear] = back
        if (held := gear in self.intruder(name).gear) != was:
            self._report(name, gear, held, "regains" if held else "runs out of")

    def reset(self) -> None:
        self._intruders.clear()
        self._parties.clear()
        self.records.update({name: CharacterRecord() for name in self.records})

    def _equip(self, name: str, gear: str, held: bool, for_ms: int | None) -> None:
        record = self._change(name)
        self._clock.override(
            TimerKind.GEAR, f"{name}/{gear}", record.gear_for_now.pop(gear, None), held, for_ms
        )
        (record.gear if for_ms is None else record.gear_for_now)[gear] = held
        self._report(name, gear, held, "gains" if held else "loses")

    def _report(self, name: str, gear: str, held: bool, verb: str) -> None:
        for_ms = self._clock.left(TimerKind.GEAR, f"{name}/{gear}")
        who, item = label(self._venue, "characters", name), label(self._venue, "gear", gear)
        reason = f"{who} {verb} {item}" + (f" for {rounded_duration(for_ms)}" if for_ms else "")
        self._buffer.add(GearChanged(*self._buffer.stamp(), name, gear, held, reason))

    def _change(self, name: str) -> CharacterRecord:
        """The record of a character who is about to change. What was cached about them is dropped."""
        self._intruders.pop(name, None)
        self._parties.clear()
        return self.records[name]
