"""The adapter of Urutsk, where a sentry follows a figure that it has spotted, and the figure may notice."""

from typing import cast

from msgspec import Struct

from tocsin.engine.clock import TimerKind
from tocsin.engine.detection.watchers import Scene, SentryWatcher
from tocsin.engine.events import Checked, Watched
from tocsin.engine.roster import STRANGER, Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems.effects import Effect, Effects
from tocsin.rules import urutsk
from tocsin.rules.check import WATCHER, Check, Outcome
from tocsin.rules.dice import Dice
from tocsin.venue.commands import SearchAction


class Observation(Struct):
    """A sentry that is following a figure."""

    sentry: str
    character: str | None
    since: int
    noticed: bool = False


class Record(Struct):
    observations: dict[str, Observation] = {}
    """By the name of their timer."""
    bonuses: dict[str, int] = {}
    """By sentry: what observing has earned it for its next round."""


class Observations(Effect[Record]):
    record_type = Record

    def start(self, sentry: str, character: str | None) -> None:
        name = f"{sentry}/{character or ''}"
        if name not in self.record.observations:
            self.record.observations[name] = Observation(sentry, character, self._game.state.game_ms)
            self._advance(name)

    def bonus(self, sentry: str) -> int:
        return self.record.bonuses.get(sentry, 0)

    def spend_bonus(self, sentry: str, bonus: int) -> None:
        """A larger bonus, earned after the round opened, is kept for the next round."""
        if self.bonus(sentry) == bonus:
            self.record.bonuses.pop(sentry, None)

    def stand_down(self, zone: str | None) -> None:
        for name, observation in list(self.record.observations.items()):
            sentry = self._game.venue.sentries.get(observation.sentry)
            if sentry is None or zone in (None, sentry.zone):
                del self.record.observations[name]
                self.record.bonuses.pop(observation.sentry, None)
                self._game.clock.stop(TimerKind.OBSERVATION, name)

    def expire(self, timer: TimerKind, name: str) -> None:
        if timer is TimerKind.OBSERVATION:
            self._advance(name)

    def _advance(self, name: str) -> None:
        """At the start, and after each unit of time, the sentry's bonus grows and its target may notice."""
        game, observation = self._game, self.record.observations[name]
        sentry = game.venue.sentries.get(observation.sentry)
        known = observation.character is None or observation.character in game.venue.characters
        if not (sentry and sentry.system == self._system and known):  # The venue file has been edited.
            del self.record.observations[name]
            return
        elapsed_ms = game.state.game_ms - observation.since
        bonus = urutsk.observation_bonus(elapsed_ms)
        self.record.bonuses[observation.sentry] = max(bonus, self.bonus(observation.sentry))
        if bonus < len(urutsk.TIME_UNITS_MS):
            game.clock.start(TimerKind.OBSERVATION, name, urutsk.TIME_UNITS_MS[bonus] - elapsed_ms)
        if not observation.noticed:
            observation.noticed = self._notices(observation)

    def _notices(self, observation: Observation) -> bool:
        game, name = self._game, observation.character
        table = game.venue.sentries[observation.sentry]
        sheet = cast(urutsk.Sentry, table.sheet)
        who = game.roster.intruder(name) if name else STRANGER
        check = urutsk.notice_check(who.sheet.sheet_for(urutsk.Character), sheet)
        key = f"notice/{observation.sentry}/{name or ''}/{game.state.game_ms}"
        rolls = {WATCHER: game.roller.roll_for(name, check.dice[WATCHER], key)}
        verdict = check.explain(rolls)
        if verdict.outcome is not Outcome.DETECTED:
            return False  # An event about the failure would tell the players that they are watched.
        stake = urutsk.STAKES[sheet.stake]
        observer = f"{table.label or observation.sentry} ({stake.colour}: {stake.manner})"
        game.buffer.add(
            Watched(
                *game.buffer.stamp(),
                zone=table.zone,
                watcher=observation.sentry,
                character=name,
                stake=sheet.stake,
                colour=stake.colour,
                expense=stake.expense,
                prepared=True,
                dice=rolls,
                terms=verdict.terms,
                reason=f"{who.label} noticed being watched by {observer}: {verdict.working}",
            )
        )
        return True


class Sentry(SentryWatcher[urutsk.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return urutsk.sentry_check(self._sheet, distance_mm=scene.distance_mm, observation=scene.modifier)

    def modifier(self, effects: Effects) -> int:
        return effects.of(Observations).bonus(self.name)

    def follow_up(self, check: Checked, scene: Scene, effects: Effects) -> None:
        effects.of(Observations).spend_bonus(self.name, scene.modifier)
        if check.outcome is Outcome.DETECTED:
            effects.of(Observations).start(self.name, check.character)

    def dice_of(self, intruder: Intruder, scene: Scene) -> Dice:
        """The target rolls only to notice that it is being observed."""
        return urutsk.notice_check(intruder.sheet.sheet_for(urutsk.Character), self._sheet).dice[WATCHER]


class Search(SearchRule[urutsk.Hidden]):
    def check(self, who: Intruder, action: SearchAction, tries: int, effects: Effects) -> Check:
        sheet = who.sheet.sheet_for(urutsk.Character)
        return urutsk.search_check(sheet, self._sheet, distance_mm=self._distance_mm)
