"""The drivers for one board's share of a venue's inputs and outputs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from tocsin.engine.messages import Reading
from tocsin.service.devices.ports import InputPort
from tocsin.service.errors import CannotRun
from tocsin.venue import Venue
from tocsin.venue.inputs import base as inputs
from tocsin.venue.outputs.table import Output as OutputTable
from tocsin_bridge.gpio.pins import Board, PinInput
from tocsin_bridge.outputs import Output, PinOutput
from tocsin_bridge.port import Device, DeviceError

if TYPE_CHECKING:
    from tocsin_bridge.arduino.bridge import Bridge

PIR_WARM_UP_MS = 60_000


class _Silent:
    """Stands in for the speaker, or an output on a bridge, under --mock."""

    def start(self) -> None: ...
    def set(self, value: float) -> None: ...
    def close(self) -> None: ...


class Devices:
    def __init__(
        self,
        venue: Venue,
        ports: Mapping[str, InputPort],
        trouble: Callable[[str, str | None], None],
        *,
        mock: bool,
        node: str | None = None,
    ) -> None:
        """Drives the inputs wired to `node` or, with none, to the referee's own board."""
        self._inputs, self._ports, self._mock = venue.inputs, ports, mock
        self._trouble = trouble
        self.board = Board(mock)
        self._bridges: dict[str, Bridge] = {}
        self._drivers = {
            name: driver
            for name, table in venue.inputs.items()
            if table.node == node and (driver := self._driver(table, ports[name]))
        }
        self.outputs = {
            name: self._output(name, table) for name, table in venue.outputs.items() if table.node == node
        }

    def start(self) -> None:
        """Outputs first: until then they are as the last run left them."""
        for table, drivers in (("outputs", self.outputs), ("inputs", self._drivers)):
            for name, driver in drivers.items():
                try:
                    driver.start()
                except DeviceError as error:
                    raise CannotRun(f"{table}.{name}: {error}") from None
        for bridge in self._bridges.values():
            bridge.start()

    def drive(self, reading: Reading) -> None:
        """Act as the device would: through its mock pin if it has one, so that the whole path runs."""
        name, level = reading.input, reading.level
        driver, table = self._drivers.get(name), self._inputs[name]
        if self._mock and isinstance(driver, PinInput) and isinstance(table, inputs.PinInput):
            port = self._ports[name]
            as_a_pin = [Reading(name, 0), Reading(name, table.level)]
            if reading in as_a_pin:
                driver.drive(level > 0)
                if port.reading in as_a_pin:
                    return
        self._ports[name].level(level, reading.distance_mm)

    def close(self) -> None:
        groups: list[Mapping[str, Device]] = [self.outputs, self._bridges, self._drivers]
        for drivers in groups:
            for driver in drivers.values():
                driver.close()
        self.board.close()

    def _output(self, name: str, table: OutputTable) -> Output:
        on_fault, pwm = partial(self._trouble, f"outputs.{name}"), table.mode == "suspicion"
        if table.pin is not None and table.port is None:
            return PinOutput(self.board, pin=table.pin, active_low=table.active_low, pwm=pwm)
        if table.pin is not None and table.port is not None and not self._mock:
            return self._bridge(table.port).output(
                on_fault, pin=table.pin, active_low=table.active_low, pwm=pwm
            )
        if self._mock or table.sound is None:
            return _Silent()
        from tocsin_bridge.audio.speaker import Speaker

        return Speaker(path=table.sound, device=table.device, loop=table.mode == "steady", on_fault=on_fault)

    def _driver(self, table: inputs.Input, port: InputPort) -> Device | None:
        match table:
            case inputs.PinInput():
                real_pir = isinstance(table, inputs.Pir) and not self._mock
                return PinInput(
                    self.board,
                    port,
                    pin=table.pin,
                    active_low=table.active_low,
                    pull=table.resistor,
                    level=table.level,
                    min_pulse_ms=table.min_pulse,
                    warm_up_ms=PIR_WARM_UP_MS * real_pir if table.warm_up is None else table.warm_up,
                )
            case inputs.Microphone() if table.wav:
                from tocsin_bridge.audio.recording import Recording

                return Recording(port, path=table.wav, soft=table.soft, loud=table.loud)
            case inputs.Microphone() if not self._mock:
                from tocsin_bridge.audio.microphone import Microphone

                return Microphone(port, device=table.device, soft=table.soft, loud=table.loud)
            case inputs.Microphone() | inputs.Virtual():
                return None
        from tocsin.service.devices.drivers import driver_for

        return driver_for(table, port, self.board, self._bridge)

    def _bridge(self, path: str) -> "Bridge":
        from tocsin_bridge.arduino.bridge import Bridge

        if path not in self._bridges:
            self._bridges[path] = Bridge(path)
        return self._bridges[path]
