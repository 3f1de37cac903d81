from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from tocsin.cli import common, journal_sources
from tocsin.cli.event_printer import echo, format_event
from tocsin.engine.events import Checked, Event
from tocsin.rules.check import Outcome
from tocsin.simulation.debrief.history import standing_alarms
from tocsin.simulation.debrief.recording import Checkpoint, Recording
from tocsin.simulation.debrief.replay import ReplayResult, VerdictEvent, VerdictPair, WhatIf
from tocsin.simulation.debrief.replay import replay as replay_recording
from tocsin.simulation.figures import counted, stopwatch


@click.command(cls=common.Subcommand)
@click.argument("source", metavar="JOURNAL|VENUE", type=journal_sources.SOURCE)
@click.option(
    "--venue", "other_file", metavar="FILE", type=common.FILE, help="Play it under this venue file."
)
@click.option("--difficulty", metavar="PRESET", help="Play all of it at this difficulty.")
@journal_sources.game_option
@common.state_option
def replay(
    source: Path, other_file: Path | None, difficulty: str | None, number: int | None, state: Path | None
) -> None:
    (files,) = journal_sources.games_from([source], state, number)
    recording = Recording(files)
    what_if = _what_if(files, source, other_file, difficulty)
    click.echo(f"Replaying {', '.join(map(str, files))}", err=True)
    result = replay_recording(recording, what_if)
    verdicts = counted(sum(isinstance(event, VerdictEvent) for event in result.recorded), "verdict")
    discrepancies = [] if what_if else result.discrepancies()
    if what_if:
        changes = _format_pairs(result.changes()) or ["No verdict would have changed."]
        echo("\n".join([*changes, "", *_totals(result)]))
    elif discrepancies:
        echo("\n".join(_format_pairs(discrepancies)))
    else:
        echo("\n".join([*map(format_event, result.replayed), "", f"The same as recorded: {verdicts}."]))
    journal_sources.warn(recording.defects)
    if result.left_out:
        messages = counted(result.left_out, "message")
        journal_sources.warn([f"left out {messages} about things that the venue does not have"])
    if discrepancies:
        raise click.ClickException(
            f"the replay differs in {len(discrepancies)} of {verdicts}. "
            "The journal was edited, or written by a release with other rules."
        )


def _what_if(
    files: tuple[Path, ...], source: Path, other_file: Path | None, difficulty: str | None
) -> WhatIf | None:
    venue = common.venue_from(other_file) if other_file else None
    if difficulty is None:
        return WhatIf(venue) if venue else None
    if venue:
        return WhatIf(venue, common.preset_name(venue, difficulty))
    checkpoint = next(iter(Recording(files)))
    assert isinstance(checkpoint, Checkpoint)
    try:
        return WhatIf(None, common.preset_name(checkpoint.venue, difficulty))
    except common.BadInput as error:
        today = source if source.suffix.lower() == ".toml" else "FILE"
        hint = f"Those are the presets that the game had. For today's, add --venue {today}"
        raise common.BadInput(f"{error.message}\n{hint}") from None


def _format_pairs(changes: list[VerdictPair]) -> list[str]:
    return [
        f"{click.style(word, bold=True)} {format_event(verdict)}"
        for change in changes
        for word, verdict in zip(("was", "now"), change, strict=True)
        if verdict
    ]


def _totals(result: ReplayResult) -> Iterator[str]:
    was, now = _counts(result.recorded), _counts(result.replayed)
    yield click.style(f"{'':18}{'was':>8}{'now':>8}", bold=True)
    for name in was:
        yield f"{name:18}{was[name]:>8}{now[name]:>8}"


def _counts(events: list[Event]) -> dict[str, object]:
    outcomes = Counter(event.outcome for event in events if isinstance(event, Checked))
    alarms = standing_alarms(events)
    return {
        "checks": outcomes.total(),
        "near misses": outcomes[Outcome.NEAR_MISS],
        "detections": outcomes[Outcome.DETECTED],
        "alarms that stood": len(alarms),
        "first of them": stopwatch(alarms[0].first.game_ms) if alarms else "-",
    }
