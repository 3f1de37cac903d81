"""The tables under `[inputs]`, and the list of every input type.

To add a type:

1. Write its table here, as a subclass of `Input`. Override what is particular to it, such as `imitation`.
2. Add the table to `AnyInput`.
3. Write its driver in `tocsin_bridge`, and build it in `DriverFactory.input_driver`, in
   `service/devices/drivers.py`. mypy fails until that case exists.
4. Run `make reference`.
"""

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
