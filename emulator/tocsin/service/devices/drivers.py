"""Drivers for the rarer inputs: pulse counters, voltages, radars, badge readers and bridge pins."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tocsin.service.devices.local import PIR_WARM_UP_MS
from tocsin.service.devices.ports import InputPort
from tocsin.venue.inputs.base import Input
from tocsin.venue.inputs.serial import LD2410, LD2450, Rfid
from tocsin.venue.inputs.signals import Analog, BridgeContact, Pulses
from tocsin_bridge.arduino.slots import AnalogSlot, ContactSlot, InputSlot, PulseSlot
from tocsin_bridge.gpio.mcp3008 import AnalogInput
from tocsin_bridge.gpio.pins import Board
from tocsin_bridge.port import Device
from tocsin_bridge.signal.baseline import Baseline
from tocsin_bridge.signal.contact import Contact
from tocsin_bridge.signal.pulses import Burst, PulseInput

if TYPE_CHECKING:
    from tocsin_bridge.arduino.bridge import Bridge


def driver_for(
    table: Input, port: InputPort, board: Board, bridge_at: Callable[[str], "Bridge"]
) -> Device | None:
    """None for an input that needs no driver of its own: it is stood in for, or a bridge reads it."""
    match table:
        case Pulses(port=None):
            return PulseInput(board, port, _burst(table, port), pin=table.pin, pull=table.resistor)
        case _ if board.mock:
            return None
        case Analog(port=None):
            baseline = _baseline(table, port)
            return AnalogInput(
                board, port, baseline, channel=table.channel, chip=table.chip, rate_hz=table.rate
            )
        case LD2410() | LD2450() | Rfid():
            return _serial_driver(table, port)
        case BridgeContact(port=str(path)) | Pulses(port=str(path)) | Analog(port=str(path)):
            bridge_at(path).add(_slot(table, port))
    return None


def _burst(table: Pulses, port: InputPort) -> Burst:
    return Burst(port, soft=table.soft, loud=table.loud, window_ms=table.window)


def _baseline(table: Analog, port: InputPort) -> Baseline:
    return Baseline(
        port,
        soft=table.soft,
        loud=table.loud,
        direction=table.direction,
        drift_ms=table.drift,
        warm_up_ms=table.warm_up,
    )


def _slot(table: BridgeContact | Pulses | Analog, port: InputPort) -> InputSlot:
    match table:
        case BridgeContact():
            contact = Contact(
                port, active_low=table.active_low, level=table.level, min_pulse_ms=table.min_pulse
            )
            may_be_pir = table.resistor != "up"  # a PIR drives its pin both ways, and a switch cannot
            warm_up_ms = PIR_WARM_UP_MS * may_be_pir if table.warm_up is None else table.warm_up
            return ContactSlot(port, contact, pin=table.pin, pull=table.resistor, warm_up_ms=warm_up_ms)
        case Pulses():
            return PulseSlot(
                port, _burst(table, port), pin=table.pin, pull="up" if table.pull == "up" else "none"
            )
        case Analog():
            return AnalogSlot(port, _baseline(table, port), channel=table.channel)


def _serial_driver(table: LD2410 | LD2450 | Rfid, port: InputPort) -> Device:
    from tocsin_bridge.serial import ld2410, ld2450, rdm6300

    if isinstance(table, Rfid):
        return rdm6300.RDM6300(port, path=table.port, baud=table.baud)
    radar = partial(ld2410.LD2410, still=table.still) if isinstance(table, LD2410) else ld2450.LD2450
    return radar(
        port,
        path=table.port,
        baud=table.baud,
        loud=table.loud,
        range_mm=table.reach,
        warm_up_ms=table.warm_up,
    )
