"""Urutsk's observers: a sentry follows a figure that it has spotted, and the figure may notice."""

from typing import cast

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.events import Watched
from tocsin.engine.roller import Roller
from tocsin.engine.roster import STRANGER, Roster
from tocsin.engine.state import Observation, State
from tocsin.rules import urutsk
from tocsin.rules.check import WATCHER, Outcome
from tocsin.venue import Venue


class Observations:
    def __init__(
        self, venue: Venue, state: State, clock: Clock, buffer: EventBuffer, roster: Roster, roller: Roller
    ) -> None:
        self._venue, self._state, self._clock, self._buffer = venue, state, clock, buffer
        self._roster, self._roller = roster, roller

    def begin(self, sentry: str, character: str | None) -> None:
        """An Urutsk sentry has spotted a figure, and follows it from now on."""
        name = f"{sentry}/{character or ''}"
        if name not in self._state.observations:
            self._state.observations[name] = Observation(sentry, character, self._state.game_ms)
            self.go_on(name)

    def go_on(self, name: str) -> None:
        """At the start and at each longer unit of time, the sentry gains and its target may notice."""
        observation = self._state.observations[name]
        sentry = self._venue.sentries.get(observation.sentry)
        known = observation.character is None or observation.character in self._venue.characters
        if not (sentry and sentry.system == "urutsk" and known):  # the venue has been edited
            del self._state.observations[name]
            return
        elapsed_ms = self._state.game_ms - observation.since
        bonus = urutsk.observation_bonus(elapsed_ms)
        self._state.edges[observation.sentry] = max(bonus, self._state.edges.get(observation.sentry, 0))
        if bonus < len(urutsk.TIME_UNITS_MS):
            self._clock.start(TimerKind.OBSERVATION, name, urutsk.TIME_UNITS_MS[bonus] - elapsed_ms)
        if not observation.noticed:
            observation.noticed = self._notices(observation)

    def _notices(self, observation: Observation) -> bool:
        name, table = observation.character, self._venue.sentries[observation.sentry]
        who, sheet = self._roster.intruder(name) if name else STRANGER, cast(urutsk.Sentry, table.sheet)
        check = urutsk.notice_check(who.sheet.sheet_for(urutsk.Character), sheet)
        key = f"notice/{observation.sentry}/{name or ''}/{self._state.game_ms}"
        rolls = {WATCHER: self._roller.roll_for(name, check.dice[WATCHER], key)}
        verdict = check.explain(rolls)
        if verdict.outcome is not Outcome.DETECTED:
            return False  # publishing the failure would give the secret away
        stake = urutsk.STAKES[sheet.stake]
        observer = f"{table.label or observation.sentry} ({stake.colour}: {stake.manner})"
        self._buffer.add(
            Watched(
                *self._buffer.stamp(),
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
