"""The debrief as CSV, in which nothing that a user typed can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from msgspec.structs import asdict

from tocsin.engine.events import Accepted, Event
from tocsin.simulation.debrief.findings import Season, details, is_override
from tocsin.simulation.debrief.story import Story

# Where lists are separated by semicolons, a spreadsheet also starts a cell after each of those.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")
_LABELLED = {"zone": "zones", "watcher": "watchers", "character": "characters"}


def game_sheet(story: Story) -> str:
    """A row for each event, and one for the loudest moment."""
    columns = ("game_s", "type", *_LABELLED, "outcome", "probability", "gear", "reason")
    rows = [_row(story, event) for event in story.events]
    if din := story.loudest:
        reason = f"{story.label('inputs', din.input)} was loud for {din.lasted_ms / 1000:g} s"
        rows.append({"game_s": din.game_ms / 1000, "type": "loudest", "reason": reason})
    return _sheet(
        [columns, *([row.get(key) for key in columns] for row in sorted(rows, key=itemgetter("game_s")))]
    )


def season_sheet(season: Season) -> str:
    """A row for each game, and a column for each watcher that was ever overruled."""
    watchers = list(dict.fromkeys(record.watcher for record in season.records() if record.overruled))
    columns = ("game", "time", "difficulty", "passed", "alarms", "first_alarm_s", "first_alarm_by")
    counts = ("detections", "near_misses", "overrides", *(f"overruled: {watcher}" for watcher in watchers))
    rows = (
        (
            *(score.game, f"{score.time:%Y-%m-%d %H:%M}", score.difficulty, int(score.passed), score.alarms),
            None if score.first_alarm_ms is None else score.first_alarm_ms / 1000,
            *(score.first_alarm_by, score.detections, score.near_misses, score.overrides),
            *(score.overruled[watcher] for watcher in watchers),
        )
        for score in season.scores
    )
    return _sheet([(*columns, *counts), *rows])


def _row(story: Story, event: Event) -> dict[str, object]:
    row: dict[str, object] = {**asdict(event), "game_s": event.game_ms / 1000, "type": event.type}
    if isinstance(event, Accepted):
        row["type"] = "override" if is_override(story, event) else "command"
        row["reason"] = f"{event.command} {details(event)}".rstrip()
    if isinstance(gear := row.get("gear"), tuple):
        row["gear"] = " ".join(gear)
    row.setdefault("outcome", row.get("state"))
    return row | {key: story.label(table, str(row[key])) for key, table in _LABELLED.items() if row.get(key)}


def _sheet(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cells, rows))
    return "\ufeff" + text.getvalue()  # without the mark, Excel does not read UTF-8


def _cells(row: Sequence[object]) -> Iterator[object]:
    return (_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row)
