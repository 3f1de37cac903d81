"""`tocsin doctor`."""

import shutil
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tocsin.cli import common
from tocsin.cli.commands.node import node_name
from tocsin.cli.commands.run import console_option

if TYPE_CHECKING:
    from tocsin.service.doctor.diagnosis import Diagnosis
    from tocsin.venue.broker import Broker
    from tocsin.venue.console import Address

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@common.venue_argument
@click.option(
    "--node", metavar="NAME", envvar="TOCSIN_NODE", help="This board is that node, not the referee's."
)
@common.broker_option
@console_option
@common.state_option
def doctor(
    venue_file: Path, node: str | None, broker: "Broker | None", console: "Address | None", state: Path | None
) -> None:
    """Check this machine's pins, ports, sound, broker and disk for a venue.

    It examines the real devices, so it has no --mock. It switches nothing on, and is safe during a game.
    """
    from tocsin.service.doctor import examine
    from tocsin.service.doctor.diagnosis import Machine

    venue = common.venue_from(venue_file)
    node = node_name(node, venue) if node else None
    target = Machine(
        venue,
        node,
        broker or venue.mqtt.broker,
        console or venue.console.listen,
        common.state_of(venue, state),
    )
    board = f"Node {node} of {venue.name}" if node else venue.name
    click.echo(f"{board} {'is' if target.running else 'is not'} running on this machine.")
    sections = examine(target)
    widest = max(len(finding.subject) for findings in sections.values() for finding in findings)
    for heading, findings in sections.items():
        _section(heading, findings, widest)
    grades = Counter[str](finding.grade for findings in sections.values() for finding in findings)
    worst = "fault" if grades["fault"] else "warning" if grades["warning"] else "ok"
    counts = (
        f"{grades[grade] or 'no'} {grade}{'s' * (grades[grade] != 1)}" for grade in ("fault", "warning")
    )
    click.secho(f"\n{', '.join(counts).capitalize()}.", fg=_COLOURS[worst], bold=True)
    raise SystemExit(1 if grades["fault"] else 0)


def _section(heading: str, findings: "list[Diagnosis]", widest: int) -> None:
    click.secho(f"\n{heading}", bold=True)
    for finding in findings:
        lead = (
            f"  {click.style(f'{finding.grade:7}', fg=_COLOURS[finding.grade])}  {finding.subject:{widest}}  "
        )
        margin = len(click.unstyle(lead))
        # A log or a pipe gets whole lines, to search.
        width = max(30, shutil.get_terminal_size((10_000, 0)).columns - margin)
        lines = textwrap.wrap(finding.text, width, break_long_words=False, break_on_hyphens=False)
        click.echo(lead + f"\n{'':{margin}}".join(lines))
