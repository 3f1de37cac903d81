"""Searching for hidden objects.

Some games settle a search at once. In others it takes time, and is an `ActiveSearch` until its timer ends.
A searcher's roll is kept, so searching again gains nothing unless the object's game allows a new roll.
An object is found once, by one character, and stays found until a reset.
"""

from functools import partial
from typing import Any, NamedTuple

from tocsin.engine.clock import TimerKind
from tocsin.engine.detection.watchers import chance
from tocsin.engine.event_buffer import Refusal
from tocsin.engine.events import Found, Searched, Searching
from tocsin.engine.labels import label
from tocsin.engine.roster import Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.state import ActiveSearch, Attempt
from tocsin.engine.systems.adapters import search_rules_of
from tocsin.engine.systems.effects import Effects, GameContext
from tocsin.rules.check import INTRUDER, WATCHER, Check, Outcome, Verdict
from tocsin.rules.dice import Dice
from tocsin.schema.units import readable_duration, rounded_duration
from tocsin.venue.commands import Search

_PASSIVE = "passive"


class _Result(NamedTuple):
    rule: SearchRule[Any]
    check: Check
    rolls: dict[str, int]
    verdict: Verdict
    repeated: bool = False


def _attempt_key(name: str, search: ActiveSearch, rule: SearchRule[Any]) -> str:
    return f"search/{name}/{search.zone}/{rule.attempt_name(search.action)}"


class Searches:
    def __init__(self, game: GameContext, effects: Effects) -> None:
        self._venue, self._state, self._clock, self._buffer, self._roster, self._roller = game
        self._effects = effects
        self._rules = search_rules_of(game.venue)
        for leader in game.state.searches.keys() - game.roster.records.keys():  # No longer in the venue file.
            del game.state.searches[leader]
            game.clock.stop(TimerKind.SEARCH, leader)

    def search(self, command: Search) -> None:
        name = command.character
        search = self._search_for(command)
        self._state.played = True
        noticed = self._notice(name, search.zone)
        sought = self._sought(search)
        self._resolve(search, [rule for rule in sought if not rule.takes_ms(search.action)])
        if takes_ms := max((rule.takes_ms(search.action) for rule in sought), default=0):
            search.dice = {searcher: self._final_dice(searcher, search) for searcher in search.searchers}
            self._state.searches[name] = search
            self._clock.start(TimerKind.SEARCH, name, takes_ms)
            reason = f"{self._roster.intruder(name).label} searches for {readable_duration(takes_ms)}"
            self._buffer.add(
                Searching(
                    *self._buffer.stamp(),
                    search.zone,
                    name,
                    search.object,
                    search.action,
                    takes_ms / 1000,
                    reason,
                )
            )
        elif not sought and not noticed:
            self._find_nothing(search, "found nothing: nothing is hidden here")

    def finish(self, name: str) -> None:
        """Settles a search whose time has passed."""
        search = self._state.searches.pop(name)
        if sought := self._sought_slowly(search):
            self._resolve(search, sought)
        else:
            self._find_nothing(search, "found nothing: somebody else was quicker")

    def arrive(self, name: str) -> None:
        """A character has been placed: they leave any search elsewhere, and may notice things here."""
        if not self._rules or (zone := self._roster.zone_of(name)) is None:
            return
        for leader, search in list(self._state.searches.items()):
            if search.zone != zone and name == leader:
                self._clock.stop(TimerKind.SEARCH, name)
                self._find_nothing(self._state.searches.pop(name), "left before the search was done")
            elif search.zone != zone and name in search.searchers:
                search.searchers.remove(name)
        self._notice(name, zone)

    def dice_of(self, who: Intruder) -> set[Dice]:
        """What the character might roll in a search."""
        checks = (rule.check(who, "sense", 1, self._effects) for rule in self._rules.values())
        return {check.dice[WATCHER] for check in checks if check.dice}

    def reset(self) -> None:
        self._state.found.clear()
        self._state.attempts.clear()
        self._state.searches.clear()

    def _search_for(self, command: Search) -> ActiveSearch:
        """Raises Refusal if the search is not possible."""
        state, zones = self._state, self._venue.zones
        table = self._venue.objects[command.object] if command.object else None
        who, where, what = (partial(label, self._venue, kind) for kind in ("characters", "zones", "objects"))
        if state.paused:
            raise Refusal("the game is paused: resume it first")
        if command.object in state.found:
            raise Refusal(f"{who(state.found[command.object])} has already found {what(command.object)}")
        zone = command.zone or self._roster.zone_of(command.character) or (table.zone if table else None)
        if zone is None and len(zones) > 1:
            raise Refusal(f"{who(command.character)} is not placed in a zone: say which zone to search")
        zone = zone or next(iter(zones))
        if command.object and table and table.zone != zone:
            raise Refusal(f"{what(command.object)} is hidden in {where(table.zone)}, not in {where(zone)}")
        searchers = list(dict.fromkeys((command.character, *command.helpers)))
        for name in searchers:
            if (there := self._roster.zone_of(name)) and there != zone:
                raise Refusal(f"{who(name)} is in {where(there)}: move them to {where(zone)} first")
            for leader, search in state.searches.items():
                if name in search.searchers:
                    left = rounded_duration(self._clock.left(TimerKind.SEARCH, leader) or 0)
                    raise Refusal(f"{who(name)} is still searching, for another {left}")
        action = command.action or ("something" if table else "area")
        return ActiveSearch(zone, action, command.object, searchers)

    def _hidden_in(self, zone: str) -> list[SearchRule[Any]]:
        found = self._state.found
        return [rule for name, rule in self._rules.items() if rule.table.zone == zone and name not in found]

    def _sought(self, search: ActiveSearch) -> list[SearchRule[Any]]:
        return [rule for rule in self._hidden_in(search.zone) if search.object in (None, rule.name)]

    def _sought_slowly(self, search: ActiveSearch) -> list[SearchRule[Any]]:
        return [rule for rule in self._sought(search) if rule.takes_ms(search.action)]

    def _final_dice(self, name: str, search: ActiveSearch) -> list[tuple[int, int]]:
        """The dice that a searcher will roll at the end. An earlier roll that still counts needs none."""
        who = self._roster.intruder(name)
        pools = set()
        for rule in self._sought_slowly(search):
            attempt = self._state.attempts.get(_attempt_key(name, search, rule), Attempt())
            dice = rule.check(who, search.action, attempt.tries + 1, self._effects).dice.get(WATCHER)
            if dice and (rule.rerolls or attempt.total is None):
                pools.add((dice.count, dice.sides))
        return sorted(pools)

    def _notice(self, name: str, zone: str) -> bool:
        """Finds the objects that need no search. Returns whether there were any."""
        who = self._roster.intruder(name)
        before = len(self._state.found)
        for rule in self._hidden_in(zone):
            if (check := rule.passive(who)) and check.judge({}) is Outcome.DETECTED:
                self._find(name, _PASSIVE, _Result(rule, check, {}, check.explain({})), None)
        return len(self._state.found) > before

    def _resolve(self, search: ActiveSearch, sought: list[SearchRule[Any]]) -> None:
        for name in search.searchers:
            sought = [rule for rule in sought if rule.name not in self._state.found]
            if not sought or name not in self._roster.records:
                continue
            results = self._roll(name, search, sought)
            finds = sum(result.verdict.outcome is Outcome.DETECTED for result in results)
            anything_left = len(self._hidden_in(search.zone)) > finds
            for result in results:
                if result.verdict.outcome is Outcome.DETECTED:
                    reported = result.rule.reports_what_is_left(search.action, result.verdict)
                    self._find(name, search.action, result, anything_left if reported else None)
                else:
                    self._miss(name, search.action, result)

    def _roll(self, name: str, search: ActiveSearch, sought: list[SearchRule[Any]]) -> list[_Result]:
        """One roll for each game, against all of that game's objects."""
        who = self._roster.intruder(name)
        results = []
        repeated: dict[str, bool] = {}
        for rule in sought:
            key = _attempt_key(name, search, rule)
            attempt = self._state.attempts.setdefault(key, Attempt())
            if key not in repeated:
                attempt.tries += 1
                attempt.total = None if rule.rerolls else attempt.total
                repeated[key] = attempt.total is not None
            check = rule.check(who, search.action, attempt.tries, self._effects)
            rolls = {}
            if dice := check.dice.get(WATCHER):
                attempt.total = attempt.total or self._roller.roll_for(name, dice, f"{key}/{attempt.tries}")
                rolls[WATCHER] = attempt.total
            if dice := check.dice.get(INTRUDER):
                rolls[INTRUDER] = self._roller.roll(dice, f"{key}/against/{rule.name}")
            results.append(_Result(rule, check, rolls, check.explain(rolls), repeated[key] and bool(rolls)))
            rule.follow_up(who, results[-1].verdict, self._effects)
        return results

    def _find(self, name: str, action: str, result: _Result, anything_left: bool | None) -> None:
        table = result.rule.table
        self._state.found[result.rule.name] = name
        fields = self._fields(name, action, result, "noticed" if action == _PASSIVE else "found")
        if table.reveals:
            sensors = (label(self._venue, "watchers", sensor) for sensor in table.reveals)
            fields["reason"] += f"; it reveals {', '.join(sensors)}"
        if anything_left is not None:
            fields["reason"] += f"; critical: {'more is' if anything_left else 'nothing else is'} hidden here"
        self._buffer.add(
            Found(
                *self._buffer.stamp(),
                **fields,
                reveals=table.reveals,
                grants=table.grants,
                anything_left=anything_left,
            )
        )
        for sensor in table.reveals:
            self._roster.learn(name, sensor)
        for gear in table.grants:
            self._roster.grant(name, gear)

    def _miss(self, name: str, action: str, result: _Result) -> None:
        outcome, verb = result.verdict.outcome, "missed"
        if outcome is Outcome.NEAR_MISS:
            verb = "had a partial impression of" if action == "sense" else "nearly found"
        self._buffer.add(
            Searched(*self._buffer.stamp(), **self._fields(name, action, result, verb), outcome=outcome)
        )

    def _fields(self, name: str, action: str, result: _Result, verb: str) -> dict[str, Any]:
        rule, check, rolls, verdict, repeated = result
        reason = f"{self._roster.intruder(name).label} {verb} {rule.label}: {verdict.working}"
        return {
            "zone": rule.table.zone,
            "character": name,
            "object": rule.name,
            "action": action,
            "probability": float(chance(check, self._venue.game.dice == "fixed")),
            "dice": rolls,
            "terms": verdict.terms,
            "degree": verdict.degree,
            "reason": f"{reason}; the earlier roll stands" if repeated else reason,
        }

    def _find_nothing(self, search: ActiveSearch, why: str) -> None:
        name = search.searchers[0]
        reason = f"{self._roster.intruder(name).label} {why}"
        self._buffer.add(
            Searched(
                *self._buffer.stamp(),
                zone=search.zone,
                character=name,
                object=None,
                action=search.action,
                probability=0,
                dice={},
                terms={},
                degree=None,
                reason=reason,
                outcome=Outcome.EVADED,
            )
        )
