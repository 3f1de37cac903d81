"""The result of a game. Its debrief, the season and the console's list all show this same result."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from tocsin.engine.events import Undone
from tocsin.rules.check import Outcome
from tocsin.simulation.debrief.highlights import checks
from tocsin.simulation.debrief.history import GameHistory, alarms_in
from tocsin.simulation.debrief.history_builder import read_histories
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.figures import stopwatch


class GameOutcome(StrEnum):
    CAUGHT = "caught"
    GOT_THROUGH = "got_through"
    NOT_FINISHED = "not_finished"
    NOT_WHOLE = "record_not_whole"
    NOT_PLAYED = "not_yet_played"

    @property
    def words(self) -> str:
        return self.replace("_", " ").capitalize()


class StandingAlarm(NamedTuple):
    ids: tuple[str, ...]
    """The ids of its `alarm` events that were not undone. A `trigger` has one for each zone."""
    at_ms: int
    """From the game's beginning."""
    by: str
    """The watcher's label."""


class WatcherTally(NamedTuple):
    """How often the game master overruled or bypassed a watcher."""

    watcher: str
    """Its label."""
    raised: int
    """Alarms, whether they sounded or were vetoed."""
    overruled: int
    bypassed: int
    """Games in which it was bypassed, or all of its inputs were."""


class GameResult(NamedTuple):
    game: str
    """The name of its first journal."""
    venue: str
    """Its label."""
    time: datetime
    """The wall time at which it began."""
    difficulty: str
    """The labels of its `presets`."""
    presets: tuple[str, ...]
    outcome: GameOutcome
    alarms: tuple[StandingAlarm, ...]
    detections: int
    near_misses: int
    overrides: int
    watchers: dict[tuple[str, str | None], WatcherTally]
    """The key is the venue's name and the watcher's name, which is None for a `trigger`."""
    defects: tuple[str, ...]

    @property
    def overruled(self) -> int:
        return sum(tally.overruled for tally in self.watchers.values())

    @property
    def stamp(self) -> str:
        """Such as `Caught at 0:36`."""
        words = self.outcome.words
        return f"{words} at {stopwatch(self.alarms[0].at_ms)}" if self.alarms else words


def game_results(files: Sequence[Path]) -> list[GameResult]:
    """Return the result of each game in the files: format 1 can hold several. Raises BadFile."""
    return [result_of(history) for history in read_histories(Recording(files), traced=False)]


def result_of(history: GameHistory) -> GameResult:
    alarms = alarms_in(history.events)
    standing = tuple(
        StandingAlarm(tuple(ids), alarm.first.game_ms, history.label("watchers", alarm.first.watcher))
        for alarm in alarms
        if (ids := alarm.standing_ids)
    )
    vetoed = Counter(undone.watcher for undone in history.events_of(Undone) if undone.alarm is None)
    raised = vetoed + Counter(alarm.first.watcher for alarm in alarms)
    overruled = vetoed + Counter(alarm.first.watcher for alarm in alarms if not alarm.standing_ids)
    bypassed = _bypassed(history)
    return GameResult(
        history.name,
        history.venue.label or history.venue.name,
        history.time,
        ", ".join(history.label("presets", name) for name in history.difficulties),
        tuple(history.difficulties),
        GameOutcome.CAUGHT if standing else _outcome_with_no_alarm(history),
        standing,
        len(checks(history, Outcome.DETECTED)),
        len(checks(history, Outcome.NEAR_MISS)),
        len(history.overrides),
        {
            (history.venue.name, name): WatcherTally(
                history.label("watchers", name), raised[name], overruled[name], int(name in bypassed)
            )
            for name in [*raised, *bypassed]
        },
        tuple(history.defects),
    )


def _outcome_with_no_alarm(history: GameHistory) -> GameOutcome:
    if history.defects:
        return GameOutcome.NOT_WHOLE
    if not history.begun:
        return GameOutcome.NOT_PLAYED
    return GameOutcome.NOT_FINISHED if history.unfinished else GameOutcome.GOT_THROUGH


def _bypassed(history: GameHistory) -> list[str]:
    bypasses = [
        each.fields for each in history.overrides if each.command == "bypass" and each.fields.get("on", True)
    ]
    inputs = {fields.get("input") for fields in bypasses}
    named = [fields["watcher"] for fields in bypasses if fields.get("watcher")]
    watchers = history.venue.watchers.items()
    return named + [name for name, table in watchers if table.inputs and inputs.issuperset(table.inputs)]
