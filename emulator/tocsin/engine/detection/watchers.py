"""A watcher is a sensor or a sentry of the venue, joined to the rule of its game.

Live verdicts, `tocsin odds` and maps all call `Watcher.contest`, so they cannot disagree. A watcher holds
nothing of a game in progress, so it can cache its answers. It caches the check of each intruder separately:
when one character gains gear or enters the zone, only that character's check is built again.
"""

from abc import ABC, abstractmethod
from fractions import Fraction
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from tocsin.engine.events import Checked
from tocsin.engine.roster import Intruder
from tocsin.engine.systems.effects import Effects
from tocsin.rules.check import INTRUDER, Check, Outcome, odds
from tocsin.rules.dice import Dice
from tocsin.rules.sheet import Sheet
from tocsin.venue import Venue
from tocsin.venue.game.watchers import Sentry, WatcherTable

_Sheet = TypeVar("_Sheet", bound=Sheet)


class Scene(Struct, frozen=True):
    """The circumstances of a check."""

    level: int
    distance_mm: int
    """The distance in the fiction. See `Watcher.distance`."""
    suspicious: bool = False
    modifier: int = 0
    """See `Watcher.modifier`."""
    deafened: bool = False

    def lets_sneak(self, intruder: Intruder) -> bool:
        return intruder.sneaking and self.level == 1


class Meeting(NamedTuple):
    """One intruder, and a watcher's check against them."""

    intruder: Intruder
    check: Check


class Contest(Struct, frozen=True):
    """The meeting that a watcher rolls for."""

    intruder: Intruder
    check: Check
    odds: Fraction
    probability: float
    """The odds as events carry them."""


def mean_rolls(check: Check) -> dict[str, int]:
    return {role: dice.mean for role, dice in check.dice.items()}


def chance(check: Check, fixed_dice: bool) -> Fraction:
    """The odds of detection. With fixed dice they are 0 or 1."""
    return Fraction(check.judge(mean_rolls(check)) is Outcome.DETECTED) if fixed_dice else odds(check)


class Watcher(ABC):
    per_visit = False
    """Whether a round lasts until its inputs have been still for a round's length."""
    reads_dna = False

    def __init__(self, venue: Venue, name: str, table: WatcherTable) -> None:
        self.name, self.label = name, table.label or name
        self.zone, self.inputs = table.zone, table.inputs
        self.round_ms = venue.game.round
        self.fixed_dice = venue.game.dice == "fixed"
        self._distance_mm = table.distance
        self._scaled = venue.zones[table.zone].scaled
        self.contest = lru_cache(maxsize=64)(self._contest)
        self._cached_check = lru_cache(maxsize=128)(self.check)

    @abstractmethod
    def check(self, intruder: Intruder, scene: Scene) -> Check | None:
        """The check against one intruder, or None if the watcher cannot sense this intruder at all."""

    def candidates(self, meetings: list[Meeting]) -> list[Meeting]:
        """The meetings that could be the likeliest to end in detection, in the same order."""
        return meetings

    def is_deafened_by(self, level: int) -> bool:
        """Whether it hears nothing more after a noise of this level."""
        return False

    def allows_stealth(self, intruder: Intruder, scene: Scene) -> bool:
        """Whether the intruder would oppose this check if they were quiet."""
        check = self._cached_check(intruder, replace(scene, level=1))
        return check is not None and INTRUDER in check.dice

    def dice_of(self, intruder: Intruder, scene: Scene) -> Dice | None:
        """What the player of a sneaking intruder would roll in this meeting."""
        check = self.check(intruder, scene)
        return check.dice.get(INTRUDER) if check else None

    def modifier(self, effects: Effects) -> int:
        """The bonus or penalty from lingering effects, for a round that opens now."""
        return 0

    def follow_up(self, check: Checked, scene: Scene, effects: Effects) -> None:  # noqa: B027 (optional)
        """Starts or uses up lingering effects after a verdict."""

    def distance(self, measured_mm: int | None) -> int:
        """The range in the fiction, from a real measurement or else the venue's figure."""
        return self._scaled(self._distance_mm if measured_mm is None else measured_mm)

    def _contest(self, party: tuple[Intruder, ...], scene: Scene) -> Contest | None:
        """The check against the intruder that it is likeliest to detect. In a tie, that is the first one."""
        meetings = [Meeting(who, check) for who in party if (check := self._cached_check(who, scene))]
        if not meetings:
            return None
        intruder, check = max(self.candidates(meetings), key=self._danger)
        exact = chance(check, self.fixed_dice)
        return Contest(intruder, check, exact, float(exact))

    def _danger(self, meeting: Meeting) -> tuple[int, Fraction]:
        """With fixed dice the outcome is known, and the odds of rolled dice only break a tie."""
        check = meeting.check
        return check.judge(mean_rolls(check)).rank if self.fixed_dice else 0, odds(check)


class SentryWatcher(Watcher, Generic[_Sheet]):
    """The base of each game's sentry."""

    def __init__(self, venue: Venue, name: str, table: Sentry) -> None:
        super().__init__(venue, name, table)
        self._sheet = cast(_Sheet, table.sheet)


@lru_cache(maxsize=8)
def venue_at(venue: Venue, preset: str) -> Venue:
    """The venue as it plays at a difficulty."""
    return venue.with_preset(venue.presets[preset])
