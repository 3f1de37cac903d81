"""Rounds: when a watcher rolls, and when the same dice are judged again.

A round's dice come from the seed, the watcher and the round's number alone, and within a round
only a worse outcome is told. So nothing depends on how often an input reports.

A detector stays high for a while after someone has left. So a stimulus that began with a character
is not blamed on a stranger in that round, nor in the next if it lasts into it.
"""

from collections.abc import Iterable
from dataclasses import replace

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.detection.rulings import Ruling, ruling
from tocsin.engine.detection.watchers import Contest, Scene, Watcher, watchers_of
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.events import Checked
from tocsin.engine.inputs import Inputs
from tocsin.engine.roller import Roller
from tocsin.engine.roster import STRANGER, Intruder, Roster
from tocsin.engine.state import OwnRoll, State, WatcherRecord
from tocsin.engine.systems.effects import Effects
from tocsin.engine.zones import WATCHING, Zones
from tocsin.rules.check import INTRUDER, Outcome
from tocsin.rules.dice import Dice
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState


class Rounds:
    def __init__(
        self,
        venue: Venue,
        state: State,
        clock: Clock,
        buffer: EventBuffer,
        zones: Zones,
        inputs: Inputs,
        roster: Roster,
        roller: Roller,
        effects: Effects,
    ) -> None:
        self._state, self._clock, self._buffer = state, clock, buffer
        self._zones, self._inputs, self._roster = zones, inputs, roster
        self._roller, self._effects = roller, effects
        self.watchers = watchers_of(venue)
        self.records = state.watchers = {
            name: state.watchers.get(name) or WatcherRecord() for name in self.watchers
        }
        self._unrehearsed = set(self.watchers)
        self._last_scenes: dict[str, Scene] = {}
        self._rehearsed: dict[str, tuple[tuple[tuple[Intruder, ...], Scene], Ruling]] = {}
        self._judged: dict[str, Contest] = {}
        self.by_input: dict[str, list[Watcher]] = {name: [] for name in venue.inputs}
        self.by_zone: dict[str, list[Watcher]] = {name: [] for name in venue.zones}
        for watcher in self.watchers.values():
            self.by_zone[watcher.zone].append(watcher)
            for name in dict.fromkeys(watcher.inputs):
                self.by_input[name].append(watcher)
            if self.records[watcher.name].open and not watcher.per_visit:
                self._time_visit(watcher, present=False)  # an edit of the venue may have ended its visits

    def review(self, watchers: Iterable[Watcher]) -> None:
        """Let these watchers react to things as they now stand. A second review changes nothing."""
        state = self._state
        for watcher in watchers:
            record, zone = self.records[watcher.name], self._zones.records[watcher.zone]
            level, distance_mm, source = self._strongest(watcher)
            if (
                level
                and zone.state in WATCHING
                and not (state.paused or state.walk_test or zone.in_grace or record.bypassed)
            ):
                self._watch(watcher, record, self._scene(watcher, record, level, distance_mm), source)
                if level in watcher.deafened_by:
                    record.deafened = True
            if not record.open:
                record.accounted_for = 0
            elif watcher.per_visit:
                self._time_visit(watcher, present=level > 0)

    def guarding(self, zone: str | None) -> Iterable[Watcher]:
        """A zone's watchers or, with no zone, all."""
        return self.by_zone[zone] if zone else self.watchers.values()

    def end(self, name: str) -> None:
        record = self.records[name]
        record.open, record.worst = False, None
        record.accounted_for = max(0, record.accounted_for - 1)
        self._unrehearsed.add(name)

    def rehearse(self) -> None:
        """Rule ahead on each resting watcher's next round, supposing that it begins as the last did.

        The dice are keyed, so this changes no verdict. It takes the work off the path from an edge
        to its verdict, where after a quiet spell every line runs from cold caches.
        """
        while self._unrehearsed:
            watcher = self.watchers[name := self._unrehearsed.pop()]
            if (record := self.records[name]).open:
                continue
            last = self._last_scenes.get(name) or Scene(1, watcher.distance(None))
            party = self._roster.party(watcher.zone)
            scene = self._scene(watcher, record, last.level, last.distance_mm)
            if contest := watcher.contest(party, scene):
                rolls = self._rolls(watcher, record.round + 1, contest, None)
                self._rehearsed[name] = (party, scene), ruling(watcher, party, scene, contest, rolls)

    def end_in(self, zone: str | None) -> None:
        """Disarming ends a zone's rounds, so that no old verdict shields anyone once it is armed again."""
        for watcher in self.guarding(zone):
            self._clock.stop(TimerKind.ROUND, watcher.name)
            self.end(watcher.name)

    def bypass(self, name: str, on: bool, for_ms: int | None = None) -> None:
        self._clock.cover(TimerKind.WATCHER_BYPASS, name, self.records[name].bypassed, on, for_ms)
        self.records[name].bypassed = on

    def end_bypass(self, name: str) -> None:
        self.records[name].bypassed = bool(self._clock.uncover(TimerKind.WATCHER_BYPASS, name))

    def dice_of(self, who: Intruder) -> set[Dice]:
        """What the character might roll against these watchers, were they to sneak."""
        who = replace(who, sneaking=True)
        pools = (
            watcher.dice_of(who, Scene(1, watcher.distance(None), modifier=watcher.modifier(self._effects)))
            for watcher in self.watchers.values()
        )
        return {dice for dice in pools if dice}

    def reset(self) -> None:
        self.records.update({name: WatcherRecord() for name in self.records})
        self._rehearsed.clear()  # the seed has changed
        self._unrehearsed.update(self.watchers)

    def _scene(self, watcher: Watcher, record: WatcherRecord, level: int, distance_mm: int) -> Scene:
        if record.open:
            return Scene(level, distance_mm, record.suspicious, record.modifier, record.deafened)
        suspicious = self._zones.records[watcher.zone].state is ZoneState.SUSPICIOUS
        return Scene(level, distance_mm, suspicious, watcher.modifier(self._effects), record.deafened)

    def _strongest(self, watcher: Watcher) -> tuple[int, int, str]:
        """The level, range and name of the watcher's strongest, then nearest, input."""
        best = (0, 0, "")
        for name in watcher.inputs:
            level, measured_mm = self._inputs.stimulus(name)
            if level and level >= best[0]:
                distance_mm = watcher.distance(measured_mm)
                if level > best[0] or distance_mm < best[1]:
                    best = (level, distance_mm, name)
        return best

    def _time_visit(self, watcher: Watcher, present: bool) -> None:
        if present:
            self._clock.stop(TimerKind.ROUND, watcher.name)
        elif self._clock.left(TimerKind.ROUND, watcher.name) is None:
            self._clock.start(TimerKind.ROUND, watcher.name, watcher.round_ms)

    def _watch(self, watcher: Watcher, record: WatcherRecord, scene: Scene, source: str) -> None:
        if record.worst is Outcome.DETECTED:
            return
        party = self._roster.party(watcher.zone)
        if record.accounted_for and party[0] is STRANGER:
            if not record.open:
                self._open(watcher, record, scene)
            return
        premise, ruled = self._rehearsed.get(watcher.name, (None, None))
        if self._state.own_rolls or premise != (party, scene):
            ruled = None
        if (contest := ruled.contest if ruled else watcher.contest(party, scene)) is None:
            return
        if contest.intruder.name:
            record.accounted_for = 2
        if not record.open:
            self._open(watcher, record, scene)
            if self._state.own_rolls:
                record.own_roll = self._take_own_roll(contest, scene)
        if record.worst is not None and contest == self._judged.get(watcher.name):
            return
        self._judged[watcher.name] = contest
        if ruled is None:
            rolls = self._rolls(watcher, record.round, contest, record.own_roll)
            if record.worst is not None and contest.check.judge(rolls).rank <= record.worst.rank:
                return
            ruled = ruling(watcher, party, scene, contest, rolls)
        check = Checked(*self._buffer.stamp(), input=source, round=record.round, **ruled.fields)
        record.worst, self._state.played = check.outcome, True
        self._buffer.add(check)
        self._zones.hear(check)
        watcher.follow_up(check, scene, self._effects)

    def _rolls(self, watcher: Watcher, round_: int, contest: Contest, own: OwnRoll | None) -> dict[str, int]:
        dice, key = contest.check.dice, f"{watcher.name}/{round_}/"
        rolls = {role: self._roller.roll(pool, key + role) for role, pool in dice.items()}
        # A player's roll speaks only for their own character, and only on the dice that they threw.
        if own and (own.character, own.dice) == (contest.intruder.name, str(dice.get(INTRUDER))):
            rolls[INTRUDER] = own.total
        return rolls

    def _open(self, watcher: Watcher, record: WatcherRecord, scene: Scene) -> None:
        self._rehearsed.pop(watcher.name, None)
        self._last_scenes[watcher.name] = scene
        record.round += 1
        record.open, record.suspicious, record.modifier = True, scene.suspicious, scene.modifier
        self._clock.start(TimerKind.ROUND, watcher.name, watcher.round_ms)
        record.own_roll = None

    def _take_own_roll(self, contest: Contest, scene: Scene) -> OwnRoll | None:
        who, dice = contest.intruder, contest.check.dice.get(INTRUDER)
        return self._roller.take(who.name, dice) if dice and scene.lets_sneak(who) else None
