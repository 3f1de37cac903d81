"""gpiozero's mock pins, with a limited history so that they can run for months."""

from typing import Any

from gpiozero.pins.mock import MockFactory, MockPWMPin

HISTORY = 1000
"""A mock pin remembers at least this many of its latest changes, and at most twice as many."""


class BoundedPin(MockPWMPin):  # type: ignore[misc]
    def _change_state(self, value: float) -> bool:
        if len(self.states) >= 2 * HISTORY:
            del self.states[:HISTORY]
        return bool(super()._change_state(value))

    def output_with_state(self, state: bool) -> None:
        """Set the level and the direction in one step, as the kernel does. The history starts here."""
        self._state = state
        self.function = "output"
        self.clear_states()

    def close(self) -> None:
        """As on a Pi, an output keeps its level."""
        if self.function != "output":
            super().close()


def mock_factory() -> Any:
    return MockFactory(pin_class=BoundedPin)
