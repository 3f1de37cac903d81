"""A heat map as a picture: odds, blind spots, walls, cones and a route."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

from tocsin.schema.units import percent
from tocsin.simulation.maps import plots
from tocsin.simulation.maps.heat import HeatMap
from tocsin.simulation.maps.plots import ACCENT, FAINT, INK, MUTED, PAPER
from tocsin.simulation.plan.geometry import Box, Point, between, inside, middle, towards

BLIND = "#16222e"
HEAT = LinearSegmentedColormap.from_list("heat", ["#33346b", "#71368a", "#bc3f7c", "#ee7154", "#fdc768"])
MOST_LABELS = 40
"""The most devices, and the most zones, that get labels. More would hide the map."""

# Inches. The plan keeps its shape, and the page is cut to fit around it.
_PAGE_WIDTH, _SIDE, _ABOVE, _BELOW, _TALLEST, _LINE = 10, 0.6, 1.05, 1.15, 8, 0.19
_LABEL_BOX = {"boxstyle": "round,pad=0.35", "facecolor": PAPER, "alpha": 0.72, "linewidth": 0}


def draw_map(heat: HeatMap, route: Sequence[Point] = (), caption: str = "") -> Figure:
    """`caption` describes the route in the legend."""
    box = Box.around(
        [heat.grid.box[:2], heat.grid.box[2:]], margin=heat.grid.size * max(heat.grid.shape) / 50
    )
    notes = [line for note in heat.notes() for line in textwrap.wrap(note, 135)]
    scale = min((_PAGE_WIDTH - 2 * _SIDE) / box.width, _TALLEST / box.height)
    width, height, foot = box.width * scale, box.height * scale, _LINE * len(notes)
    figure = plots.new_figure(_PAGE_WIDTH, _ABOVE + height + _BELOW + foot)
    axes = _axes(figure, (_PAGE_WIDTH - width) / 2, _BELOW + foot, width, height)
    axes.set(xlim=(box.left, box.right), ylim=(box.bottom, box.top))
    axes.spines[:].set_visible(False)

    blind = heat.blind.sum() / max(1, heat.indoors.sum())
    about = f"Odds of detection in a round for {plots.format_party(heat.party)}, at a {heat.pace}"
    plots.add_heading(figure, heat.venue, about, _SIDE, suspicious=heat.suspicious)
    _draw_floor(axes, heat)
    labels = _Labels(axes, box)
    labels.avoid_lines(heat.floor.walls)
    handles: list[Any] = [
        Patch(facecolor=BLIND, edgecolor=MUTED, label=f"blind spots: {percent(blind)} of the floor")
    ]
    if route:
        handles.append(_draw_route(axes, route, caption, labels))
    _draw_devices(axes, heat, labels)
    _name_zones(heat, labels)

    bar = _axes(figure, _SIDE + 0.1, foot + 0.55, 3, 0.12)
    colours = figure.colorbar(axes.images[-1], cax=bar, orientation="horizontal", format=PercentFormatter(1))
    colours.outline.set_visible(False)
    inches = figure.dpi_scale_trans
    figure.legend(
        handles=handles, loc="center left", bbox_to_anchor=(4, foot + 0.58), bbox_transform=inches, ncols=2
    )
    figure.text(_SIDE, 0.15, "\n".join(notes), transform=inches, color=MUTED, fontsize=8.5, linespacing=1.5)
    return figure


def _axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def _draw_floor(axes: Axes, heat: HeatMap) -> None:
    box = heat.grid.box
    layers = (
        (np.zeros(heat.grid.shape), heat.indoors, LinearSegmentedColormap.from_list("blind", [BLIND, BLIND])),
        (heat.odds, heat.indoors & ~heat.blind, HEAT),
    )
    for values, shown, colours in layers:
        axes.imshow(
            np.ma.masked_array(values, ~shown),
            cmap=colours,
            vmin=0,
            vmax=1,
            origin="lower",
            extent=(box.left, box.right, box.bottom, box.top),
            aspect="auto",
            interpolation_stage="rgba",
        )
    axes.locator_params(steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter("{x:g} m")
    axes.yaxis.set_major_formatter("{x:g} m")
    for outline in heat.floor.outlines.values():
        axes.add_patch(Polygon(outline, fill=False, edgecolor=FAINT, linewidth=1))
    for colour, width in ((PAPER, 5), (INK, 3)):
        axes.add_collection(
            LineCollection(heat.floor.walls, colors=colour, lw=width, capstyle="round", zorder=3)
        )


def _draw_devices(axes: Axes, heat: HeatMap, labels: "_Labels") -> None:
    devices = heat.floor.inputs
    box = heat.grid.box
    floor = Rectangle(box[:2], box.width, box.height, transform=axes.transData)
    for device in devices.values():
        if device.acts_as != "microphone":  # its reach depends on the pace, and the colours show it
            cone = Polygon(device.coverage(), fill=False, edgecolor=INK, alpha=0.4, linewidth=0.7)
            axes.add_patch(cone).set_clip_path(floor)
    points = [device.position for device in devices.values() if not device.area]
    xs, ys = np.reshape(points, (-1, 2)).T
    axes.scatter(xs, ys, s=70, color=PAPER, edgecolor=INK, linewidth=2, zorder=5)
    for point in points:
        labels.keep_clear([point], 9)
    if len(devices) > MOST_LABELS:
        return
    device_at = {device.position: device for device in devices.values()}  # inputs in one place share a label
    captions: dict[Point, dict[str, None]] = {}
    for layer in heat.layers():
        label = textwrap.fill(textwrap.fill(layer.watcher.label, 36, max_lines=1, placeholder="..."), 18)
        odds = " to ".join(dict.fromkeys(map(percent, heat.span(layer) or (0,))))
        for name in filter(devices.__contains__, layer.watcher.inputs):
            captions.setdefault(devices[name].position, {})[f"{label}\n{odds}"] = None
    for position, caption in captions.items():
        facing, zone = device_at[position].facing, heat.floor.zone_at(position)
        turns = [(270 if facing is None else facing) + turn for turn in (0, 25, -25, 50, -50, 90, -90, 180)]
        around = (towards(position, turn, far * labels.em) for far in range(2, 12) for turn in turns)
        spots = [position, *(spot for spot in around if zone in (None, heat.floor.zone_at(spot)))]
        labels.write("\n".join(list(caption)[:3]), spots, fontsize=8.5)


def _name_zones(heat: HeatMap, labels: "_Labels") -> None:
    outlines = heat.floor.outlines
    if len(outlines) > MOST_LABELS:
        return
    for name, outline in outlines.items():
        centre = middle(outline)
        around = (
            towards(centre, turn, far * labels.em) for far in range(0, 16, 2) for turn in range(-90, 270, 45)
        )
        text = textwrap.fill(
            (heat.venue.zones[name].label or name).upper(), 24, max_lines=2, placeholder="..."
        )
        spots = [centre, *(spot for spot in around if inside(outline, spot))]
        labels.write(text, spots, fontsize=10, fontweight="bold")


def _draw_route(axes: Axes, route: Sequence[Point], caption: str, labels: "_Labels") -> Any:
    xs, ys = zip(*route, strict=True)
    edged = [withStroke(linewidth=5, foreground=PAPER)]
    [line] = axes.plot(xs, ys, color=ACCENT, linewidth=2.5, label=caption, path_effects=edged, zorder=4)
    for end, marker, size in ((0, "o", 80), (-1, "*", 280)):
        axes.scatter(xs[end], ys[end], s=size, marker=marker, color=ACCENT, edgecolor=PAPER, zorder=6)
    labels.avoid_lines(pairwise(route))
    labels.keep_clear([route[0], route[-1]], 16)
    return line


class _Labels:
    """Writes each label at the first of its spots where it covers nothing that matters."""

    def __init__(self, axes: Axes, box: Box) -> None:
        self._axes, self._taken = axes, list[Bbox]()
        self.em = box.width / axes.bbox.width * 10 * axes.figure.dpi / 72
        """The height of a line of text, in metres."""

    def keep_clear(self, points: Iterable[Point], pixels: float) -> None:
        for x, y in self._axes.transData.transform(list(points)):
            self._taken.append(Bbox.from_extents(x, y, x, y).padded(pixels))

    def avoid_lines(self, lines: Iterable[tuple[Point, Point]]) -> None:
        for start, end in lines:
            count = 1 + int(np.hypot(end[0] - start[0], end[1] - start[1]) / self.em)
            self.keep_clear((between(start, end, step / count) for step in range(count + 1)), 4)

    def write(self, words: str, spots: Sequence[Point], **style: Any) -> None:
        text = self._axes.text(*spots[0], words, ha="center", va="center", bbox=_LABEL_BOX, zorder=7, **style)
        first, to_pixels = text.get_window_extent().padded(8), self._axes.transData.transform
        taken, page = np.reshape([box.get_points() for box in self._taken], (-1, 4)), self._axes.bbox

        def cover(spot: Point) -> Bbox:
            return first.translated(*(to_pixels(spot) - to_pixels(spots[0])))

        def clashes(spot: Point) -> int:
            box = cover(spot)
            overlaps = (taken[:, :2] < box.max).all(axis=1) & (taken[:, 2:] > box.min).all(axis=1)
            return int(overlaps.sum()) + (0 if page.contains(*box.min) and page.contains(*box.max) else 100)

        best = min(spots, key=clashes)
        self._taken.append(cover(best))
        text.set_position(best)
