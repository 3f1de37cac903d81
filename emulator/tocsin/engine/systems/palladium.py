"""The adapter of Palladium's games, where a roll of 00 distracts one side for a round."""

from msgspec import Struct

from tocsin.engine.detection.watchers import Scene, SentryWatcher
from tocsin.engine.events import Checked
from tocsin.engine.roster import Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems.effects import Effect, Effects
from tocsin.rules import palladium
from tocsin.rules.check import Check, Verdict
from tocsin.venue.commands import SearchAction

SENTRIES, PARTY = "sentries", "party"
"""The sides that can blunder."""


class Blunder(Struct):
    """Somebody on one side has drawn attention to themselves, `until` a time in the game."""

    zone: str
    side: str
    who: str
    size: int
    until: int


class Record(Struct):
    blunders: list[Blunder] = []


class Blunders(Effect[Record]):
    record_type = Record

    def add(self, zone: str, side: str, who: str, size: int) -> None:
        until = self._game.state.game_ms + palladium.ROUND_MS
        self.record.blunders = [*self._active(), Blunder(zone, side, who, size, until)]

    def distraction(self, zone: str, side: str, apart_from: str | None = None) -> int:
        """The size of the largest blunder on that side that still has an effect."""
        here = (blunder for blunder in self._active() if blunder.zone == zone and blunder.side == side)
        return max((blunder.size for blunder in here if blunder.who != apart_from), default=0)

    def _active(self) -> list[Blunder]:
        return [blunder for blunder in self.record.blunders if blunder.until > self._game.state.game_ms]


class Sentry(SentryWatcher[palladium.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return palladium.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(palladium.Character),
            sneaking=scene.lets_sneak(intruder),
            searching=scene.suspicious,
            blunder=scene.modifier,
        )

    def modifier(self, effects: Effects) -> int:
        blunders = effects.of(Blunders)
        return blunders.distraction(self.zone, PARTY) - blunders.distraction(self.zone, SENTRIES, self.name)

    def follow_up(self, check: Checked, scene: Scene, effects: Effects) -> None:
        if check.degree == palladium.BLUNDER:
            effects.of(Blunders).add(self.zone, SENTRIES, self.name, self._sheet.distraction)


class Search(SearchRule[palladium.Hidden]):
    rerolls = True

    def check(self, who: Intruder, action: SearchAction, tries: int, effects: Effects) -> Check:
        blunder = -effects.of(Blunders).distraction(self.table.zone, PARTY, who.name)
        return palladium.search_check(who.sheet.sheet_for(palladium.Character), self._sheet, blunder=blunder)

    def takes_ms(self, action: SearchAction) -> int:
        return palladium.ROUND_MS

    def follow_up(self, who: Intruder, verdict: Verdict, effects: Effects) -> None:
        if verdict.degree == palladium.BLUNDER:
            size = who.sheet.sheet_for(palladium.Character).distraction
            effects.of(Blunders).add(self.table.zone, PARTY, who.name or "", size)
