"""A game on a table, for tests that read: trip, wait, expect."""

import tomllib

from tocsin.engine import Engine
from tocsin.engine.events import Event
from tocsin.engine.messages import Reading, Tick
from tocsin.schema.units import parse_duration
from tocsin.venue import parse_venue
from tocsin.venue.commands import parse_command

VAULT = """
name = "vault"
[zones.hall]
[inputs.plate]
type = "virtual"
[sensors.floor]
kind = "tremor"
zone = "hall"
inputs = ["plate"]
"""
"""A venue with no hardware."""


def venue_of(text, **options):
    return parse_venue(tomllib.loads(text), **options)


ATTIC = """
[zones.attic]
[inputs.mic]
type = "microphone"
[sensors.ear]
kind = "sound"
zone = "attic"
inputs = "mic"
"""
"""A second zone for `hall`, with a microphone."""


def hall(game="", sensor="", more="", kind="motion"):
    """The smallest venue, with lines added to `[game]`, to its sensor `eye`, and at the end."""
    return f"""
name = "test"
[game]
{game}
[zones.hall]
[inputs.pir]
type = "pir"
pin = 17
[sensors.eye]
kind = "{kind}"
zone = "hall"
inputs = ["pir"]
{sensor}
{more}
"""


class Game:
    def __init__(self, text, seed=1):
        self.venue = venue_of(text)
        self.engine, self.now, self.updates = Engine(self.venue, seed), 0, []

    def handle(self, message):
        updates = self.engine.handle(self.now, message)
        self.updates += updates
        return updates

    def set(self, name, level=1, distance_mm=None):
        return self.handle(Reading(name, level, distance_mm))

    def pulse(self, name, level=1):
        return self.set(name, level) + self.set(name, 0)

    def wait(self, duration):
        self.now += parse_duration(duration)
        return self.handle(Tick())

    def send(self, command, **fields):
        """Return the answer. Write `for_` for `for`."""
        fields = {key.rstrip("_"): value for key, value in fields.items()}
        updates = self.handle(parse_command({"command": command, **fields}, self.venue.scope))
        return next(item for item in updates if getattr(item, "type", None) in ("accepted", "rejected"))

    def events(self, kind):
        return [item for item in self.updates if isinstance(item, Event) and item.type == kind]

    @property
    def outcomes(self):
        return [check.outcome for check in self.events("check")]

    def state(self, zone="hall"):
        return self.engine.zones.records[zone].state

    def suspicion(self, zone="hall"):
        return self.engine.zones.suspicion(zone)
