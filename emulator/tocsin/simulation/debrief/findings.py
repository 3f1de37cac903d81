"""What a game master looks for in a story, and in a season of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from tocsin.engine.events import Accepted, Alarm, Checked, GearChanged, Undone
from tocsin.rules.check import Outcome
from tocsin.simulation.debrief.replay import standing_alarms
from tocsin.simulation.debrief.story import Story
from tocsin.venue.inputs import Virtual
from tocsin.venue.units import parse_duration, spoken

_OVERRIDES = {"veto", "undo", "trigger", "disarm", "release", "bypass", "mute", "pause"}


@dataclass
class GearUse:
    character: str
    gear: str
    checks: int = 0
    """In which it counted."""
    unseen: int = 0
    changes: list[GearChanged] = field(default_factory=list)


def checks(story: Story, outcome: Outcome) -> list[Checked]:
    return [check for check in story.told(Checked) if check.outcome is outcome]


def is_override(story: Story, answer: Accepted) -> bool:
    match answer.command:
        case "trip":  # a virtual input has no other way to be set
            return not isinstance(story.venue.inputs.get(str(answer.fields.get("input"))), Virtual)
        case "difficulty":  # to choose one before play overrules nothing
            return len(story.difficulties) > 1
        case command:
            return command in _OVERRIDES


def details(answer: Accepted) -> str:
    """A command's fields, as people read them."""
    said = {
        key: str(value).lower() if isinstance(value, bool) else value for key, value in answer.fields.items()
    }
    with suppress(KeyError, ValueError):
        said["for"] = spoken(parse_duration(said["for"]))
    return ", ".join(f"{key} {value}" for key, value in said.items())


def overrides(story: Story) -> list[Accepted]:
    return [answer for answer in story.told(Accepted) if is_override(story, answer)]


def gear_used(story: Story) -> list[GearUse]:
    uses: dict[tuple[str, str], GearUse] = {}
    for event in story.events:
        if isinstance(event, GearChanged):
            key = event.character, event.gear
            uses.setdefault(key, GearUse(*key)).changes.append(event)
        elif isinstance(event, Checked) and event.character and (gear := _gear_that_counted(story, event)):
            use = uses.setdefault((event.character, gear), GearUse(event.character, gear))
            use.checks += 1
            use.unseen += event.outcome is not Outcome.DETECTED
    return [use for _, use in sorted(uses.items())]


def _gear_that_counted(story: Story, check: Checked) -> str | None:
    """Only the best item of a family counts, and only against the watcher that it is made for."""
    venue = story.venue
    if check.watcher in venue.sensors and (check.terms.get("boots") or check.terms.get("shielding")):
        family, plain = str(venue.sensors[check.watcher].kind), 0
    elif check.watcher in venue.sentries and venue.sentries[check.watcher].system == "yags":
        family, plain = "camouflage", 1
    else:
        return None
    worth = {gear: getattr(venue.item(gear), family, plain) for gear in check.gear}
    return max((gear for gear in worth if worth[gear] > plain), key=worth.__getitem__, default=None)


class Score(NamedTuple):
    """A game in one row."""

    game: str
    time: datetime
    difficulty: str
    passed: bool
    alarms: int
    first_alarm_ms: int | None
    first_alarm_by: str
    detections: int
    near_misses: int
    overruled: Counter[str]
    """Vetoes and undos, by the label of the watcher."""
    overrides: int


def score(story: Story) -> Score:
    alarms = standing_alarms(story.events)
    return Score(
        story.name,
        story.time,
        ", ".join(story.difficulties),
        not alarms,
        len(alarms),
        alarms[0].game_ms if alarms else None,
        story.label("watchers", alarms[0].watcher) if alarms else "",
        len(checks(story, Outcome.DETECTED)),
        len(checks(story, Outcome.NEAR_MISS)),
        Counter(story.label("watchers", undone.watcher) for undone in story.told(Undone) if undone.watcher),
        len(overrides(story)),
    )


class Record(NamedTuple):
    """How a watcher fared with the game master."""

    watcher: str
    raised: int
    """Alarms, whether they sounded or were vetoed."""
    overruled: int
    bypassed: int


class Season:
    """Many games. It keeps only their scores, so that a year of them fits in memory."""

    def __init__(self, stories: Iterable[Story]) -> None:
        self.scores: list[Score] = []
        self.venues: dict[str, None] = {}
        self.flaws: list[str] = []
        self._labels: dict[tuple[str, str], str] = {}
        self._counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for story in stories:
            self.flaws += story.flaws
            if story.played and story.damaged:
                self.flaws.append(f"game {story.name} is left out, since its record is not whole")
            elif story.played:
                self._add(story)

    @property
    def passed(self) -> int:
        return sum(score.passed for score in self.scores)

    def by_difficulty(self) -> dict[str, tuple[int, int]]:
        """Games passed, and played."""
        played = Counter(score.difficulty for score in self.scores)
        passed = Counter(score.difficulty for score in self.scores if score.passed)
        return {name: (passed[name], count) for name, count in played.most_common()}

    def records(self) -> list[Record]:
        """The most often overruled first."""
        records = (
            Record(self._labels[key], counts["raised"], counts["overruled"], counts["bypassed"])
            for key, counts in self._counts.items()
        )
        return sorted(records, key=lambda record: (-record.overruled, -record.bypassed, -record.raised))

    def _add(self, story: Story) -> None:
        self.scores.append(score(story))
        self.venues[story.venue.label or story.venue.name] = None
        for watcher, what in _dealings(story):
            key = story.venue.name, watcher
            self._labels[key] = story.label("watchers", watcher)
            self._counts[key][what] += 1


def _dealings(story: Story) -> Iterator[tuple[str, str]]:
    for event in story.events:
        match event:
            case Alarm(watcher=str(watcher)):
                yield watcher, "raised"
            case Undone(watcher=str(watcher), alarm=alarm):
                yield watcher, "overruled"
                if alarm is None:
                    yield watcher, "raised"
            case Accepted(command="bypass", fields={"watcher": str(watcher)}) if event.fields.get("on", True):
                yield watcher, "bypassed"
