"""Options that name something in a venue."""

from typing import TYPE_CHECKING, Annotated

import click

from tocsin.cli.common import BadInput

if TYPE_CHECKING:
    from tocsin.venue import Venue

difficulty_option = click.option("--difficulty", metavar="PRESET", help="In place of the venue's own.")


def named(venue: "Venue", kind: str, given: str) -> str:
    """As the venue spells it."""
    from tocsin.schema.errors import ValidationError
    from tocsin.schema.reader import read
    from tocsin.venue.fields import reference

    try:
        return str(read(Annotated[str, reference(kind)], given, venue.scope))
    except ValidationError as invalid:
        raise BadInput(str(invalid)) from None


def preset(venue: "Venue", given: str | None) -> str:
    return venue.game.difficulty if given is None else named(venue, "preset", given)
