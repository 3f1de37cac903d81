"""Which kind of link a table is."""

from typing import Annotated, Any

from tocsin.schema.reader import read
from tocsin.schema.scope import Scope, normalise
from tocsin.schema.validators import OneOf, ReadBy
from tocsin.venue.links.link_types import BasicLink, kind_of
from tocsin.venue.links.presets import AnyPreset


def _link(given: Any, scope: Scope | None) -> Any:
    if isinstance(given, dict) and "preset" not in (keys := set(map(normalise, given))):
        return read(kind_of(keys), given, scope)
    return read(Annotated[AnyPreset, OneOf("preset")], given, scope)


AnyLink = Annotated[BasicLink | AnyPreset, ReadBy(_link)]
