"""Searching for hidden objects.

A searcher's roll is kept, so asking again gains nothing unless the object's game says so.
An object is found once, by one character, until a reset.
"""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.detection.watchers import mean_rolls
from tocsin.engine.event_buffer import EventBuffer, Refusal
from tocsin.engine.events import Found, Searched, Searching
from tocsin.engine.labels import label
from tocsin.engine.roller import Roller
from tocsin.engine.roster import Intruder, Roster
from tocsin.engine.state import ActiveSearch, Attempt, State
from tocsin.engine.systems.effects import Effects
from tocsin.rules.check import INTRUDER, WATCHER, Check, Outcome, Verdict, odds
from tocsin.rules.dice import Dice
from tocsin.schema.units import readable_duration, rounded_duration
from tocsin.venue import Venue
from tocsin.venue.commands import Search

if TYPE_CHECKING:
    from tocsin.engine.search.search_rules import Quarry

_PASSIVE = "passive"


class _Result(NamedTuple):
    quarry: "Quarry[Any]"
    check: Check
    rolls: dict[str, int]
    verdict: Verdict
    repeated: bool = False


def _attempt_key(name: str, hunt: ActiveSearch, quarry: "Quarry[Any]") -> str:
    return f"search/{name}/{hunt.zone}/{quarry.attempt(hunt.action)}"


class Searches:
    def __init__(
        self,
        venue: Venue,
        state: State,
        clock: Clock,
        buffer: EventBuffer,
        roster: Roster,
        roller: Roller,
        effects: Effects,
    ) -> None:
        self._venue, self._state, self._clock, self._buffer = venue, state, clock, buffer
        self._roster, self._roller, self._effects = roster, roller, effects
        self._quarries: Mapping[str, Quarry[Any]] = {}
        if venue.objects:  # this loads all five games, which most venues can do without
            from tocsin.engine.search.search_rules import quarries_of

            self._quarries = quarries_of(venue)
        for leader in state.hunts.keys() - roster.records.keys():  # edited out of the venue
            del state.hunts[leader]
            clock.stop(TimerKind.SEARCH, leader)

    def search(self, command: Search) -> None:
        name, hunt = command.character, self._hunt_for(command)
        self._state.played = True
        noticed = self._glance(name, hunt.zone)
        sought = self._sought(hunt)
        self._resolve(hunt, [quarry for quarry in sought if not quarry.takes_ms(hunt.action)])
        if takes_ms := max((quarry.takes_ms(hunt.action) for quarry in sought), default=0):
            hunt.dice = {searcher: self._dice_to_come(searcher, hunt) for searcher in hunt.searchers}
            self._state.hunts[name] = hunt
            self._clock.start(TimerKind.SEARCH, name, takes_ms)
            reason = f"{self._roster.intruder(name).label} searches for {readable_duration(takes_ms)}"
            self._buffer.add(
                Searching(
                    *self._buffer.stamp(), hunt.zone, name, hunt.object, hunt.action, takes_ms / 1000, reason
                )
            )
        elif not sought and not noticed:
            self._come_up_empty(hunt, "found nothing: nothing is hidden here")

    def finish(self, name: str) -> None:
        """The time that a search takes is up."""
        hunt = self._state.hunts.pop(name)
        if sought := self._sought_slowly(hunt):
            self._resolve(hunt, sought)
        else:
            self._come_up_empty(hunt, "found nothing: somebody else was quicker")

    def arrive(self, name: str) -> None:
        """A character has been placed: they leave any search elsewhere, and may notice things here."""
        if not self._quarries or (zone := self._roster.zone_of(name)) is None:
            return
        for leader, hunt in list(self._state.hunts.items()):
            if hunt.zone != zone and name == leader:
                self._clock.stop(TimerKind.SEARCH, name)
                self._come_up_empty(self._state.hunts.pop(name), "left before the search was done")
            elif hunt.zone != zone and name in hunt.searchers:
                hunt.searchers.remove(name)
        self._glance(name, zone)

    def dice_of(self, who: Intruder) -> set[Dice]:
        """What the character might roll in a search."""
        checks = (quarry.check(who, "sense", 1, self._effects) for quarry in self._quarries.values())
        return {check.dice[WATCHER] for check in checks if check.dice}

    def reset(self) -> None:
        state = self._state
        state.found, state.attempts, state.hunts = {}, {}, {}

    def _hunt_for(self, command: Search) -> ActiveSearch:
        """What the command comes to, or the reason why it cannot be."""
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
            for leader, hunt in state.hunts.items():
                if name in hunt.searchers:
                    left = rounded_duration(self._clock.left(TimerKind.SEARCH, leader) or 0)
                    raise Refusal(f"{who(name)} is still searching, for another {left}")
        return ActiveSearch(
            zone, command.action or ("something" if table else "area"), command.object, searchers
        )

    def _hidden_in(self, zone: str) -> "list[Quarry[Any]]":
        found = self._state.found
        return [
            quarry
            for name, quarry in self._quarries.items()
            if quarry.table.zone == zone and name not in found
        ]

    def _sought(self, hunt: ActiveSearch) -> "list[Quarry[Any]]":
        return [quarry for quarry in self._hidden_in(hunt.zone) if hunt.object in (None, quarry.name)]

    def _sought_slowly(self, hunt: ActiveSearch) -> "list[Quarry[Any]]":
        return [quarry for quarry in self._sought(hunt) if quarry.takes_ms(hunt.action)]

    def _dice_to_come(self, name: str, hunt: ActiveSearch) -> list[tuple[int, int]]:
        """What a searcher will roll when the time is up: nothing where an earlier roll stands."""
        who, pools = self._roster.intruder(name), set()
        for quarry in self._sought_slowly(hunt):
            attempt = self._state.attempts.get(_attempt_key(name, hunt, quarry), Attempt())
            dice = quarry.check(who, hunt.action, attempt.tries + 1, self._effects).dice.get(WATCHER)
            if dice and (quarry.rerolls or attempt.total is None):
                pools.add((dice.count, dice.sides))
        return sorted(pools)

    def _glance(self, name: str, zone: str) -> bool:
        """Find what needs no search. True if there was any."""
        who, before = self._roster.intruder(name), len(self._state.found)
        for quarry in self._hidden_in(zone):
            if (check := quarry.passive(who)) and check.judge({}) is Outcome.DETECTED:
                self._find(name, _PASSIVE, _Result(quarry, check, {}, check.explain({})), None)
        return len(self._state.found) > before

    def _resolve(self, hunt: ActiveSearch, sought: "list[Quarry[Any]]") -> None:
        for name in hunt.searchers:
            sought = [quarry for quarry in sought if quarry.name not in self._state.found]
            if not sought or name not in self._roster.records:
                continue
            results = self._roll(name, hunt, sought)
            finds = sum(result.verdict.outcome is Outcome.DETECTED for result in results)
            anything_left = len(self._hidden_in(hunt.zone)) > finds
            for result in results:
                if result.verdict.outcome is Outcome.DETECTED:
                    told = result.quarry.tells_what_is_left(hunt.action, result.verdict)
                    self._find(name, hunt.action, result, anything_left if told else None)
                else:
                    self._miss(name, hunt.action, result)

    def _roll(self, name: str, hunt: ActiveSearch, sought: "list[Quarry[Any]]") -> list[_Result]:
        """One roll for each game, against all of that game's objects."""
        who, results = self._roster.intruder(name), []
        repeated: dict[str, bool] = {}
        for quarry in sought:
            key = _attempt_key(name, hunt, quarry)
            attempt = self._state.attempts.setdefault(key, Attempt())
            if key not in repeated:
                attempt.tries += 1
                attempt.total = None if quarry.rerolls else attempt.total
                repeated[key] = attempt.total is not None
            check, rolls = quarry.check(who, hunt.action, attempt.tries, self._effects), {}
            if dice := check.dice.get(WATCHER):
                attempt.total = attempt.total or self._roller.roll_for(name, dice, f"{key}/{attempt.tries}")
                rolls[WATCHER] = attempt.total
            if dice := check.dice.get(INTRUDER):
                rolls[INTRUDER] = self._roller.roll(dice, f"{key}/against/{quarry.name}")
            results.append(_Result(quarry, check, rolls, check.explain(rolls), repeated[key] and bool(rolls)))
            quarry.follow_up(who, results[-1].verdict, self._effects)
        return results

    def _find(self, name: str, action: str, result: _Result, anything_left: bool | None) -> None:
        table = result.quarry.table
        self._state.found[result.quarry.name] = name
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
        quarry, check, rolls, verdict, repeated = result
        reason = f"{self._roster.intruder(name).label} {verb} {quarry.label}: {verdict.working}"
        fixed = self._venue.game.dice == "fixed"
        return {
            "zone": quarry.table.zone,
            "character": name,
            "object": quarry.name,
            "action": action,
            "probability": float(
                check.judge(mean_rolls(check)) is Outcome.DETECTED if fixed else odds(check)
            ),
            "dice": rolls,
            "terms": verdict.terms,
            "degree": verdict.degree,
            "reason": f"{reason}; the earlier roll stands" if repeated else reason,
        }

    def _come_up_empty(self, hunt: ActiveSearch, why: str) -> None:
        name = hunt.searchers[0]
        reason = f"{self._roster.intruder(name).label} {why}"
        self._buffer.add(
            Searched(
                *self._buffer.stamp(),
                hunt.zone,
                name,
                None,
                hunt.action,
                0,
                {},
                {},
                None,
                reason,
                Outcome.EVADED,
            )
        )
