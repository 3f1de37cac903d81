"""The debrief as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tocsin.engine.events import Checked, Found, Undone
from tocsin.rules.check import Outcome
from tocsin.schema.units import percent, readable_duration
from tocsin.simulation.debrief import highlights
from tocsin.simulation.debrief.history import GameHistory, alarms_in
from tocsin.simulation.debrief.history_builder import read_histories
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.results import result_of
from tocsin.simulation.debrief.season import Season
from tocsin.simulation.debrief.suspicion_chart import SuspicionChart
from tocsin.simulation.figures import counted, interval, stopwatch

MOST_ROWS = 200
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    counted=counted, percent=percent, stopwatch=stopwatch, readable_duration=readable_duration
)
_TEMPLATES.globals.update(
    MOST_ROWS=MOST_ROWS, format_fields=highlights.format_fields, fault_reason=highlights.fault_reason
)


def debrief_page(files: Sequence[Path]) -> str:
    """Return the debrief of one game, given its journal files. Raises BadFile if none can be read."""
    return game_page(*read_histories(Recording(files)))


def game_page(*games: GameHistory) -> str:
    """A journal of format 1 can hold several games, and then the page has a debrief of each."""
    return _render("debriefs.html", venue=games[0].venue, debriefs=[_debrief(history) for history in games])


def _debrief(history: GameHistory) -> str:
    return _render(
        "game.html",
        history=history,
        result=result_of(history),
        chart=SuspicionChart(history),
        checks=len(history.events_of(Checked)),
        alarms=alarms_in(history.events),
        vetoed=[undone for undone in history.events_of(Undone) if not undone.alarm],
        detections=highlights.checks(history, Outcome.DETECTED),
        near_misses=highlights.checks(history, Outcome.NEAR_MISS),
        gear=highlights.gear_used(history),
        finds=history.events_of(Found),
        faults=highlights.faults(history),
    )


def season_page(season: Season) -> str:
    return _render("season.html", season=season, interval=interval)


def _render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)
