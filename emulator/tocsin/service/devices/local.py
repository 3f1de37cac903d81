"""Starting and closing the drivers for one board's share of a venue's inputs and outputs."""

from collections.abc import Callable, Mapping
from functools import partial

from tocsin.engine.messages import Reading
from tocsin.service.devices.drivers import DriverFactory, MqttDriverFactory
from tocsin.service.devices.ports import InputPort
from tocsin.service.errors import CannotRun
from tocsin.venue import Venue
from tocsin.venue.inputs.base import Contact
from tocsin_bridge.gpio.pins import PinInput
from tocsin_bridge.port import DeviceError, Driver


class Devices:
    def __init__(
        self,
        venue: Venue,
        ports: Mapping[str, InputPort],
        report_fault: Callable[[str, str | None], None],
        *,
        mock: bool,
        node: str | None = None,
        mqtt_driver: MqttDriverFactory | None = None,
    ) -> None:
        """It has the devices that are wired to `node`, or to the referee's own board if that is None."""
        self._tables, self._ports = venue.inputs, ports
        factory = DriverFactory(mock=mock, mqtt_driver=mqtt_driver)
        self.board, self._bridges = factory.board, factory.bridges
        self._inputs = {
            name: driver
            for name, table in venue.inputs.items()
            if table.node == node and (driver := factory.input_driver(table, ports[name]))
        }
        self.outputs = {
            name: factory.output_driver(table, partial(report_fault, f"outputs.{name}"))
            for name, table in venue.outputs.items()
            if table.node == node
        }

    def start(self) -> None:
        """Outputs start first, because until then they stay as the last run left them."""
        for section, drivers in (("outputs", self.outputs), ("inputs", self._inputs)):
            for name, driver in drivers.items():
                try:
                    driver.start()
                except DeviceError as error:
                    raise CannotRun(f"{section}.{name}: {error}") from None
        for bridge in self._bridges.values():
            bridge.start()

    def drive(self, reading: Reading) -> None:
        """Act as the device would. A mock pin is used if there is one, so that its driver runs too."""
        name = reading.input
        driver, table, port = self._inputs.get(name), self._tables[name], self._ports[name]
        if self.board.mock and isinstance(driver, PinInput) and isinstance(table, Contact):
            pin_readings = [Reading(name, 0), Reading(name, table.level)]
            if reading in pin_readings:
                driver.drive(reading.level > 0)
                if port.reading in pin_readings:  # Otherwise the port still has a reading that no pin gave.
                    return
        port.level(reading.level, reading.distance_mm)

    def close(self) -> None:
        drivers: list[Driver] = [*self.outputs.values(), *self._bridges.values(), *self._inputs.values()]
        for driver in drivers:
            driver.close()
        self.board.close()
