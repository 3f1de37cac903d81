"""A daemon's options and its main parts, on which the console and the integrations are built."""

from dataclasses import dataclass
from pathlib import Path

from tocsin.service.console.web.access import Access
from tocsin.service.devices.feed import Feed
from tocsin.service.devices.local import Devices
from tocsin.service.devices.meters import Meters
from tocsin.service.devices.outputs import Outputs
from tocsin.service.devices.ports import InputPort
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.loop import Loop
from tocsin.service.runtime.referee import Referee
from tocsin.simulation.scenario import Scenario
from tocsin.venue.broker import Broker


@dataclass(frozen=True)
class Options:
    state: Path
    broker: Broker
    mock: bool = False
    seed: int | None = None
    feed: Scenario | None = None
    console: Access | None = None


@dataclass(frozen=True)
class Daemon:
    options: Options
    loop: Loop
    connection: Connection
    referee: Referee
    ports: dict[str, InputPort]
    meters: Meters
    devices: Devices
    outputs: Outputs
    feed: Feed | None
