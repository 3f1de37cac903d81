from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.engine.detection.odds import imbalances
from tocsin.engine.detection.watchers import venue_at
from tocsin.venue import Venue
from tocsin.venue.inputs.microphone import Microphone

Row = Sequence[str]


@click.command(cls=common.Subcommand)
@common.venue_argument
def check(venue_file: Path) -> None:
    venue = common.venue_from(venue_file)
    warnings = list(_warnings(venue))
    count = common.count_or_none(len(warnings), "warning")
    click.secho(f"{venue_file}: no errors, {count}", fg="yellow" if warnings else "green", bold=True)
    for warning in warnings:
        click.echo(f"  {click.style('warning', fg='yellow')} {warning}")
    _section("Wiring", list(_wiring(venue)))
    _section("Watchers", list(_watchers(venue)))
    embedded = " (embedded)" if venue.mqtt.broker.scheme == "embedded" else ""
    _section(f"Topics, at {venue.mqtt.broker}{embedded}", list(_topics(venue)))


def _warnings(venue: Venue) -> Iterator[str]:
    for watcher, reason in imbalances(venue_at(venue, venue.game.difficulty)):
        yield f"{'sensors' if watcher in venue.sensors else 'sentries'}.{watcher}: {reason}"
    yield from map(str, venue.warnings())


def _wiring(venue: Venue) -> Iterator[Row]:
    for name, source in venue.inputs.items():
        yield name, source.type, source.wiring() + _on_node(source.node)
    for name, output in venue.outputs.items():
        yield name, "output", output.wiring() + _on_node(output.node)
    for name, link in venue.links.items():
        yield name, "link", link.wiring()
    for name, table in (("http", venue.http), ("home_assistant", venue.home_assistant)):
        if table and (wiring := table.wiring()):
            yield name, "service", wiring


def _on_node(node: str | None) -> str:
    return f", on node {node}" if node else ""


def _watchers(venue: Venue) -> Iterator[Row]:
    for name, watcher in venue.watchers.items():
        yield name, watcher.summary(venue), f"in {watcher.zone}, from {', '.join(watcher.inputs)}"


def _topics(venue: Venue) -> Iterator[Row]:
    rows = [
        ("status", "online, offline"),
        ("state", "the state of the worst zone"),
        ("game", "running, paused, walk_test"),
        ("difficulty", ", ".join(venue.presets)),
    ]
    for zone in venue.zones:
        rows += [(f"zone/{zone}/state", "disarmed ... alarm"), (f"zone/{zone}/suspicion", "0 to 100")]
    for name, source in venue.inputs.items():
        rows += [(f"input/{name}/level", "0, 1, 2"), (f"input/{name}/health", "ok, warming, fault")]
        if isinstance(source, Microphone):
            rows.append((f"input/{name}/meter", "0 to 100"))
    rows += [(f"output/{name}/state", "0 to 1") for name in venue.output_rules]
    for node in sorted(venue.nodes):
        rows.append((f"node/{node}/#", "between the referee and this node"))
    rows += [
        ("event/<type>", "JSON: check, alarm, state, accepted, rejected, fault ..."),
        ("late/<type>", "events that could not be sent within 5 s"),
        ("command", "send JSON, or one word such as reset"),
    ]
    return ((f"tocsin/{venue.name}/{topic}", payload) for topic, payload in rows)


def _section(title: str, rows: list[Row]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.secho(f"\n{title}", bold=True)
    click.echo("\n".join(f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows))
