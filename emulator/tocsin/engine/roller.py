"""Rolls come from the game's seed, from the mean of fixed dice, or from a player's real dice."""

from collections.abc import Collection

from tocsin.engine.event_buffer import Refusal
from tocsin.engine.labels import label
from tocsin.engine.state import OwnRoll, State
from tocsin.rules.dice import Dice
from tocsin.venue import Venue


class Roller:
    def __init__(self, venue: Venue, state: State) -> None:
        self._venue, self._state = venue, state
        self._fixed = venue.game.dice == "fixed"

    def roll(self, dice: Dice, key: str) -> int:
        """Within a game, the same key always has the same luck."""
        return dice.mean if self._fixed else dice.roll(f"{self._state.seed}/{key}".encode())

    def roll_for(self, character: str | None, dice: Dice, key: str) -> int:
        """A roll that a character makes. It is the player's own roll if one is waiting."""
        own = self.take(character, dice)
        return own.total if own else self.roll(dice, key)

    def hold(self, own: OwnRoll, possible: Collection[Dice]) -> None:
        """Keep a player's roll, in place of any earlier one, if some check could use it."""
        if not any(_fits(own, dice) for dice in possible):
            names = [str(dice) for dice in sorted(possible, key=lambda dice: (dice.sides, dice.count))]
            given = f"{own.total} on {own.dice}" if own.dice else f"a total of {own.total}"
            who = label(self._venue, "characters", own.character)
            raise Refusal(f"no check can use {given}: {who} rolls {', '.join(names) or 'no dice'} here")
        self._state.own_rolls[own.character] = own

    def withdraw(self, character: str, total: int | None) -> None:
        """Take back a roll that no check has used. With a total, it must be a roll of that total."""
        own = self._state.own_rolls.get(character)
        who = label(self._venue, "characters", character)
        if own is None:
            raise Refusal(f"{who} holds no roll: a check may have used it already")
        if total not in (None, own.total):
            raise Refusal(f"{who} holds a roll of {own.total}, not of {total}")
        del self._state.own_rolls[character]

    def is_kept_for_search(self, own: OwnRoll) -> bool:
        """Whether its character is in a search that takes time, and that will be able to use it."""
        return any(
            _fits(own, Dice(count, sides))
            for search in self._state.searches.values()
            if own.character in search.searchers
            for count, sides in search.dice.get(own.character, ())
        )

    def take(self, character: str | None, dice: Dice) -> OwnRoll | None:
        """The character's waiting roll, if these dice could have shown it and no search needs it."""
        own = self._state.own_rolls.get(character or "")
        if own is None or not _fits(own, dice) or self.is_kept_for_search(own):
            return None
        del self._state.own_rolls[own.character]
        return OwnRoll(own.character, own.total, str(dice))

    def reset(self) -> None:
        self._state.own_rolls.clear()


def _fits(own: OwnRoll, dice: Dice) -> bool:
    return own.dice in (None, str(dice)) and dice.lowest <= own.total <= dice.highest
