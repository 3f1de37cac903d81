"""The debrief as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tocsin.engine.events import Checked, Found, Undone
from tocsin.rules.check import Outcome
from tocsin.schema.units import percent, readable_duration
from tocsin.simulation.debrief import findings
from tocsin.simulation.debrief.alarms import alarms_in
from tocsin.simulation.debrief.lanes import Timeline
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.results import result_of
from tocsin.simulation.debrief.season import Season
from tocsin.simulation.debrief.story import Story
from tocsin.simulation.debrief.telling import stories
from tocsin.simulation.figures import counted, interval, stopwatch

MOST_ROWS = 200


def debrief_page(files: Sequence[Path]) -> str:
    """For the journals of one game. Raises BadFile if none of it can be read."""
    return game_page(*stories(Recording(files)))


def game_page(*games: Story) -> str:
    """A journal of format 1 can hold several games, and then the page has a debrief of each."""
    return _render("debriefs.html", venue=games[0].venue, debriefs=[_debrief(story) for story in games])


def _debrief(story: Story) -> str:
    return _render(
        "game.html",
        story=story,
        result=result_of(story),
        timeline=Timeline(story),
        checks=len(story.told(Checked)),
        alarms=alarms_in(story.events),
        vetoed=[undone for undone in story.told(Undone) if not undone.alarm],
        detections=findings.checks(story, Outcome.DETECTED),
        near_misses=findings.checks(story, Outcome.NEAR_MISS),
        gear=findings.gear_used(story),
        finds=story.told(Found),
        faults=findings.faults(story),
    )


def season_page(season: Season) -> str:
    return _render("season.html", season=season, interval=interval)


def _render(template: str, **values: object) -> str:
    return _pages().get_template(template).render(values)


@cache
def _pages() -> Environment:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        counted=counted, percent=percent, stopwatch=stopwatch, readable_duration=readable_duration
    )
    pages.globals.update(MOST_ROWS=MOST_ROWS, details=findings.details, fault_reason=findings.fault_reason)
    return pages
