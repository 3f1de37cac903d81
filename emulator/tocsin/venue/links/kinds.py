"""Which kind of link a table is."""

from typing import Annotated, Any

from tocsin.venue.links.presets import AnyPreset
from tocsin.venue.links.wires import Wire, kind_of
from tocsin.venue.marks import OneOf, ReadBy
from tocsin.venue.reading import read
from tocsin.venue.scope import Scope, fold


def _link(given: Any, scope: Scope | None) -> Any:
    if isinstance(given, dict) and "preset" not in (keys := set(map(fold, given))):
        return read(kind_of(keys), given, scope)
    return read(Annotated[AnyPreset, OneOf("preset")], given, scope)


AnyLink = Annotated[Wire | AnyPreset, ReadBy(_link)]
