"""How a table checks itself against the rest of the venue.

`Venue` imports every table, so no table can import `Venue`. A table receives it as a `VenueView` instead,
and asks for other tables by their section and class: `venue.tables("inputs", Rfid)`.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Literal, Protocol, TypeVar

from tocsin.schema.errors import Problem
from tocsin.schema.scope import Scope
from tocsin.schema.table import Table
from tocsin.venue.broker import Mqtt
from tocsin.venue.console import Console
from tocsin.venue.game.zones import GameSettings

T = TypeVar("T", bound=Table)
Section = Literal["zones", "inputs", "sensors", "characters", "outputs", "links"]


class VenueView(Hashable, Protocol):
    """The part of a `Venue` that its own tables may use."""

    @property
    def name(self) -> str: ...
    @property
    def scope(self) -> Scope: ...
    @property
    def game(self) -> GameSettings: ...
    @property
    def mqtt(self) -> Mqtt: ...
    @property
    def console(self) -> Console: ...
    def tables(self, section: Section, kind: type[T]) -> Mapping[str, T]: ...
    def why_unavailable(self, name: str) -> str | None: ...
    def unavailable(self, key: str, gear: Iterable[str]) -> Iterable[Problem]: ...


class VenueTable(Table):
    """A table that must agree with other tables."""

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        """Errors that can be seen only together with the rest of the venue. Paths start at this table.

        A table that has errors of its own may be missing from `venue`, although its name is in the scope.
        """
        return ()

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        """What is allowed but is probably a mistake. `tocsin check` prints these."""
        return ()
