"""The venue: one file's tables, and what must hold between them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from tocsin.rules.yags_gear import GEAR, Gear
from tocsin.schema.errors import KeyPath, Problem
from tocsin.schema.scope import Scope, normalise
from tocsin.schema.table import Table
from tocsin.venue.broker import Mqtt
from tocsin.venue.console import Console
from tocsin.venue.fields import Label, Name, Named
from tocsin.venue.game.difficulty import BUILT_IN, Preset
from tocsin.venue.game.objects import OwnGear
from tocsin.venue.game.systems import AnyCharacter, AnyObject, AnySentry
from tocsin.venue.game.watchers import AnySensor, WatcherTable
from tocsin.venue.game.zones import GameSettings, Zone
from tocsin.venue.inputs import AnyInput
from tocsin.venue.links.conflicts import link_problems
from tocsin.venue.links.presets import AnyLink
from tocsin.venue.links.settings import HomeAssistant, Http
from tocsin.venue.outputs.rule import OutputRule
from tocsin.venue.outputs.table import Output
from tocsin.venue.plan import Plan, placement
from tocsin.venue.ports import Wired, interface_problems
from tocsin.venue.view import Section, T, VenueTable


class VenueFile(Table):
    """A room or a site: its zones, what senses and watches them, and who comes to rob it."""

    name: Name
    """Topics start with `tocsin/<name>`."""
    label: Label | None = None
    """Free text for people."""
    game: GameSettings = GameSettings()
    mqtt: Mqtt = Mqtt()
    console: Console = Console()
    plan: Plan = Plan()
    zones: Named[Zone] = {}
    inputs: Named[AnyInput] = {}
    sensors: Named[AnySensor] = {}
    sentries: Named[AnySentry] = {}
    characters: Named[AnyCharacter] = {}
    gear: Named[OwnGear] = {}
    objects: Named[AnyObject] = {}
    outputs: Named[Output] = {}
    difficulty: Named[Preset] = {}
    links: Named[AnyLink] = {}
    http: Http = Http()
    home_assistant: HomeAssistant | None = None


class Venue(VenueFile, eq=False):
    """A validated venue. It is compared and hashed by identity, so it is a cheap key for a cache."""

    scope: Scope
    """The names that a command or a scenario for this venue may use."""
    source: Mapping[str, Any]
    """The file's tables as written, without those that may hold a secret. `parse_venue` reads them."""
    recorded_outputs: Mapping[str, OutputRule] | None = None
    """For a venue read back from a journal, which has neither its links nor its sound files."""

    def __repr__(self) -> str:
        return f"<Venue {self.name}>"

    @property
    def watchers(self) -> dict[str, WatcherTable]:
        return {**self.sensors, **self.sentries}

    def tables(self, section: Section, kind: type[T]) -> Mapping[str, T]:
        """The tables of one class in a section, by name. The answer is cached, since many tables ask."""
        if (section, kind) not in self._found:
            entries = getattr(self, section).items()
            self._found[section, kind] = {name: table for name, table in entries if isinstance(table, kind)}
        return self._found[section, kind]

    @cached_property
    def _found(self) -> dict[tuple[Section, type], Mapping[str, Any]]:
        return {}

    @cached_property
    def readers(self) -> Mapping[str, list[WatcherTable]]:
        """The watchers that read each input."""
        readers: dict[str, list[WatcherTable]] = {name: [] for name in self.inputs}
        for watcher in self.watchers.values():
            for name in readers.keys() & watcher.inputs:
                readers[name].append(watcher)
        return readers

    def with_preset(self, preset: Preset) -> "Venue":
        zones = {name: preset.adjusted_zone(zone) for name, zone in self.zones.items()}
        sensors = {name: preset.adjusted_sensor(name, sensor) for name, sensor in self.sensors.items()}
        return replace(self, zones=zones, sensors=sensors)

    @cached_property
    def output_rules(self) -> Mapping[str, OutputRule]:
        """Every output by name. The name of a link that is an output is `links.<name>`."""
        if self.recorded_outputs is not None:
            return self.recorded_outputs
        rules = {name: table.rule(name) for name, table in self.outputs.items()}
        for name, link in self.links.items():
            rules |= {output: basic.rule(output) for output, basic in link.outputs(name, self).items()}
        return rules

    def find_output(self, given: str) -> str | None:
        """An output's name as the venue spells it. A link's may be given without `links.`."""
        if given in self.output_rules:
            return given
        names = {normalise(name): name for name in self.output_rules}
        return names.get(normalise(given), names.get(f"links.{normalise(given)}"))

    @property
    def nodes(self) -> list[str]:
        """The other boards that inputs and outputs are wired to."""
        tables = (*self.inputs.values(), *self.outputs.values())
        return list(dict.fromkeys(table.node for table in tables if table.node))

    @property
    def presets(self) -> dict[str, Preset]:
        return BUILT_IN | self.difficulty

    def item(self, name: str) -> Gear | None:
        return self.gear[name].item if name in self.gear else GEAR.get(name)

    def why_unavailable(self, name: str) -> str | None:
        """Why this gear does not exist in the setting, if it does not."""
        item = self.item(name)
        if item and self.game.tl < item.from_tl:
            return f"{name} needs a TL{item.from_tl} game, and this one is TL{self.game.tl}"
        return None

    def unavailable(self, key: str, gear: Iterable[str]) -> Iterator[Problem]:
        """The items, in the list under `key`, that do not exist in the setting."""
        for index, name in enumerate(gear):
            if reason := self.why_unavailable(name):
                yield Problem((key, index), reason)

    def problems(self) -> Iterator[Problem]:
        for name, readers in self.readers.items():
            place = placement([self.inputs[name], *readers])
            if place.position and place.facing is None and (place.cone or 360) < 360:
                yield Problem(("plan",), f"the input {name} has a `cone`, so it needs a `facing`, in degrees")
        claimed: dict[tuple[str | None, str], KeyPath] = {}
        for path, table in self._checked_tables():
            yield from (problem.within(*path) for problem in table.problems(self))
            if isinstance(table, Wired):
                for key, claim in table.claims():
                    if (first := claimed.setdefault((table.node, claim), path)) != path:
                        yield Problem((*path, key), f"{claim} is already used by {first[0]}.{first[1]}")
        if self.scope.folder:  # A venue from a journal has no folder, and opens however it was wired.
            for node in (None, *self.nodes):
                yield from interface_problems(self, node)
        yield from link_problems(self)
        for name in sorted(self.sentries.keys() & self.sensors.keys()):
            yield Problem(("sentries", name), "a sensor has the same name")
        for name, watcher in self.watchers.items():
            for source in watcher.inputs:
                if source in self.inputs and not self.inputs[source].gives_levels:
                    yield Problem(
                        ("inputs", source), f"{name} lists it in `inputs`, but a badge reader gives no levels"
                    )

    def warnings(self) -> Iterator[Problem]:
        for path, table in self._checked_tables():
            yield from (warning.within(*path) for warning in table.warnings(self))
        for name, source in self.inputs.items():
            if source.gives_levels and not self.readers[name]:
                yield Problem(("inputs", name), "no watcher reads it")

    def _checked_tables(self) -> Iterator[tuple[KeyPath, VenueTable]]:
        for key in VenueFile.__struct_fields__:
            value = getattr(self, key)
            if isinstance(value, VenueTable):
                yield (key,), value
            elif isinstance(value, dict):
                for name, table in value.items():
                    if isinstance(table, VenueTable):
                        yield (key, name), table
