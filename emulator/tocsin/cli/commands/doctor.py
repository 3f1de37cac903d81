import shutil
import textwrap
from collections import Counter
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.service.doctor import examine
from tocsin.service.doctor.diagnosis import Diagnosis, Machine
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command(cls=common.Subcommand)
@common.venue_argument
@click.option(
    "--node", metavar="NAME", envvar="TOCSIN_NODE", help="This board is that node, not the referee's."
)
@common.broker_option
@common.console_option
@common.state_option
def doctor(
    venue_file: Path, node: str | None, broker: Broker | None, console: Address | None, state: Path | None
) -> None:
    """It examines the real devices, so it has no --mock.
    It switches nothing on, and is safe during a game.
    """
    venue = common.venue_from(venue_file)
    node = common.node_name(node, venue) if node else None
    broker, console = broker or venue.mqtt.broker, console or venue.console.listen
    machine = Machine(venue, node, broker, console, common.state_of(venue, state))
    board = f"Node {node} of {venue.name}" if node else venue.name
    click.echo(f"{board} {'is' if machine.running else 'is not'} running on this machine.")
    sections = examine(machine)
    widest = max(len(diagnosis.subject) for diagnoses in sections.values() for diagnosis in diagnoses)
    for heading, diagnoses in sections.items():
        _section(heading, diagnoses, widest)
    grades = Counter[str](diagnosis.grade for diagnoses in sections.values() for diagnosis in diagnoses)
    worst = "fault" if grades["fault"] else "warning" if grades["warning"] else "ok"
    counts = (common.count_or_none(grades[grade], grade) for grade in ("fault", "warning"))
    click.secho(f"\n{', '.join(counts).capitalize()}.", fg=_COLOURS[worst], bold=True)
    raise SystemExit(1 if grades["fault"] else 0)


def _section(heading: str, diagnoses: list[Diagnosis], widest: int) -> None:
    click.secho(f"\n{heading}", bold=True)
    for diagnosis in diagnoses:
        grade = click.style(f"{diagnosis.grade:7}", fg=_COLOURS[diagnosis.grade])
        prefix = f"  {grade}  {diagnosis.subject:{widest}}  "
        margin = len(click.unstyle(prefix))
        # In a log or a pipe, lines are not wrapped, so that they can be searched.
        width = max(30, shutil.get_terminal_size((10_000, 0)).columns - margin)
        lines = textwrap.wrap(diagnosis.text, width, break_long_words=False, break_on_hyphens=False)
        click.echo(prefix + f"\n{'':{margin}}".join(lines))
