"""A game's alarms as people count them: one `trigger` is one alarm, however many zones it raises."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tocsin.engine.events import Accepted, Alarm, Event, Undone


@dataclass
class CountedAlarm:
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
