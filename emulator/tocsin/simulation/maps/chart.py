"""Odds against distance, a panel for each watcher: the picture for a venue with no floor plan."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from tocsin.engine.detection.watchers import Scene, Watcher
from tocsin.engine.roster import Intruder
from tocsin.engine.systems.adapters import watchers_of
from tocsin.simulation.maps.heat import depends_on_distance
from tocsin.simulation.maps.plots import ACCENT, FAINT, INK, MUTED, add_heading, format_party, new_figure
from tocsin.venue import Venue

MOST_PANELS = 24
SAMPLES = 240
LEVELS = {1: ("level 1, soft", ACCENT, "-"), 2: ("level 2, loud", "#ee7154", "--")}


def draw_chart(venue: Venue, party: tuple[Intruder, ...], *, suspicious: bool = False) -> Figure:
    watchers = list(watchers_of(venue).values())
    shown = watchers[:MOST_PANELS]
    columns = 2 if len(shown) == 4 else min(3, len(shown))
    rows = math.ceil(len(shown) / columns)
    height = 1.9 + (3.6 if columns == 1 else 2.6) * rows
    figure = new_figure(10, height)
    about = f"Odds of detection in a round for {format_party(party)}, by distance"
    add_heading(figure, venue, about, 0.6, suspicious=suspicious)
    edges = {"left": 0.1, "right": 0.95, "top": 1 - 1.45 / height, "bottom": 1.05 / height}
    panels = figure.add_gridspec(rows, columns, hspace=0.42, wspace=0.3, **edges)
    for place, watcher in enumerate(shown):
        set_mm = venue.watchers[watcher.name].distance
        _draw_panel(figure.add_subplot(panels[place]), watcher, set_mm, party, suspicious)
    inches = figure.dpi_scale_trans
    lines, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(lines, names, loc="center left", bbox_to_anchor=(0.5, 0.5), bbox_transform=inches, ncols=3)
    note = "Give the inputs a position, and this becomes a map."
    if len(watchers) > MOST_PANELS:
        note += f" {len(watchers) - MOST_PANELS} more watchers are not shown."
    figure.text(0.6, 0.17, note, transform=inches, color=MUTED, fontsize=8.5)
    return figure


def _draw_panel(
    axes: Axes, watcher: Watcher, set_mm: int, party: tuple[Intruder, ...], suspicious: bool
) -> None:
    def odds(level: int, distance_mm: float) -> float:
        contest = watcher.contest(party, Scene(level, watcher.distance(int(distance_mm)), suspicious))
        return contest.probability if contest else 0

    # Far enough to show the whole fall, whether that takes ten metres or a thousand kilometres.
    ends_mm = (step * 10**power for power in range(4, 13) for step in (1, 2, 5))
    far_mm = next((end for end in ends_mm if end > set_mm and odds(2, end) <= odds(2, 10**13)), 10**13)
    distances_mm = np.linspace(0, far_mm, SAMPLES + 1)
    for level, (name, colour, dashes) in LEVELS.items():
        line = [odds(level, distance_mm) for distance_mm in distances_mm]
        axes.plot(distances_mm / 1000, line, dashes, drawstyle="steps-post", color=colour, label=name)
    marked = [odds(level, set_mm) for level in LEVELS]
    unmeasured = "at the distance that is used when no input measures one"
    axes.scatter([set_mm / 1000] * 2, marked, s=24, color=INK, zorder=3, clip_on=False, label=unmeasured)
    title = textwrap.fill(watcher.label, 22, max_lines=1, placeholder="...")
    axes.set_title(
        title if depends_on_distance(watcher, party) else f"{title} (any range)", loc="left", fontsize=10
    )
    axes.set(xlim=(0, far_mm / 1000), ylim=(-0.04, 1.04))
    axes.xaxis.set_major_formatter(EngFormatter("m"))
    axes.locator_params(nbins=4)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=FAINT, linewidth=0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
