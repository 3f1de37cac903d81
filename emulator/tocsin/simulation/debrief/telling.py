"""Where each game of a recording begins and ends, and what belongs to its story.

A game begins with `arm` or, if play comes first, at the reset. It is over at the next reset, or while every
zone is disarmed. What the game master does to set it up, or to tidy up after its last play, is left out.
Recorded events decide all of this, so no change to the rules can change the result of an old game.
"""

from collections.abc import Iterator
from datetime import datetime
from itertools import dropwhile
from types import UnionType
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from tocsin.engine.events import (
    Accepted,
    Alarm,
    Checked,
    Event,
    Fault,
    Found,
    GearChanged,
    Rejected,
    Searched,
    StateChanged,
    Undone,
    Watched,
    is_reset,
)
from tocsin.engine.storage.records import End
from tocsin.engine.zones import MOST_EARLIER_ALARMS
from tocsin.schema.units import parse_duration
from tocsin.simulation.debrief.recording import Opening, Recording
from tocsin.simulation.debrief.story import Story
from tocsin.simulation.debrief.tracing import Tracer
from tocsin.venue import Venue
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.inputs.base import Virtual

_OVERRIDES = {"veto", "undo", "trigger", "disarm", "release", "bypass", "mute", "pause"}
_AnEvent = TypeVar("_AnEvent", bound=Event)
_Ruling = Checked | Found | Searched | Watched
"""The events that a difficulty can change."""


def stories(recording: Recording, *, traced: bool = True) -> Iterator[Story]:
    """Each game in the recording or, if none has begun, the one that waits. Only format 1 can hold several.

    Without `traced` the engine does not run. That is quicker, and gives the same result for each game.
    """
    name, flaws_given, told_any = recording.files[0].stem, 0, False
    teller: _Teller | None = None
    only_a_reset = False  # whether all that there is of this game is the reset that ended the one before
    for item in recording:
        if isinstance(item, Opening):
            opening, engine = item, item.engine()
            only_a_reset &= opening.format != 1
            teller = teller or _Teller(Story(name, opening.venue, opening.time))
            teller.take_up(opening)
            teller.tracer.take_up(engine)
            continue
        assert teller is not None
        if isinstance(item, End):
            teller.ended = True
            if teller.story.begun and item.by == "reset" and not only_a_reset:
                recording.flaws.append(f"the end of the game is missing from {recording.files[-1].name}")
            continue
        events, only_a_reset = item.events, False
        updates = opening.handle(engine, item.step.at, item.message) if traced else []
        if item.time and any(map(is_reset, events)):
            teller.ended = True
            teller.story.flaws, flaws_given = recording.flaws[flaws_given:], len(recording.flaws)
            if only_a_reset := bool(teller.story.begun or teller.story.flaws):
                told_any = True
                yield teller.finish()
            teller = teller.next_game(item.time)
            teller.tracer.take_up(engine)
            events = list(dropwhile(lambda event: not is_reset(event), events))
            updates = list(dropwhile(lambda each: not is_reset(each), updates))
        teller.hear(events, item.time)
        if traced:
            teller.tracer.hear(events, updates, engine)
    assert teller is not None
    teller.story.flaws = recording.flaws[flaws_given:]
    if only_a_reset:  # its own file has the rest, unless damage hides it in a file of format 1
        has_a_game = opening.format == 1 and bool(teller.story.flaws)
    else:
        has_a_game = teller.story.begun or bool(teller.story.flaws)
    if has_a_game or not told_any:
        yield teller.finish()


class _Moment(NamedTuple):
    """The events of one step."""

    events: list[Event]
    difficulty: str
    watching: bool
    """Whether any zone was armed before it."""

    @property
    def command(self) -> Accepted | None:
        return next((event for event in self.events if isinstance(event, Accepted)), None)

    def has(self, kind: type | UnionType) -> bool:
        return any(isinstance(event, kind) for event in self.events)


class _Teller:
    def __init__(self, story: Story) -> None:
        self.story, self.tracer, self.ended = story, Tracer(), False
        self._moments: list[_Moment] = []
        self._alarms: dict[str | None, Alarm] = {}
        """By id: those that have not been taken back."""
        self._zones: dict[str, ZoneState] = {}
        self._opened_as: list[tuple[int, dict[str, ZoneState]]] = []
        self._difficulty = self._first_difficulty = story.venue.game.difficulty
        self._begins_ms = self._first_place = 0
        """When the game began, and the place of its first moment."""
        self._disarmed_in: int | None = None
        """The place of the moment since which every zone has been disarmed, after some had been armed."""
        self._released = False
        """Whether a `release` cut the game short, and nothing has armed it since."""

    def next_game(self, time: datetime) -> "_Teller":
        teller = _Teller(Story(self.story.name, self.story.venue, time))
        teller._difficulty, teller._zones = self._difficulty, dict(self._zones)
        teller._opened_as = [(0, dict(self._zones))]
        return teller

    def take_up(self, opening: Opening) -> None:
        """Only the snapshot knows what happened in a gap, so it has the last word."""
        state = opening.state
        self.story.venue, self._difficulty = opening.venue, state.difficulty
        if state.begun and not self.story.begun:
            self._begin(opening.time, state.armed_ms)
        unheard = [event for event in opening.events if event.id not in self._alarms]
        self.hear([*unheard, *self._undone_in_the_gap(opening)], opening.time)
        watching = self._is_watching()
        self._zones = {name: record.state for name, record in state.zones.items()}
        self._opened_as.append((state.game_ms, dict(self._zones)))
        self._released |= state.released and watching
        self._follow_zones(watching)

    def hear(self, events: list[Event], time: datetime | None) -> None:
        if not events or time is None:
            return
        watching = self._is_watching()
        for event in events:
            match event:
                case StateChanged():
                    self._zones[event.zone] = event.state
                case Alarm():
                    self._alarms[event.id] = event
                case Undone():
                    self._alarms.pop(event.alarm, None)
                case Accepted(command="difficulty"):
                    self._difficulty = str(event.fields.get("preset"))
                case Accepted(command="release"):
                    self._released |= watching
                case Accepted(command="arm") if not self.story.begun:
                    self._begin(time, event.game_ms)
            if not self.story.begun and _begins_a_game(event):
                self._begin(time, None)
        self._moments.append(_Moment(events, self._difficulty, watching))
        self._follow_zones(watching)

    def finish(self) -> Story:
        story, moments = self.story, self._moments
        plays = [place for place, moment in enumerate(moments) if any(map(_is_play, moment.events))]
        last_play = max([self._first_place - 1, *plays]) if story.begun else len(moments)
        rulings = [place for place in plays if place >= self._first_place and moments[place].has(_Ruling)]
        first_difficulty = self._first_difficulty if story.begun else self._difficulty
        difficulties = [moments[place].difficulty for place in rulings] or [first_difficulty]
        story.difficulties = list(dict.fromkeys(difficulties))
        last = len(moments) if self._disarmed_in is None else max(last_play, self._disarmed_in)
        bypasses = self._bypasses_at_the_beginning()

        for place, moment in enumerate(moments[: last + 1]):
            command = moment.command
            if place < self._first_place and not (
                place in bypasses or moment.has(Fault | GearChanged | Found)
            ):
                continue
            if place > last_play and _tidies_up(moment, caught=bool(self._alarms)):
                continue
            events = [self._retimed(event) for event in moment.events]
            story.events += events
            if place == last_play:
                story.last_play_ms = events[-1].game_ms
            if command is None or (command.command == "disarm" and place > last_play):
                continue  # that is how a game is finished
            if command.command == "difficulty":
                overrules = len(story.difficulties) > 1 and rulings[0] < place <= rulings[-1]
            else:
                overrules = _is_override(command, story.venue)
            if overrules:
                story.overrides.append(self._retimed(command))

        story.unfinished = self._why_unfinished()
        self._add_states()
        over_ms = moments[last].events[-1].game_ms if 0 <= last < len(moments) else None
        self.tracer.add_to(story, self._begins_ms, over_ms)
        return story

    def _bypasses_at_the_beginning(self) -> set[int]:
        """The places of those that came before `arm`, and still held then."""
        places: dict[tuple[str | None, str | None], int] = {}
        for place, moment in enumerate(self._moments[: self._first_place]):
            match moment.command:
                case Accepted(command="bypass", fields=fields, game_ms=game_ms):
                    if "for" in fields and game_ms + parse_duration(fields["for"]) <= self._begins_ms:
                        continue
                    subject = fields.get("watcher"), fields.get("input")
                    if fields.get("on", True):
                        places[subject] = place
                    else:
                        places.pop(subject, None)
        return set(places.values())

    def _undone_in_the_gap(self, opening: Opening) -> Iterator[Undone]:
        """The alarms that the snapshot would remember if they still stood. Format 1 remembered too few."""
        state, remembered = opening.state, {event.id for event in opening.events}
        for alarm in self._alarms.values() if opening.after_gap and opening.format != 1 else ():
            zone = state.zones.get(alarm.zone)
            if alarm.id in remembered or alarm.game_ms > state.game_ms:
                continue
            if zone and len(zone.earlier) < MOST_EARLIER_ALARMS:
                reason = "the alarm was undone in a gap of the record"
                yield Undone("", state.game_ms, alarm.zone, alarm.id, alarm.watcher, reason)

    def _begin(self, time: datetime, armed_ms: int | None) -> None:
        self.story.begun, self.story.time, self._first_difficulty = True, time, self._difficulty
        self._disarmed_in, self._released = None, False
        if armed_ms is not None:
            self._begins_ms, self._first_place = armed_ms, len(self._moments)

    def _is_watching(self) -> bool:
        return any(state is not ZoneState.DISARMED for state in self._zones.values())

    def _follow_zones(self, was_watching: bool) -> None:
        if self._is_watching():
            self._disarmed_in, self._released = None, False
        elif was_watching and self.story.begun:
            self._disarmed_in = len(self._moments) - 1

    def _why_unfinished(self) -> str | None:
        if ZoneState.PENDING in self._zones.values():
            return "An alarm was still pending."
        if self._released:
            return "It was cut short by a release."
        if not self.ended and self._disarmed_in is None:
            return "It is still in play: a game ends when every zone is disarmed, or at the reset."
        return None

    def _retimed(self, event: _AnEvent) -> _AnEvent:
        return replace(event, game_ms=max(0, event.game_ms - self._begins_ms))

    def _add_states(self) -> None:
        story = self.story
        changes = [
            (game_ms - self._begins_ms, zone, state)
            for game_ms, zones in self._opened_as
            for zone, state in zones.items()
        ]
        changes += [
            (event.game_ms - self._begins_ms, event.zone, event.state)
            for moment in self._moments
            for event in moment.events
            if isinstance(event, StateChanged)
        ]
        for game_ms, zone, state in sorted(changes, key=lambda change: change[0]):
            if game_ms <= story.last_play_ms:
                story.states.setdefault(zone, []).append((game_ms, state))


def _begins_a_game(event: Event) -> bool:
    return isinstance(event, Checked | Alarm) or (isinstance(event, Accepted) and event.command == "search")


def _is_play(event: Event) -> bool:
    if isinstance(event, StateChanged):
        return event.was is ZoneState.PENDING
    return isinstance(event, _Ruling | Undone) or _begins_a_game(event)


def _tidies_up(moment: _Moment, *, caught: bool) -> bool:
    """Whether something that came after the last play is no part of the game."""
    match moment.command:
        case None:
            return moment.has(Rejected)
        case Accepted(command="bypass" | "mute", fields=fields):  # it may be why there was no more play
            return not (moment.watching and fields.get("on", True))
        case Accepted(command="arm" | "disarm" | "release"):
            return caught
        case _:
            return True


def _is_override(command: Accepted, venue: Venue) -> bool:
    if command.command == "trip":  # a virtual input has no other way to be set
        return not isinstance(venue.inputs.get(str(command.fields.get("input"))), Virtual)
    return command.command in _OVERRIDES
