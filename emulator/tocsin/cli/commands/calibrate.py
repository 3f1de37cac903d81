import sys
from functools import partial
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.cli.sound_check import SoundCheck, choose_microphone, run_in_background
from tocsin.venue.editing import edit_venue
from tocsin.venue.inputs.microphone import Microphone
from tocsin_bridge.audio.calibration import LEAST_GAP_DB, Take, threshold
from tocsin_bridge.audio.meter import decibels
from tocsin_bridge.audio.microphone import Microphone as MicrophoneDriver
from tocsin_bridge.port import DeviceError

TAKES = {
    "empty room": "Leave the soundtrack on. Go out, or keep quite still.",
    "sneaking": "Cross the room, to and fro, as quietly as a careful player would.",
    "walking": "Walk about as if nobody were listening.",
}
TAKE_MS = range(1000, 600_001)


@click.command(cls=common.Subcommand)
@common.venue_argument
@click.argument("name", metavar="[INPUT]", required=False)
@click.option(
    "--recordings",
    nargs=3,
    type=common.FILE,
    metavar="EMPTY SNEAKING WALKING",
    help="Measure three sound files, made with the same microphone and gain.",
)
@click.option(
    "--for",
    "take_ms",
    metavar="TIME",
    default="10s",
    callback=common.duration,
    help="Each live take. By default, 10s.",
)
@click.option("--yes", "-y", is_flag=True, help="Write the thresholds without asking.")
def calibrate(
    venue_file: Path, name: str | None, recordings: tuple[Path, ...] | None, take_ms: int, yes: bool
) -> None:
    if take_ms not in TAKE_MS:
        raise click.BadParameter("should be from 1s to 10min", param_hint="--for")
    name, table = choose_microphone(common.venue_from(venue_file), name)
    try:
        takes = (
            [Take.from_file(path, table.soundtrack) for path in recordings]
            if recordings
            else _record_takes(name, table, take_ms)
        )
    except DeviceError as error:
        raise (common.BadInput if recordings else click.ClickException)(str(error)) from None

    soft, loud = _propose(takes, table)
    click.secho(f"\n[inputs.{name}]\nsoft = {soft:g}\nloud = {loud:g}\n", bold=True)
    if not (yes or _confirm(f"Write these into {venue_file}?")):
        click.echo("Nothing was written. --yes writes without asking.", err=True)
        return
    edit_venue(venue_file, {("inputs", name, "soft"): soft, ("inputs", name, "loud"): loud})
    click.secho(f"Written to {venue_file}. They apply when Tocsin next starts.", fg="green")


def _record_takes(name: str, table: Microphone, take_ms: int) -> list[Take]:
    if table.wav:
        raise common.BadInput(f"{name} plays {table.wav.name}, so there is nothing live. Use --recordings.")
    check = SoundCheck()
    # Only the meter is needed. With thresholds, the driver does not stop to learn the room.
    build = partial(MicrophoneDriver, check, device=table.device, soft=0, loud=0, soundtrack=table.soundtrack)
    with run_in_background(build):
        return [
            check.take(f"{number}/{len(TAKES)} {take.capitalize()}", advice, take_ms / 1000)
            for number, (take, advice) in enumerate(TAKES.items(), 1)
        ]


def _propose(takes: list[Take], table: Microphone) -> tuple[float, float]:
    """Print the takes, and return the soft and loud thresholds. Raises if the takes are too alike."""
    click.secho(f"{'dBFS':12}{'usual peak':>12}{'loudest':>10}", bold=True)
    for label, take in zip(TAKES, takes, strict=True):
        click.echo(f"{label:12}{take.usual:12.1f}{take.loudest:10.1f}")
    empty, sneaking, walking = takes
    soft, loud = threshold(empty, sneaking), threshold(sneaking, walking)
    if soft is not None and loud is not None:
        return soft, loud

    if all(take.loudest <= decibels(0) for take in takes):
        raise click.ClickException(
            "There was no sound at all. Unmute the microphone, and let this terminal use it."
        )
    lines = []
    if soft is None:
        lines.append(
            "Sneaking cannot be told from the empty room. Move the microphone nearer the players' path, "
            "turn the soundtrack down, or lay a noisier floor."
        )
        if not table.soundtrack:
            lines.append("If other software plays music here, list its files as the input's `soundtrack`.")
    if loud is None:
        lines.append(
            "Walking cannot be told from sneaking. Sneak again with no stumble, and turn off the "
            "microphone's automatic gain."
        )
    lines.append(
        f"Each take's usual peak must be {LEAST_GAP_DB} dB over the loudest of the one before. "
        "Nothing was written."
    )
    raise click.ClickException("\n".join(lines))


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question, default=True, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        return False
