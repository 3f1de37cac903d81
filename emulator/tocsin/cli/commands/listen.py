import json
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.cli.event_printer import format_time
from tocsin.cli.sound_check import choose_microphone
from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.hearing import Hearing, Trip
from tocsin_bridge.audio.recording import listener_for
from tocsin_bridge.port import DeviceError

_LEVELS = {1: click.style("soft", fg="yellow"), 2: click.style("loud", fg="red", bold=True)}


@click.command(cls=common.Subcommand)
@common.venue_argument
@click.argument("name", metavar="INPUT")
@click.argument("recording", type=common.FILE)
@click.option("--json", "as_json", is_flag=True, help="Print each change of level as a line of JSON.")
@click.option(
    "--plot", metavar="FILE.png", type=common.FILE, callback=common.ending_in(".png", ".svg"), help="Draw it."
)
def listen(venue_file: Path, name: str, recording: Path, as_json: bool, plot: Path | None) -> None:
    """RECORDING should be made with that microphone, or from its place. It is measured as live sound is."""
    name, table = choose_microphone(common.venue_from(venue_file), name)
    try:
        file = SoundFile(recording)
        hearing = Hearing(file, listener_for(file, table.soft, table.loud, table.soundtrack))
    except DeviceError as error:
        raise common.BadInput(str(error)) from None

    if as_json:
        for seconds, level in hearing.changes():
            click.echo(json.dumps({"at_s": round(seconds, 2), "level": level}))
    else:
        _print(hearing)
    if plot:
        from tocsin.cli.hearing_plot import draw_hearing  # It loads matplotlib.

        common.write_file(plot, draw_hearing(hearing, f"{table.label or name} hears {recording.name}", plot))


def _print(hearing: Hearing) -> None:
    trips = hearing.trips()
    lines = [(trip.seconds, _describe(trip, hearing)) for trip in trips]
    for seconds, place in hearing.places:
        news = f"found {place[0]} at {_clock(place[1])}" if place else "lost its place in the soundtrack"
        lines.append((seconds, click.style(news, dim=True)))
    for seconds, line in sorted(lines):
        click.echo(f"{_clock(seconds):>7}  {line}")

    summary = f"{common.count_or_none(len(trips), 'trip').capitalize()} in {_clock(hearing.seconds)}."
    if hearing.learning_s:
        summary += f" The first {hearing.learning_s:.0f} s were only learned from."
    if hearing.has_soundtrack and hearing.places:
        summary += f" It knew its place in the soundtrack {hearing.known_share:.0%} of the time."
    elif hearing.has_soundtrack:
        summary += " It never found its place in the soundtrack: check that those files were playing."
    click.secho(summary, bold=True)


def _describe(trip: Trip, hearing: Hearing) -> str:
    if trip.over_soft <= 0:
        why = "over `loud`"
    elif hearing.has_soft:
        why = f"{trip.over_soft:.1f} dB over `soft`"
    elif trip.through_soundtrack:
        why = "more than the soundtrack explains"
    else:
        why = f"stands out from the room by {trip.over_soft:.1f} dB"
    if trip.through_soundtrack:
        why += f"; with the soundtrack it was {trip.whole_dbfs:.1f}"
    return f"{_LEVELS[trip.level]}  for {trip.lasts_s:4.1f} s  {trip.dbfs:6.1f} dBFS  {why}"


def _clock(seconds: float) -> str:
    return format_time(100 * round(10 * seconds)).strip()
