"""Which kind of link a table is."""

from typing import Annotated, Any

from tocsin.schema.reader import read
from tocsin.schema.scope import Scope, fold
from tocsin.schema.validators import OneOf, ReadBy
from tocsin.venue.links.link_types import Wire, kind_of
from tocsin.venue.links.presets import AnyPreset


def _link(given: Any, scope: Scope | None) -> Any:
    if isinstance(given, dict) and "preset" not in (keys := set(map(fold, given))):
        return read(kind_of(keys), given, scope)
    return read(Annotated[AnyPreset, OneOf("preset")], given, scope)


AnyLink = Annotated[Wire | AnyPreset, ReadBy(_link)]
