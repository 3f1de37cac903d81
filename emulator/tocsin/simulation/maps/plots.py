"""The look that maps and charts share. They are drawn without pyplot, so they need no display."""

import textwrap
import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tocsin.engine.roster import Intruder
from tocsin.venue import Venue

PAPER, INK, MUTED, FAINT, ACCENT = "#0b0f16", "#e9edf3", "#93a0b2", "#3a4656", "#54e6c4"
_STYLE: dict[Any, Any] = {
    "figure.facecolor": PAPER,
    "figure.dpi": 140,
    "axes.facecolor": PAPER,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "text.color": INK,
    "text.parse_math": False,  # a label with two dollar signs is not a formula
    "font.size": 9,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",  # labels stay text, which a reader can search and an editor change
}


def render(draw: Callable[[], Figure], kind: str) -> bytes:
    """A drawing as the bytes of a `png` or `svg` file."""
    with rc_context(_STYLE), BytesIO() as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a PNG shows a box; an SVG has no need of it
        draw().savefig(file, format=kind)
        return file.getvalue()


def new_figure(width: float, height: float) -> Figure:
    figure = Figure((width, height))
    FigureCanvasAgg(figure)
    return figure


def add_heading(figure: Figure, venue: Venue, about: str, margin: float, *, suspicious: bool) -> None:
    if suspicious:
        about += ", in suspicious zones"
    top, inches = figure.get_figheight(), figure.dpi_scale_trans
    title = textwrap.fill(venue.label or venue.name, 55, max_lines=1, placeholder="...")
    figure.text(margin, top - 0.5, title, transform=inches, fontsize=17, fontweight="bold")
    figure.text(margin, top - 0.8, about, transform=inches, fontsize=10.5, color=MUTED)


def format_party(party: Sequence[Intruder]) -> str:
    *others, last = (who.label for who in party)
    names = f"{', '.join(others)} and {last} together" if others else last
    return names if len(names) <= 50 else f"a party of {len(party)}"
