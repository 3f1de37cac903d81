"""The tables under `[inputs]`, and the list of every input type. docs/architecture.md says how to add one."""

from typing import Annotated

from tocsin.schema.validators import OneOf
from tocsin.venue.inputs.base import Virtual
from tocsin.venue.inputs.microphone import Microphone
from tocsin.venue.inputs.mqtt import MqttInput
from tocsin.venue.inputs.pins import Pir, Switch
from tocsin.venue.inputs.serial import LD2410, LD2450, Rfid
from tocsin.venue.inputs.signals import Analog, BridgeContact, Pulses

AnyInput = Annotated[
    Pir
    | Switch
    | Microphone
    | Virtual
    | MqttInput
    | Pulses
    | Analog
    | BridgeContact
    | LD2410
    | LD2450
    | Rfid,
    OneOf("type"),
]
