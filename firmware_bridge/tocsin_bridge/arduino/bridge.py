"""The serial bridge: an Arduino that runs our sketch, so that the host can use its pins.

The host answers each heartbeat with one line: first to clear the board, then to set up one pin at a time,
and from then on with the outputs' values. If those stop coming, the board turns its outputs off.
"""

from collections.abc import Callable
from functools import partial

from tocsin_bridge.arduino import protocol
from tocsin_bridge.arduino.protocol import Heartbeat, Mode, Refused
from tocsin_bridge.arduino.slots import InputSlot, OutputSlot, Slot
from tocsin_bridge.port import DeviceError
from tocsin_bridge.serial.line import SerialLine
from tocsin_bridge.timers import Timer

SILENCE_S = 4.0
"""Opening the port resets an Uno, whose boot loader then keeps it quiet for up to two seconds."""
_FLASH = "flash firmware_bridge/arduino/tocsin_bridge to the board"


class Bridge:
    """One board on one port. Add all its inputs and outputs, then start it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._slots: list[Slot] = []
        self._outputs: list[OutputSlot] = []
        self._parser = protocol.frames()
        self._cleared = False
        self._ready = False
        self._refused: set[int] = set()
        self._answer = b""
        self._send_timer = Timer(self._send)
        self._sent: list[int] | None = None
        advice = f"check the cable, and {_FLASH}"
        self._line = SerialLine(path, protocol.BAUD, self, silence_s=SILENCE_S, advice=advice)

    def add(self, slot: InputSlot) -> None:
        self._slots.append(slot)

    def output(
        self, on_fault: Callable[[str | None], None], *, pin: int, active_low: bool = False, pwm: bool = False
    ) -> OutputSlot:
        """Add an output. `on_fault` gets the reason when it fails, and None when it works."""
        send_soon = partial(self._send_timer.set, 0)  # outputs that change together share one line
        output = OutputSlot(on_fault, send_soon, pin=pin, active_low=active_low, pwm=pwm)
        self._slots.append(output)
        self._outputs.append(output)
        return output

    def start(self) -> None:
        for slot in self._slots:
            if isinstance(slot, InputSlot):
                slot.port.warming()
        self._line.start()

    def close(self) -> None:
        for output in self._outputs:
            output.close()
        self._send_timer.cancel()
        self._send()
        self._line.close()
        for slot in self._slots:
            slot.reset()

    def opened(self) -> None:
        self._cleared = False

    def receive(self, data: bytes) -> bool:
        alive = False
        for report in self._parser.feed(data):
            if isinstance(report, Heartbeat):
                self._handle_heartbeat(report)
                alive = self._ready and report.hears_host
            elif self._ready and report.slot < len(self._slots):
                if isinstance(report, Refused):
                    self._report_refusal(report.slot)
                else:
                    self._slots[report.slot].handle(report)
        self._send()
        return alive

    def _send(self) -> None:
        duties = [output.duty for output in self._outputs]
        if self._ready and duties != self._sent:
            self._sent = duties
            self._line.write(protocol.outputs(duties))
        elif self._answer:
            self._line.write(self._answer)
        self._answer = b""

    def lost(self, reason: str) -> None:
        self._ready = False
        self._refused.clear()
        for slot in self._slots:
            slot.reset()
            slot.fault(reason)

    def _handle_heartbeat(self, beat: Heartbeat) -> None:
        """Answer a heartbeat. One line at a time is sent, because the board's buffer holds only 64 bytes."""
        if beat.version != protocol.VERSION:
            raise DeviceError(
                f"speaks version {beat.version} of the protocol, not {protocol.VERSION}: {_FLASH}"
            )
        if self._ready and beat.slots != len(self._slots):
            self.lost(f"the bridge on {self._path} restarted: a siren or relay may be draining its power")
        # A board that was not reset by opening the port still has the pins of an earlier run.
        self._cleared = beat.slots == 0 or (self._cleared and beat.slots <= len(self._slots))
        if not self._cleared:
            self._answer = protocol.clear()
        elif beat.slots < len(self._slots):
            slot = self._slots[beat.slots]
            self._answer = protocol.set_up(beat.slots, slot.mode, slot.pin, slot.inverted)
        else:
            if not self._ready:
                self._ready = True
                for output in self._outputs:
                    output.on_fault(None)
            # Sending the outputs again shows the board that the host is still running.
            self._sent = None

    def _report_refusal(self, index: int) -> None:
        if index not in self._refused:
            self._refused.add(index)
            slot = self._slots[index]
            use = {Mode.ANALOG: "analog input", Mode.DIMMER: "PWM pin"}.get(slot.mode, "free pin")
            slot.fault(f"the bridge on {self._path} has no {use} {slot.pin}")
