"""The history of one game, up to its last play. Its times are counted from the game's beginning."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from tocsin.engine.events import Accepted, Alarm, Event, SuspicionChanged, Undone
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState

_AnEvent = TypeVar("_AnEvent", bound=Event)
_LABELS_FOR_NONE = {"characters": "a stranger", "watchers": "by command"}


@dataclass
class CountedAlarm:
    """An alarm as people count it: one `trigger` is one alarm, however many zones it raises."""

    events: list[Alarm]
    """One for each zone."""
    undone: dict[str, Undone] = field(default_factory=dict)
    """The key is the id of the alarm event that was undone."""

    @property
    def first(self) -> Alarm:
        return self.events[0]

    @property
    def standing_ids(self) -> list[str]:
        """The ids of its events that were not undone. The alarm stood if there is at least one."""
        return [event.id for event in self.events if event.id not in self.undone]


def alarms_in(events: Iterable[Event]) -> list[CountedAlarm]:
    alarms: list[CountedAlarm] = []
    by_id: dict[str, CountedAlarm] = {}
    triggered: dict[tuple[int, str], CountedAlarm] = {}
    for event in events:
        if isinstance(event, Accepted):
            triggered.clear()
        elif isinstance(event, Alarm):
            alarm = CountedAlarm([])
            if not event.watcher:
                alarm = triggered.setdefault((event.game_ms, event.reason), alarm)
            if not alarm.events:
                alarms.append(alarm)
            alarm.events.append(event)
            by_id[event.id] = alarm
        elif isinstance(event, Undone) and event.alarm in by_id:
            by_id[event.alarm].undone[event.alarm] = event
    return alarms


def standing_alarms(events: Iterable[Event]) -> list[CountedAlarm]:
    """Return the alarms that were not undone."""
    return [alarm for alarm in alarms_in(events) if alarm.standing_ids]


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
