"""The board's own pins: the one gpiozero factory, and inputs that are either high or low."""

import asyncio
import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Literal

from tocsin_bridge.gpio.guard import Guard
from tocsin_bridge.gpio.header import find_header
from tocsin_bridge.port import DeviceError, Port
from tocsin_bridge.signal.contact import Contact
from tocsin_bridge.timers import WarmUp

Pull = Literal["up", "down", "none"]
MAX_EDGES = 1000
"""No more edges of one pin are kept, so a floating pin cannot use up memory."""


class Board:
    """The GPIO header: through libgpiod, or mock pins. It never falls back from one to the other."""

    def __init__(self, mock: bool) -> None:
        self.mock = mock
        self._factory: Any = None
        self._guard: Guard | None = None

    @property
    def factory(self) -> Any:
        """Built on first use, so a venue that uses no pins needs no GPIO."""
        if self._factory is None:
            if self.mock:
                from tocsin_bridge.gpio.mock_pins import mock_factory

                self._factory = mock_factory()
            else:
                self._factory = _line_factory()
            _make_default(self._factory)
        return self._factory

    def input(self, number: int, pull: Pull) -> Any:
        """Claim a gpiozero pin as an input."""
        with self._claiming(number) as pin:
            if pin.info.pull and pull == "down":
                raise DeviceError(
                    f'GPIO{number} has a fixed pull-up resistor: set pull = "up", or use another pin'
                )
            pin.input_with_pull(pin.info.pull or ("floating" if pull == "none" else pull))
        return pin

    def output(self, number: int, high: bool) -> Any:
        """Claim a gpiozero pin as an output that starts at the given level, with no glitch."""
        with self._claiming(number) as pin:
            if not self.mock:
                self._guard = self._guard or Guard()
                self._guard.add(number, high)
            pin.output_with_state(high)
        return pin

    def close(self) -> None:
        """Close the outputs' drivers first, which turns them off."""
        if self._guard:
            self._guard.dismiss()
        if self._factory is not None:
            self._factory.close()
            _make_default(None)
        self._factory = self._guard = None

    @contextlib.contextmanager
    def _claiming(self, number: int) -> Iterator[Any]:
        factory = self.factory
        try:
            yield factory.pin(number)
        except DeviceError:
            raise
        except Exception as error:  # gpiozero's and libgpiod's errors have no other base in common
            raise DeviceError(
                f"cannot use GPIO{number} ({error}): pins go by their GPIO numbers, 0 to 27, and "
                "no other program or interface (I2C, SPI, serial) may hold them; `gpioinfo` shows who does"
            ) from error


def _make_default(factory: Any) -> None:
    """Parts of gpiozero ignore the factory that they are given, and would try four back ends for one."""
    from gpiozero import Device

    Device.pin_factory = factory


def _line_factory() -> Any:
    chip_path = find_header()  # first, since it explains a missing gpiod
    from tocsin_bridge.gpio.lines import LineFactory

    return LineFactory(chip_path)


class EdgeWatcher:
    """Calls `on_edge(seconds, high)` for each edge of an input pin, with its time on the monotonic clock.

    A real pin's edges come on the loop. A mock pin's come on the thread that drives it.
    """

    def __init__(
        self, board: Board, port: Port, pin: int, pull: Pull, on_edge: Callable[[float, bool], None]
    ) -> None:
        self._board = board
        self._port = port
        self._number = pin
        self._pull = pull
        self._on_edge = on_edge
        self._lock = threading.RLock()
        self._pin: Any = None

    def start(self, mock_high: bool) -> None:
        """Watch the pin, and report its present state, for which gpiozero has no callback."""
        self._pin = self._board.input(self._number, self._pull)
        if self._board.mock:
            self.drive(mock_high)
        # Under the lock, an edge that comes meanwhile cannot be overtaken by the older state.
        with self._lock:
            self._pin.when_changed = self._changed
            self._changed(self._board.factory.ticks(), self._pin.state)

    def drive(self, high: bool) -> None:
        """Set a mock pin."""
        if self._pin is None:
            return
        if high:
            self._pin.drive_high()
        else:
            self._pin.drive_low()

    def close(self) -> None:
        if self._pin is not None:
            self._pin.when_changed = None
            self._pin = None

    def _changed(self, seconds: float, high: bool) -> None:
        try:
            with self._lock:
                self._on_edge(seconds, high)
        except Exception as error:  # it is one input's fault, and must not end the game
            self._port.fault(f"GPIO{self._number} could not be handled: {error!r}")


class EdgeQueue:
    """Passes edges from any thread to the loop. `on_overflow` runs first if old ones were dropped."""

    def __init__(self, on_edge: Callable[[float, bool], None], on_overflow: Callable[[], None]) -> None:
        self._on_edge, self._on_overflow = on_edge, on_overflow
        self._loop = asyncio.get_event_loop()
        self._lock = threading.Lock()
        self._edges: deque[tuple[float, bool]] = deque(maxlen=MAX_EDGES)

    def put(self, seconds: float, high: bool) -> None:
        with self._lock:
            if not self._edges:
                self._loop.call_soon_threadsafe(self._deliver)
            self._edges.append((seconds, high))

    def _deliver(self) -> None:
        with self._lock:
            edges = list(self._edges)
            self._edges.clear()
        if len(edges) == MAX_EDGES:
            self._on_overflow()
        for seconds, high in edges:
            self._on_edge(seconds, high)


class PinInput:
    """A PIR or a switch: `level` while it is active, and 0 otherwise."""

    def __init__(
        self,
        board: Board,
        port: Port,
        *,
        pin: int,
        active_low: bool = False,
        pull: Pull = "down",
        level: int = 1,
        min_pulse_ms: int = 0,
        warm_up_ms: int = 0,
    ) -> None:
        self._contact = Contact(port, active_low=active_low, level=level, min_pulse_ms=min_pulse_ms)
        # A minimum pulse needs a timer, which only the loop may set.
        on_edge = (
            EdgeQueue(self._edge, self._contact.reset).put if min_pulse_ms and board.mock else self._edge
        )
        self._watcher = EdgeWatcher(board, port, pin, pull, on_edge)
        self._warm_up = WarmUp(port, warm_up_ms)

    def start(self) -> None:
        self._warm_up.begin()
        self._watcher.start(mock_high=self._contact.is_high(active=False))

    def drive(self, active: bool) -> None:
        """Set the mock pin as the device would."""
        self._watcher.drive(self._contact.is_high(active))

    def close(self) -> None:
        self._watcher.close()
        self._contact.reset()
        self._warm_up.cancel()

    def _edge(self, seconds: float, high: bool) -> None:
        self._contact.edge(seconds, high, age_ms=int(1000 * (time.monotonic() - seconds)))
