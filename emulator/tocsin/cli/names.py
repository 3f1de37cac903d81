"""Options that name something in a venue."""

from typing import TYPE_CHECKING

import click

from tocsin.cli.common import BadInput

if TYPE_CHECKING:
    from tocsin.venue import Venue

difficulty_option = click.option("--difficulty", metavar="PRESET", help="In place of the venue's own.")


def named(venue: "Venue", kind: str, given: str) -> str:
    """As the venue spells it."""
    from tocsin.venue.problems import Unknown, suggest

    try:
        return venue.scope.resolve(kind, given)
    except Unknown as unknown:
        raise BadInput(f"{unknown}; {suggest(given, unknown.choices)}") from None


def preset(venue: "Venue", given: str | None) -> str:
    return venue.game.difficulty if given is None else named(venue, "preset", given)
