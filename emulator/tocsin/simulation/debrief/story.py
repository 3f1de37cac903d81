"""One game's story. Its events are the recorded ones; the engine replays it only for what events omit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from tocsin.engine import Engine
from tocsin.engine.events import (
    Alarm,
    Checked,
    Event,
    Found,
    LevelChanged,
    News,
    Searched,
    StateChanged,
    SuspicionChanged,
    is_reset,
)
from tocsin.simulation.debrief.recording import Entry, Opening, Recording
from tocsin.venue import Venue
from tocsin.venue.zones import ZoneState

LOUD = 2
_AnEvent = TypeVar("_AnEvent", bound=Event)


class Din(NamedTuple):
    """An unbroken stretch in which an input counted as loud."""

    input: str
    game_ms: int
    lasted_ms: int


@dataclass
class Story:
    name: str
    """Of its journal."""
    venue: Venue
    time: datetime
    """When it was first played or, until then, when it was opened."""
    difficulties: list[str] = field(default_factory=list)
    played: bool = False
    ends_ms: int = 0
    events: list[Event] = field(default_factory=list)
    suspicion: dict[str, list[SuspicionChanged]] = field(default_factory=dict)
    states: dict[str, list[tuple[int, ZoneState]]] = field(default_factory=dict)
    loudest: Din | None = None
    flaws: list[str] = field(default_factory=list)
    damaged: bool = False
    """Whether part of its journal is lost, and with it perhaps an alarm."""

    def told(self, kind: type[_AnEvent]) -> list[_AnEvent]:
        return [event for event in self.events if isinstance(event, kind)]

    def label(self, table: str, name: str | None) -> str:
        """By name if it has no label, or has left the venue since."""
        found = getattr(self.venue, table).get(name)
        return getattr(found, "label", None) or name or _NAMELESS.get(table, "")


_NAMELESS = {"characters": "a stranger", "watchers": "by command"}


def stories(recording: Recording) -> Iterator[Story]:
    """Each game that was played or, if none was, the one that waits. A journal nearly always holds one."""
    teller: _Teller | None = None
    held: Story | None = None
    for item in recording:
        if isinstance(item, Opening):
            engine = Engine.restore(item.venue, item.snapshot)
            teller = teller or _Teller(Story(recording.files[0].stem, item.venue, item.time))
            teller.take_up(engine)
            continue
        assert teller is not None
        news = engine.handle(item.step.at, item.message)
        if item.time and any(map(is_reset, item.events)):
            if teller.story.played:
                yield from filter(None, [held])
                held = teller.finish()
            teller = _Teller(Story(teller.story.name, engine.venue, item.time))
            teller.take_up(engine)
            news = [each for each in news if isinstance(each, Event)]
        teller.hear(item, news, engine)
    assert teller is not None
    if held is None or teller.story.played:
        yield from filter(None, [held])
        held = teller.finish()
    held.flaws += recording.flaws
    held.damaged = bool(recording.flaws)
    yield held


class _Teller:
    def __init__(self, story: Story) -> None:
        self.story = story
        self._loud: dict[str, int | None] = {}
        """The inputs that are loud, and since when that has counted."""
        self._astray = False

    def take_up(self, engine: Engine) -> None:
        story, now = self.story, engine.state.game_ms
        story.venue, story.ends_ms = engine.venue, now
        story.played |= engine.state.played
        self._note_difficulty(engine)
        for name, record in engine.zones.records.items():
            change = SuspicionChanged(name, engine.zones.suspicion(name), now, record.calm_at)
            story.suspicion.setdefault(name, []).append(change)
            story.states.setdefault(name, []).append((now, record.state))
        for name in self._loud.keys() - engine.venue.inputs.keys():
            self._hush(name)
            del self._loud[name]

    def hear(self, entry: Entry, news: list[News], engine: Engine) -> None:
        story = self.story
        story.ends_ms = engine.state.game_ms
        story.events += entry.events
        for event in entry.events:
            if isinstance(event, StateChanged):
                story.states.setdefault(event.zone, []).append((event.game_ms, event.state))
            elif entry.time and not story.played and isinstance(event, Checked | Alarm | Found | Searched):
                story.played, story.time = engine.state.played, entry.time
        replayed = []
        for item in news:
            if isinstance(item, SuspicionChanged):
                story.suspicion[item.zone].append(item)
            elif isinstance(item, LevelChanged) and item.level == LOUD:
                self._loud.setdefault(item.input, None)
            elif isinstance(item, Event):
                replayed.append(item.type)
        self._astray |= replayed != [event.type for event in entry.events]
        self._note_difficulty(engine)
        self._listen(engine)

    def finish(self) -> Story:
        for name in self._loud:
            self._hush(name)
        if self._astray:
            self.story.flaws.append(
                "this Tocsin replays the game differently, so suspicion may be drawn wrong"
            )
        return self.story

    def _note_difficulty(self, engine: Engine) -> None:
        story, difficulty = self.story, engine.state.difficulty
        if not engine.state.played:
            story.difficulties = [difficulty]
        elif difficulty not in story.difficulties:
            story.difficulties.append(difficulty)

    def _listen(self, engine: Engine) -> None:
        """A hint, the siren, a pause or a walk test is not the players' noise."""
        state, inputs = engine.state, engine.inputs
        for name, since in list(self._loud.items()):
            if inputs.stimulus(name)[0] != LOUD or state.paused or state.walk_test:
                self._hush(name)
            elif since is None:
                self._loud[name] = state.game_ms
            if inputs.level(name) != LOUD:
                del self._loud[name]

    def _hush(self, name: str) -> None:
        story, since = self.story, self._loud[name]
        self._loud[name] = None
        if since is not None and (not story.loudest or story.ends_ms - since > story.loudest.lasted_ms):
            story.loudest = Din(name, since, story.ends_ms - since)
