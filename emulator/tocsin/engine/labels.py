"""What the engine calls things when it speaks to people."""

from typing import Literal

from tocsin.venue import Venue

Labelled = Literal["zones", "inputs", "watchers", "characters", "objects", "gear", "presets"]


def label(venue: Venue, table: Labelled, name: str) -> str:
    """Its label or, with none, its name. The name of gear is a description, so it is written as words."""
    entry = getattr(venue, table).get(name)  # built-in gear has no entry
    if entry and entry.label:
        return str(entry.label)
    return name.replace("-", " ").replace("_", " ") if table == "gear" else name
