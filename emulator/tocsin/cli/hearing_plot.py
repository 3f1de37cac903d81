"""The picture of `tocsin listen --plot`."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tocsin.simulation.maps.plots import ACCENT, FAINT, INK, MUTED, new_figure, render
from tocsin_bridge.audio.hearing import Hearing
from tocsin_bridge.audio.meter import FRAME_RATE

_MOST_POINTS = 2400
_COLOURS = {1: "#ffc24b", 2: "#ff5a5f"}


def draw_hearing(hearing: Hearing, title: str, path: Path) -> bytes:
    return render(lambda: _draw(hearing, title), path.suffix.lower().removeprefix("."))


def _draw(hearing: Hearing, title: str) -> Figure:
    figure = new_figure(12, 6)
    figure.set_layout_engine("constrained")
    figure.suptitle(textwrap.shorten(title, 90), x=0.01, ha="left", fontsize=15, fontweight="bold")
    sound, meter = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    starts = np.arange(0, len(hearing.levels), max(5, len(hearing.levels) // _MOST_POINTS))
    seconds = starts / FRAME_RATE

    def peaks(values: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.maximum.reduceat(values, starts)

    sound.plot(seconds, peaks(hearing.whole_dbfs), color=MUTED, linewidth=0.6, label="all sound")
    sound.set_ylabel("dBFS")
    meter.fill_between(seconds, peaks(hearing.loudness), color=ACCENT, linewidth=0.6, step="post")
    meter.set(ylim=(0, 104), xlim=(0, max(1, hearing.seconds)), xlabel="seconds", ylabel="the players' meter")
    meter.set_yticks([0, 50, 100], ["still", "soft", "loud"])
    meter.grid(axis="y", color=FAINT)
    across = {"transform": sound.get_xaxis_transform(), "linewidth": 0}
    if hearing.has_soundtrack:
        lost = peaks(1 - hearing.known) > 0
        sound.fill_between(seconds, 0, 1, lost, color=INK, alpha=0.1, label="place not known", **across)
    for level, name in ((1, "soft trip"), (2, "loud trip")):
        if trips := [trip for trip in hearing.trips() if trip.level == level]:
            times, heights = [trip.seconds for trip in trips], [trip.dbfs for trip in trips]
            sound.scatter(times, heights, s=36, color=_COLOURS[level], label=name, zorder=3)
    sound.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4)
    return figure
