"""Rounds decide when a watcher rolls.

A round opens when one of a watcher's inputs is active and its zone is being watched. It lasts for the
venue's `round` or, for a sensor of presence, until the inputs have been still for that long. If an input is
still active when the round ends, the next round opens at once.

The dice of a round depend only on the game's seed, the watcher and the round's number. The engine calls
`review` after anything that could matter: a reading, a command or a timer. If the circumstances have
changed, the same dice are judged again, and a new verdict is reported only if its outcome is worse for the
intruder. So a detector that reports a hundred times in a round is no more dangerous than one that reports
once. Whether the zone was suspicious, and the lingering effects, are fixed when the round opens.

A detector stays active for a while after somebody has left. So activity that began with a known character
is not blamed on a stranger in that round, nor in the next round if it lasts that long.
"""

from collections.abc import Iterable
from dataclasses import replace

from tocsin.engine.clock import TimerKind
from tocsin.engine.detection.watchers import Contest, Scene, Watcher
from tocsin.engine.events import Checked
from tocsin.engine.inputs import Inputs
from tocsin.engine.roster import STRANGER, Intruder
from tocsin.engine.state import OwnRoll, WatcherRecord
from tocsin.engine.systems.adapters import watchers_of
from tocsin.engine.systems.effects import Effects, GameContext
from tocsin.engine.zones import WATCHING, Zones
from tocsin.rules.check import INTRUDER, Outcome
from tocsin.rules.dice import Dice
from tocsin.venue.game.zones import ZoneState

_VERBS = {Outcome.DETECTED: "detected", Outcome.NEAR_MISS: "nearly noticed", Outcome.EVADED: "missed"}


class Rounds:
    def __init__(self, game: GameContext, effects: Effects, zones: Zones, inputs: Inputs) -> None:
        venue, self._state, self._clock, self._buffer, self._roster, self._roller = game
        self._effects, self._zones, self._inputs = effects, zones, inputs
        self.watchers = watchers_of(venue)
        self.records = game.state.watchers = {
            name: game.state.watchers.get(name) or WatcherRecord() for name in self.watchers
        }
        self.by_input: dict[str, list[Watcher]] = {name: [] for name in venue.inputs}
        self.by_zone: dict[str, list[Watcher]] = {name: [] for name in venue.zones}
        for watcher in self.watchers.values():
            self.by_zone[watcher.zone].append(watcher)
            for name in dict.fromkeys(watcher.inputs):
                self.by_input[name].append(watcher)
            if self.records[watcher.name].open and not watcher.per_visit:
                self._time_visit(watcher, present=False)  # It may have rolled per visit before an edit.

    def review(self, watchers: Iterable[Watcher]) -> None:
        """Lets these watchers react to the present state. A second review changes nothing."""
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
                if watcher.is_deafened_by(level):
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
        record.open = False
        record.worst = None
        record.accounted_for = max(0, record.accounted_for - 1)

    def end_in(self, zone: str | None) -> None:
        """Ends a disarmed zone's rounds, so that no old verdict protects anyone once it is armed again."""
        for watcher in self.guarding(zone):
            self._clock.stop(TimerKind.ROUND, watcher.name)
            self.end(watcher.name)

    def bypass(self, name: str, on: bool, for_ms: int | None = None) -> None:
        self._clock.override(TimerKind.WATCHER_BYPASS, name, self.records[name].bypassed, on, for_ms)
        self.records[name].bypassed = on

    def end_bypass(self, name: str) -> None:
        self.records[name].bypassed = bool(self._clock.restore(TimerKind.WATCHER_BYPASS, name))

    def dice_of(self, who: Intruder) -> set[Dice]:
        """What the character might roll against these watchers, when sneaking."""
        who = replace(who, sneaking=True)
        pools = (
            watcher.dice_of(who, Scene(1, watcher.distance(None), modifier=watcher.modifier(self._effects)))
            for watcher in self.watchers.values()
        )
        return {dice for dice in pools if dice}

    def reset(self) -> None:
        self.records.update({name: WatcherRecord() for name in self.records})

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
        if (contest := watcher.contest(party, scene)) is None:
            return
        if contest.intruder.name:
            record.accounted_for = 2
        if not record.open:
            self._open(watcher, record, scene)
            record.own_roll = self._take_own_roll(contest, scene)
        rolls = self._rolls(watcher, record, contest)
        if record.worst is not None and contest.check.judge(rolls).rank <= record.worst.rank:
            return
        check = self._event(watcher, scene, source, contest, rolls)
        record.worst = check.outcome
        self._state.played = True
        self._buffer.add(check)
        self._zones.apply_verdict(check)
        watcher.follow_up(check, scene, self._effects)

    def _event(
        self, watcher: Watcher, scene: Scene, source: str, contest: Contest, rolls: dict[str, int]
    ) -> Checked:
        who, verdict = contest.intruder, contest.check.explain(rolls)
        reason = f"{watcher.label} {_VERBS[verdict.outcome]} {who.label}: {verdict.working}"
        if scene.level == 2 and who.sneaking and watcher.allows_stealth(who, scene):
            reason += "; too loud to sneak"
        identified: tuple[Intruder, ...] = ()
        if watcher.reads_dna and verdict.outcome is Outcome.DETECTED and who.name:
            identified = self._roster.party(watcher.zone)
            reason += f"; DNA names {', '.join(present.label for present in identified)}"
        return Checked(
            *self._buffer.stamp(),
            zone=watcher.zone,
            watcher=watcher.name,
            character=who.name,
            input=source,
            round=self.records[watcher.name].round,
            outcome=verdict.outcome,
            probability=contest.probability,
            level=scene.level,
            distance_m=scene.distance_mm / 1000,
            dice=rolls,
            terms=verdict.terms,
            degree=verdict.degree,
            gear=who.gear,
            identified=tuple(present.name for present in identified if present.name),
            reason=reason,
        )

    def _rolls(self, watcher: Watcher, record: WatcherRecord, contest: Contest) -> dict[str, int]:
        dice, own = contest.check.dice, record.own_roll
        key = f"{watcher.name}/{record.round}/"
        rolls = {role: self._roller.roll(pool, key + role) for role, pool in dice.items()}
        # A player's roll counts only for their own character, and only on the dice that they threw.
        if own and (own.character, own.dice) == (contest.intruder.name, str(dice.get(INTRUDER))):
            rolls[INTRUDER] = own.total
        return rolls

    def _open(self, watcher: Watcher, record: WatcherRecord, scene: Scene) -> None:
        record.round += 1
        record.open = True
        record.suspicious, record.modifier = scene.suspicious, scene.modifier
        self._clock.start(TimerKind.ROUND, watcher.name, watcher.round_ms)
        record.own_roll = None

    def _take_own_roll(self, contest: Contest, scene: Scene) -> OwnRoll | None:
        who, dice = contest.intruder, contest.check.dice.get(INTRUDER)
        return self._roller.take(who.name, dice) if dice and scene.lets_sneak(who) else None
