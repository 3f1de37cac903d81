"""A venue's exact odds, and what they say about its balance."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from tocsin.engine.detection.watchers import Scene
from tocsin.engine.roster import STRANGER, intruder
from tocsin.engine.systems.adapters import watchers_of
from tocsin.rules.check import ODDS_KEPT
from tocsin.venue import Venue


@dataclass(frozen=True, slots=True)
class Pairing:
    watcher: str
    character: str | None
    level: int
    odds: Fraction


def pairings(venue: Venue, *, suspicious: bool = False) -> Iterator[Pairing]:
    """Each watcher against each character, or the stranger if there is none, at levels 1 and 2."""
    party = [intruder(venue, name) for name in venue.characters] or [STRANGER]
    for watcher in watchers_of(venue).values():
        for who in party:
            for level in (1, 2):
                contest = watcher.contest((who,), Scene(level, watcher.distance(None), suspicious))
                yield Pairing(watcher.name, who.name, level, contest.odds if contest else Fraction(0))


def work_out_ahead(venue: Venue) -> None:
    """Fills the cache of odds, up to its size, so that the first verdicts do not have to compute them."""
    for suspicious in (False, True):
        for _ in islice(pairings(venue, suspicious=suspicious), ODDS_KEPT // 2):
            pass


def imbalances(venue: Venue) -> Iterator[tuple[str, str]]:
    """Watchers whose verdict is always the same, each with the reason."""
    chances: dict[str, set[Fraction]] = {}
    for pairing in pairings(venue):
        chances.setdefault(pairing.watcher, set()).add(pairing.odds)
    revealed = {sensor for hidden in venue.objects.values() for sensor in hidden.reveals}
    for watcher, seen in chances.items():
        if seen == {1} and venue.characters and watcher not in revealed:
            yield watcher, "nobody in the party can beat it, except by keeping still or gaining gear"
        elif seen == {0}:
            yield watcher, "it can catch nobody in the party, however loud"
