"""The history of one game, up to its last play. Its times are counted from the game's beginning."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from tocsin.engine.events import Accepted, Event, SuspicionChanged
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState

_AnEvent = TypeVar("_AnEvent", bound=Event)
_LABELS_FOR_NONE = {"characters": "a stranger", "watchers": "by command"}


class LoudInterval(NamedTuple):
    """An unbroken period in which an input counted as loud."""

    input: str
    game_ms: int
    lasted_ms: int


@dataclass
class GameHistory:
    name: str
    """The name of its first journal file."""
    venue: Venue
    time: datetime
    """When the game began or, if it has not begun, when its journal was opened."""
    begun: bool = False
    unfinished: str | None = None
    """Why the game has not ended properly. None if it has."""
    difficulties: list[str] = field(default_factory=list)
    last_play_ms: int = 0
    events: list[Event] = field(default_factory=list)
    overrides: list[Accepted] = field(default_factory=list)
    states: dict[str, list[tuple[int, ZoneState]]] = field(default_factory=dict)
    defects: list[str] = field(default_factory=list)
    """What is damaged or missing in its record. An alarm may have been lost there."""

    # Events do not record the following fields. They are filled in only if the game is traced.
    suspicion: dict[str, list[SuspicionChanged]] = field(default_factory=dict)
    loudest: LoudInterval | None = None
    replays_differently: bool = False

    def events_of(self, kind: type[_AnEvent]) -> list[_AnEvent]:
        return [event for event in self.events if isinstance(event, kind)]

    def label(self, table: str, name: str | None) -> str:
        """Return a thing's label, or its name if it has no label or is no longer in the venue."""
        if name is None:
            return _LABELS_FOR_NONE.get(table, "")
        found = getattr(self.venue, table).get(name)
        if table == "gear" and found is None:  # built-in gear has no label
            return name.replace("-", " ")
        return getattr(found, "label", None) or name
