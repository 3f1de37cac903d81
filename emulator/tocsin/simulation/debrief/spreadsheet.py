"""The debrief as CSV, in which nothing that a user typed can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from operator import itemgetter

from msgspec.structs import asdict

from tocsin.engine.events import Accepted, Event, Fault
from tocsin.simulation.debrief.highlights import LABEL_TABLES, fault_reason, format_fields
from tocsin.simulation.debrief.history import GameHistory
from tocsin.simulation.debrief.results import GameOutcome, GameResult
from tocsin.simulation.debrief.season import Season

# Where lists are separated by semicolons, a spreadsheet also starts a cell after each of those.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")
_NAMED = ("zone", "watcher", "character")
_PASSED = {GameOutcome.GOT_THROUGH: 1, GameOutcome.CAUGHT: 0}


def game_csv(*games: GameHistory) -> str:
    """A row for each event, and one for the loudest moment."""
    columns = ("game_s", "type", *_NAMED, "outcome", "probability", "gear", "reason")
    return _format_csv(
        [columns, *([row.get(key) for key in columns] for history in games for row in _rows(history))]
    )


def season_csv(season: Season) -> str:
    """A row for each game, and a column for each watcher that was ever overruled."""
    watchers = list(dict.fromkeys(tally.watcher for tally in season.watchers() if tally.overruled))
    columns = ("game", "time", "difficulty", "passed", "alarms", "first_alarm_s", "first_alarm_by")
    counts = ("detections", "near_misses", "overrides", *(f"overruled: {watcher}" for watcher in watchers))
    return _format_csv(
        [(*columns, *counts, "result"), *(_game_row(each, watchers) for each in season.results)]
    )


def _game_row(result: GameResult, watchers: list[str]) -> tuple[object, ...]:
    first = result.alarms[0] if result.alarms else None
    tallies = result.watchers.values()
    return (
        result.game,
        f"{result.time:%Y-%m-%d %H:%M}",
        ", ".join(result.presets),
        _PASSED.get(result.outcome),
        len(result.alarms),
        first.at_ms / 1000 if first else None,
        first.by if first else None,
        result.detections,
        result.near_misses,
        result.overrides,
        *(sum(tally.overruled for tally in tallies if tally.watcher == watcher) for watcher in watchers),
        result.outcome.words,
    )


def _rows(history: GameHistory) -> list[dict[str, object]]:
    overrides = {answer.id for answer in history.overrides}
    rows = [_row(history, event, overrides) for event in history.events]
    if interval := history.loudest:
        reason = f"{history.label('inputs', interval.input)} was loud for {interval.lasted_ms / 1000:g} s"
        rows.append({"game_s": interval.game_ms / 1000, "type": "loudest", "reason": reason})
    return sorted(rows, key=itemgetter("game_s"))


def _row(history: GameHistory, event: Event, overrides: set[str]) -> dict[str, object]:
    row: dict[str, object] = {**asdict(event), "game_s": event.game_ms / 1000, "type": event.type}
    if isinstance(event, Accepted):
        row["type"] = "override" if event.id in overrides else "command"
        row["reason"] = f"{event.command} {format_fields(history, event)}".rstrip()
    elif isinstance(event, Fault):
        row["reason"] = fault_reason(history, event)
    if isinstance(gear := row.get("gear"), tuple):
        row["gear"] = " ".join(gear)
    row.setdefault("outcome", row.get("state"))
    return row | {key: history.label(LABEL_TABLES[key], str(row[key])) for key in _NAMED if row.get(key)}


def _format_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    for row in rows:
        csv.writer(text).writerow(_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row)
    return "\ufeff" + text.getvalue()  # without the mark, Excel does not read UTF-8
