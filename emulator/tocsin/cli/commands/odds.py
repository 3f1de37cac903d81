import json
import re
from functools import partial
from pathlib import Path

import click

from tocsin.cli import common
from tocsin.engine.detection.odds import Pairing, pairings
from tocsin.engine.detection.watchers import venue_at
from tocsin.engine.roster import Intruder
from tocsin.schema.units import percent
from tocsin.simulation.maps.routes import NoRoute, Route, route_along
from tocsin.simulation.plan.floor import floor_of, format_point, party_of
from tocsin.simulation.plan.geometry import Point
from tocsin.simulation.plan.senses import Pace
from tocsin.venue import Venue

MOST_CELLS = 2000
MOST_POINTS = 1000
_NUMBER = r"\s*([-+]?(?:\d{1,9}\.?\d*|\.\d+))"
_POINT = re.compile(rf"{_NUMBER}\s*,{_NUMBER}")


def _parse_points(_context: click.Context, option: click.Parameter, given: str | None) -> list[Point]:
    """Brackets may stand between points, so that a path can be pasted from a scenario."""
    if given is None:
        return []
    points = [(float(x), float(y)) for x, y in _POINT.findall(given)]
    most = 2 if option.name == "safest" else MOST_POINTS
    if not 2 <= len(points) <= most or not re.fullmatch(r"[\s,;()\[\]|]*", _POINT.sub("|", given)):
        count = "two points" if most == 2 else f"2 to {most} points"
        raise click.BadParameter(f'give {count} in metres, such as "1,0.5 6,4"')
    return points


@click.command(cls=common.Subcommand)
@common.venue_argument
@click.option("--character", "names", metavar="NAME", multiple=True, help="Only this one. May be repeated.")
@common.difficulty_option
@click.option("--suspicious", is_flag=True, help="As if every zone were suspicious.")
@click.option(
    "--map",
    "map_file",
    metavar="FILE",
    type=common.FILE,
    callback=common.ending_in(".png", ".svg"),
    help="Draw the odds on the floor plan or, with none, against distance. PNG or SVG.",
)
@click.option(
    "--cells",
    metavar="N",
    type=click.IntRange(10, MOST_CELLS),
    default=1000,
    show_default=True,
    help="Cells along the map's longer side.",
)
@click.option(
    "--route", "path", metavar='"X,Y X,Y ..."', callback=_parse_points, help="The odds of walking it unseen."
)
@click.option(
    "--safest", metavar='"X,Y X,Y"', callback=_parse_points, help="Find the safest route between them."
)
@click.option(
    "--pace",
    type=click.Choice(["sneak", "walk", "run"], case_sensitive=False),
    default="sneak",
    show_default=True,
    help="On a map or a route.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def odds(
    venue_file: Path,
    names: tuple[str, ...],
    difficulty: str | None,
    suspicious: bool,
    map_file: Path | None,
    cells: int,
    path: list[Point],
    safest: list[Point],
    pace: str,
    as_json: bool,
) -> None:
    if path and safest:
        raise click.UsageError("give --route or --safest, not both")
    venue = common.venue_from(venue_file)
    venue = venue_at(venue, common.preset_name(venue, difficulty))
    party = party_of(venue, [common.resolve_name(venue, "character", name) for name in names])
    route = None
    if path or safest:
        try:
            if safest:
                from tocsin.simulation.maps.safest import safest_route

                route = safest_route(venue, party, safest[0], safest[1], Pace(pace), suspicious=suspicious)
            else:
                route = route_along(venue, party, path, Pace(pace), suspicious=suspicious)
        except NoRoute as error:
            raise common.BadInput(str(error)) from None
        click.echo(json.dumps(_route_to_dict(route)) if as_json else _format_route(route))
    elif as_json or not map_file:
        chosen = {who.name for who in party}
        found = [each for each in pairings(venue, suspicious=suspicious) if each.character in chosen]
        click.echo(json.dumps(list(map(_pairing_to_dict, found))) if as_json else _format_pairings(found))
    if map_file:
        for line in _draw(map_file, venue, party, Pace(pace), cells, suspicious, route):
            click.echo(line, err=as_json)
    if venue.game.dice == "fixed" and not as_json:
        click.echo("\nThe dice are fixed, so every verdict is certain.")


def _draw(
    file: Path,
    venue: Venue,
    party: tuple[Intruder, ...],
    pace: Pace,
    cells: int,
    suspicious: bool,
    route: Route | None,
) -> list[str]:
    """Write the picture, and return the lines to print about it. matplotlib is slow to import."""
    from tocsin.simulation.maps.chart import draw_chart
    from tocsin.simulation.maps.drawing import draw_map
    from tocsin.simulation.maps.heat import HeatMap
    from tocsin.simulation.maps.plots import render

    if floor_of(venue).inputs:
        heat = HeatMap(venue, party, pace, cells, suspicious=suspicious)
        draw = partial(draw_map, heat, route.path, _summary(route)) if route else partial(draw_map, heat)
        notes = [f"Drew the map in {file}.", *heat.notes()]
    else:
        draw = partial(draw_chart, venue, party, suspicious=suspicious)
        notes = [f"No input has a position, so {file} shows the odds against distance."]
    common.write_file(file, render(draw, file.suffix.lower()[1:]))
    return notes


def _summary(route: Route) -> str:
    return f"{percent(route.unseen)} unseen over {route.metres:.1f} m, in {route.seconds:.0f} s"


def _format_route(route: Route) -> str:
    lines = [click.style(f"{_summary(route)} at a {route.pace}", bold=True)]
    lines.append(f"path = [{', '.join(map(format_point, route.path))}]")
    if route.rounds:
        width = max(len("watcher"), *map(len, route.rounds))
        lines += ["", click.style(f"{'watcher':{width}}  rounds  detects", bold=True)]
        for name, risk in route.risks.items():
            most = "  the most" if name == route.worst else ""
            lines.append(f"{name:{width}}  {len(route.rounds[name]):6}  {percent(risk):>7}{most}")
    if route.left_out:
        lines += ["", f"Left out, for want of a position: {', '.join(route.left_out)}."]
    return "\n".join(lines)


def _route_to_dict(route: Route) -> dict[str, object]:
    return {
        "path": route.path,
        "pace": route.pace,
        "metres": route.metres,
        "seconds": route.seconds,
        "unseen": route.unseen,
        "worst": route.worst,
        "watchers": [
            {"watcher": name, "rounds": len(route.rounds[name]), "probability": risk}
            for name, risk in route.risks.items()
        ],
        "left_out": route.left_out,
    }


def _pairing_to_dict(pairing: Pairing) -> dict[str, object]:
    return {
        "watcher": pairing.watcher,
        "character": pairing.character,
        "level": pairing.level,
        "odds": str(pairing.odds),
        "probability": float(pairing.odds),
    }


def _format_pairings(found: list[Pairing]) -> str:
    def cell(pairing: Pairing) -> str:
        colour = "red" if pairing.odds >= 0.75 else "yellow" if pairing.odds > 0.25 else "green"
        exact = str(pairing.odds) if 1 < pairing.odds.denominator < 10**5 else ""
        rounded = click.style(percent(float(pairing.odds)).rjust(4), fg=colour)
        return f"{rounded} {click.style(exact.ljust(11), dim=True)}"

    watchers = max(len("watcher"), *(len(pairing.watcher) for pairing in found))
    characters = max(len("(stranger)"), *(len(pairing.character or "") for pairing in found))
    lines = [
        click.style(f"{'watcher':{watchers}}  {'character':{characters}}  {'level 1':16}  level 2", bold=True)
    ]
    for soft, loud in zip(found[::2], found[1::2], strict=True):
        who = soft.character or "(stranger)"
        lines.append(f"{soft.watcher:{watchers}}  {who:{characters}}  {cell(soft)}  {cell(loud)}")
    return "\n".join(lines)
