"""Inputs that other devices publish on the broker."""

from typing import TYPE_CHECKING

from tocsin.service.devices.mqtt_inputs.device import Device
from tocsin.venue.inputs.mqtt import MqttInput

if TYPE_CHECKING:
    from tocsin.service.parts import Daemon


def attach(daemon: "Daemon") -> None:
    for name, table in daemon.referee.venue.inputs.items():
        if isinstance(table, MqttInput):
            Device(name, table, daemon.ports[name], daemon.loop, daemon.connection, daemon.referee.freezes)
