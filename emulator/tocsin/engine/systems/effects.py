"""What lingers after a check or a command: Palladium's blunders, Go Action's stenches, Urutsk's observers."""

from functools import cached_property
from typing import TYPE_CHECKING

from tocsin.engine.clock import Clock, TimerKind
from tocsin.engine.event_buffer import EventBuffer
from tocsin.engine.roller import Roller
from tocsin.engine.roster import Roster
from tocsin.engine.state import Blunder, State, Stench
from tocsin.venue import Venue

if TYPE_CHECKING:
    from tocsin.engine.systems.observations import Observations


class Effects:
    def __init__(
        self, venue: Venue, state: State, clock: Clock, buffer: EventBuffer, roster: Roster, roller: Roller
    ) -> None:
        self._venue, self._state, self._clock = venue, state, clock
        self._for_observers = buffer, roster, roller

    def blunder(self, zone: str, side: str, who: str, size: int, lasts_ms: int) -> None:
        """Somebody on one `side`, the sentries' or the party's, has drawn attention to themselves."""
        state = self._state
        state.blunders = [blunder for blunder in state.blunders if blunder.until > state.game_ms]
        state.blunders.append(Blunder(zone, side, who, size, state.game_ms + lasts_ms))

    def distraction(self, zone: str, side: str, apart_from: str | None = None) -> int:
        """The largest blunder on that side that still has its effect."""
        sizes = (
            blunder.size
            for blunder in self._state.blunders
            if (blunder.zone, blunder.side) == (zone, side)
            and blunder.who != apart_from
            and blunder.until > self._state.game_ms
        )
        return max(sizes, default=0)

    def raise_stench(self, only: str | None, dd: int) -> None:
        for zone in [only] if only else self._venue.zones:
            self._state.stenches[zone] = Stench(dd, self._state.game_ms)

    def stench(self, zone: str) -> tuple[int, int]:
        """The strength that the zone's stench began with, and how long ago that was."""
        stench = self._state.stenches.get(zone)
        return (stench.dd, self._state.game_ms - stench.since) if stench else (0, 0)

    @cached_property
    def observations(self) -> "Observations":
        from tocsin.engine.systems.observations import Observations  # only a venue that plays Urutsk loads it

        return Observations(self._venue, self._state, self._clock, *self._for_observers)

    def edge(self, sentry: str) -> int:
        """What observing has earned the sentry for its next round."""
        return self._state.edges.get(sentry, 0)

    def spend_edge(self, sentry: str, bonus: int) -> None:
        """One earned since the round opened is kept for the next."""
        if self.edge(sentry) == bonus:
            self._state.edges.pop(sentry, None)

    def end_observations(self, only: str | None) -> None:
        for name, observation in list(self._state.observations.items()):
            sentry = self._venue.sentries.get(observation.sentry)
            if sentry is None or only in (None, sentry.zone):
                del self._state.observations[name]
                self._state.edges.pop(observation.sentry, None)
                self._clock.stop(TimerKind.OBSERVATION, name)

    def reset(self) -> None:
        state = self._state
        state.blunders, state.stenches, state.observations, state.edges = [], {}, {}, {}
