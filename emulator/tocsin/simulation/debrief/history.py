"""One game's story, from its beginning to its last play. Every time in it counts from that beginning."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from tocsin.engine.events import Accepted, Event, SuspicionChanged
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState

_AnEvent = TypeVar("_AnEvent", bound=Event)
_LABELS_FOR_NONE = {"characters": "a stranger", "watchers": "by command"}


class LoudInterval(NamedTuple):
    """An unbroken stretch in which an input counted as loud."""

    input: str
    game_ms: int
    lasted_ms: int


@dataclass
class GameHistory:
    name: str
    """Of its journal."""
    venue: Venue
    time: datetime
    """When it began or, until then, when it was opened."""
    begun: bool = False
    unfinished: str | None = None
    """Why it has not come to a proper end, if it has not."""
    difficulties: list[str] = field(default_factory=list)
    last_play_ms: int = 0
    events: list[Event] = field(default_factory=list)
    overrides: list[Accepted] = field(default_factory=list)
    states: dict[str, list[tuple[int, ZoneState]]] = field(default_factory=dict)
    defects: list[str] = field(default_factory=list)
    """What is lost from its record, and with it perhaps an alarm."""

    # Events omit the rest, so only a story that was traced has it.
    suspicion: dict[str, list[SuspicionChanged]] = field(default_factory=dict)
    loudest: LoudInterval | None = None
    replays_differently: bool = False

    def events_of(self, kind: type[_AnEvent]) -> list[_AnEvent]:
        return [event for event in self.events if isinstance(event, kind)]

    def label(self, table: str, name: str | None) -> str:
        """By name if it has no label, or has left the venue since."""
        if name is None:
            return _LABELS_FOR_NONE.get(table, "")
        found = getattr(self.venue, table).get(name)
        if table == "gear" and found is None:  # built-in gear has no label
            return name.replace("-", " ")
        return getattr(found, "label", None) or name
