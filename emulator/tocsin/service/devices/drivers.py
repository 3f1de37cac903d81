"""Building the driver for each input and output table.

Drivers live in `tocsin_bridge` and know nothing of the venue, so this is where a table's keys become a
driver's arguments. Building a driver touches no hardware.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import assert_never

from tocsin.service.devices.ports import InputPort
from tocsin.venue.inputs import AnyInput
from tocsin.venue.inputs.base import Virtual
from tocsin.venue.inputs.microphone import Microphone
from tocsin.venue.inputs.mqtt import MqttInput
from tocsin.venue.inputs.pins import PIR_WARM_UP_MS, Pir, Switch
from tocsin.venue.inputs.serial import LD2410, LD2450, Radar, Rfid
from tocsin.venue.inputs.signals import Analog, BridgeContact, Pulses
from tocsin.venue.outputs.table import Output as OutputTable
from tocsin_bridge.arduino.bridge import Bridge
from tocsin_bridge.arduino.slots import AnalogSlot, ContactSlot, PulseSlot
from tocsin_bridge.audio import microphone
from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.audio.speaker import Speakers
from tocsin_bridge.gpio.mcp3008 import AnalogInput
from tocsin_bridge.gpio.pins import Board, PinInput
from tocsin_bridge.outputs import Output, PinOutput
from tocsin_bridge.port import Driver
from tocsin_bridge.serial import ld2410, ld2450, rdm6300
from tocsin_bridge.signal.baseline import Baseline
from tocsin_bridge.signal.contact import Contact
from tocsin_bridge.signal.pulses import Burst, PulseInput

MqttDriverFactory = Callable[[MqttInput, InputPort], Driver]


class _MockOutput:
    """Takes the place of the speaker, or of an output on a bridge, under --mock."""

    def start(self) -> None: ...
    def set(self, value: float) -> None: ...
    def close(self) -> None: ...


class DriverFactory:
    """It holds what one board's drivers share: the GPIO header and the Arduino bridges."""

    def __init__(self, *, mock: bool, mqtt_driver: MqttDriverFactory | None) -> None:
        self._mock, self._mqtt_driver = mock, mqtt_driver
        self.board = Board(mock)
        self.bridges: dict[str, Bridge] = {}
        self._speakers = Speakers()

    def input_driver(self, table: AnyInput, port: InputPort) -> Driver | None:  # noqa: C901
        """Returns None for an input that needs no driver of its own: a bridge reads it, or nothing does."""
        # Each case names types, never a base class, so that mypy notices a type that has no case.
        match table:
            case Pir():
                return self._pin(table, port, 0 if self._mock else PIR_WARM_UP_MS)
            case Switch():
                return self._pin(table, port, 0)
            case Virtual():
                return None
            case MqttInput():
                assert self._mqtt_driver, "only the referee's board has mqtt inputs"
                return self._mqtt_driver(table, port)
            case Microphone(wav=Path() as file):
                from tocsin_bridge.audio.recording import Recording  # It loads numpy.

                return Recording(
                    port, path=file, soft=table.soft, loud=table.loud, soundtrack=table.soundtrack
                )
            case Pulses(port=None):
                return self._pulses(table, port)
            case _ if self._mock:  # The drivers below need real hardware.
                return None
            case Microphone():
                return microphone.Microphone(
                    port,
                    device=table.device,
                    soft=table.soft,
                    loud=table.loud,
                    soundtrack=table.soundtrack,
                    speakers=self._speakers,
                )
            case Pulses():
                return self._pulses(table, port)
            case Analog():
                return self._analog(table, port)
            case BridgeContact():
                self._bridge(table.port).add(_contact_slot(table, port))
                return None
            case LD2410():
                return _radar(partial(ld2410.LD2410, still=table.still, loud=table.loud), table, port)
            case LD2450():
                return _radar(partial(ld2450.LD2450, loud=table.loud), table, port)
            case Rfid():
                return rdm6300.RDM6300(port, path=table.port, baud=table.baud)
            case _:
                assert_never(table)

    def output_driver(self, table: OutputTable, on_fault: Callable[[str | None], None]) -> Output:
        pwm = table.is_dimmed
        if table.pin is not None and table.port is None:
            return PinOutput(self.board, pin=table.pin, active_low=table.active_low, pwm=pwm)
        if table.pin is not None and table.port is not None and not self._mock:
            bridge = self._bridge(table.port)
            return bridge.output(on_fault, pin=table.pin, active_low=table.active_low, pwm=pwm)
        if self._mock or table.sound is None:
            return _MockOutput()
        sound = Sound(str(table.sound), table.device, table.mode == "steady", table.volume, table.is_urgent)
        return self._speakers.add(sound, on_fault)

    def _pin(self, table: Pir | Switch, port: InputPort, default_warm_up_ms: int) -> Driver:
        return PinInput(
            self.board,
            port,
            pin=table.pin,
            active_low=table.active_low,
            pull=table.resistor,
            level=table.level,
            min_pulse_ms=table.min_pulse,
            warm_up_ms=default_warm_up_ms if table.warm_up is None else table.warm_up,
        )

    def _pulses(self, table: Pulses, port: InputPort) -> Driver | None:
        burst = Burst(port, soft=table.soft, loud=table.loud, window_ms=table.window)
        if table.port is None:
            return PulseInput(self.board, port, burst, pin=table.pin, pull=table.resistor)
        slot = PulseSlot(port, burst, pin=table.pin, pull="up" if table.pull == "up" else "none")
        self._bridge(table.port).add(slot)
        return None

    def _analog(self, table: Analog, port: InputPort) -> Driver | None:
        baseline = Baseline(
            port,
            soft=table.soft,
            loud=table.loud,
            direction=table.direction,
            drift_ms=table.drift,
            warm_up_ms=table.warm_up,
        )
        if table.port is None:
            return AnalogInput(
                self.board, port, baseline, channel=table.channel, chip=table.chip, rate_hz=table.rate
            )
        self._bridge(table.port).add(AnalogSlot(port, baseline, channel=table.channel))
        return None

    def _bridge(self, path: str) -> Bridge:
        if path not in self.bridges:
            self.bridges[path] = Bridge(path)
        return self.bridges[path]


def _contact_slot(table: BridgeContact, port: InputPort) -> ContactSlot:
    contact = Contact(port, active_low=table.active_low, level=table.level, min_pulse_ms=table.min_pulse)
    # A switch needs the pull-up. A PIR drives its pin both ways, so it does not.
    default_warm_up_ms = 0 if table.resistor == "up" else PIR_WARM_UP_MS
    warm_up_ms = default_warm_up_ms if table.warm_up is None else table.warm_up
    return ContactSlot(port, contact, pin=table.pin, pull=table.resistor, warm_up_ms=warm_up_ms)


def _radar(driver: Callable[..., Driver], table: Radar, port: InputPort) -> Driver:
    return driver(port, path=table.port, baud=table.baud, range_mm=table.reach, warm_up_ms=table.warm_up)
