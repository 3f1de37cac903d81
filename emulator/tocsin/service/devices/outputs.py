"""Bringing each output's device to the value that the engine has decided.

Nothing here decides anything. A device is given the present value at each start and after each
change. An update that is old, as after a freeze, is not played back: the device gets only where it led.
"""

from collections.abc import Callable
from typing import Protocol

from tocsin.engine.events import GameChanged, OutputChanged, SuspicionChanged
from tocsin.service.devices.meters import Meters
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee, StepResult

DIM_EVERY_MS = 200
OLD_AFTER_MS = 1000
_LOOK_AGAIN_MS = 50


class Transport(Protocol):
    """One way to a device. Its methods run on the loop, so none may wait."""

    def switch(self, on: bool) -> None:
        """The output went on or off, or a new alarm or pulse began while it was on."""

    def settle(self) -> None:
        """Every `switch` of one step has been made, or the dimmed value has moved."""

    def restate(self) -> None:
        """Give the device the present value, whatever it is thought to have."""


class Outputs:
    def __init__(self, referee: Referee, meters: Meters) -> None:
        self._referee, self._meters = referee, meters
        self._transports: dict[str, Transport] = {}
        self._on: dict[str, bool] = {}
        """What each transport was last given."""
        self._dimmers = [
            name for name, rule in referee.venue.output_rules.items() if rule.mode == "suspicion"
        ]
        self._meter_lamps = [name for name, table in referee.venue.outputs.items() if table.mode == "meter"]
        self._dimming = Timer(referee.loop, self._dim)
        self._catching_up = Timer(referee.loop, self._catch_up)
        self._started = False
        referee.listen("outputs", self._follow)
        referee.on_start.append(self._start)
        meters.on_change.append(
            lambda: self._show([name for name in self._meter_lamps if self._on.get(name)])
        )

    def value(self, name: str) -> float:
        return self._referee.engine.outputs.value(name, self._meters.values)

    def add(self, name: str, transport: Transport) -> None:
        """Call this before the game starts."""
        self._transports[name] = transport

    def restate(self) -> None:
        """Send every value again, as when something else may have switched the devices."""
        for name, transport in self._transports.items() if self._started else ():
            self._on[name] = self._referee.engine.outputs.records[name].on
            transport.restate()
            self._publish(name)

    def close(self) -> None:
        """A stop turns every device off, and the retained topics must not say otherwise."""
        for name in self._on:
            self._publish(name, off=True)
        self._referee.outbox.flush()

    def _start(self) -> None:
        self._started = True
        self.restate()
        self._dim_soon()

    def _follow(self, result: StepResult) -> None:
        if not self._started:
            return
        changes = [
            item for item in result.updates if isinstance(item, OutputChanged) and item.output in self._on
        ]
        if changes and now_ms() - result.born_ms > OLD_AFTER_MS:
            self._catching_up.within(0)
        else:
            self._switch(changes)
        if self._dimmers and any(isinstance(item, SuspicionChanged | GameChanged) for item in result.updates):
            self._show(self._dimmers)
            self._dim_soon()
        if result.is_reset:  # somebody may have switched a prop by hand during the last game
            changed = {change.output for change in changes}
            for name, transport in self._transports.items():
                if name not in changed:
                    transport.restate()

    def _catch_up(self) -> None:
        """Nothing comes on while the backlog of a freeze is still being read: a `release` may be in it."""
        self._referee.catch_up()
        records = self._referee.engine.outputs.records
        if draining := self._referee.freezes.is_old(now_ms()):
            self._catching_up.after(_LOOK_AGAIN_MS)
        wrong = [name for name, on in self._on.items() if records[name].on != on and (on or not draining)]
        self._switch([OutputChanged(name, records[name].on) for name in wrong])

    def _switch(self, changes: list[OutputChanged]) -> None:
        for change in changes:
            self._on[change.output] = change.on
            self._transports[change.output].switch(change.on)
        self._show(list(dict.fromkeys(change.output for change in changes)))

    def _show(self, names: list[str]) -> None:
        for name in names:
            self._transports[name].settle()
            self._publish(name)

    def _publish(self, name: str, *, off: bool = False) -> None:
        referee = self._referee
        value = 0 if off else self.value(name)
        referee.outbox.retain(f"tocsin/{referee.venue.name}/output/{name}/state", f"{value:g}")
        referee.outbox.flush_soon()

    def _dim_soon(self) -> None:
        engine = self._referee.engine
        lit = any(engine.outputs.records[name].on for name in self._dimmers)
        fading = any(zone.calm_at is not None for zone in engine.zones.records.values())
        if lit and fading and not engine.state.paused:
            self._dimming.within(DIM_EVERY_MS)

    def _dim(self) -> None:
        self._referee.catch_up()
        self._show(self._dimmers)
        self._dim_soon()


class WiredOutput:
    """The transport of a pin or a sound, on this board, an Arduino or a node. It also does the blinking."""

    def __init__(
        self, referee: Referee, outputs: Outputs, name: str, set_value: Callable[[float], None]
    ) -> None:
        self._set_value, self._rule = set_value, referee.venue.output_rules[name]
        self._wanted: Callable[[], float] = lambda: outputs.value(name)
        self._value = 0.0
        self._play_again = False
        self._blinking_since: int | None = None
        self._blink = Timer(referee.loop, self.settle)

    def switch(self, on: bool) -> None:
        self._play_again = on and self._rule.mode == "pulse" and self._rule.sound

    def settle(self) -> None:
        value = self._wanted()
        if self._rule.mode == "blink":
            value = self._blinked(value > 0)
        if value != self._value or (value and self._play_again):
            self._value = value
            self._set_value(value)
        self._play_again = False

    def restate(self) -> None:
        """A driver starts off, and itself keeps its device at the last value that it was given."""
        self.settle()

    def _blinked(self, on: bool) -> float:
        if not on:
            self._blinking_since = None
            self._blink.cancel()
            return 0
        now, half = now_ms(), self._rule.period_ms // 2
        if self._blinking_since is None:
            self._blinking_since = now
        phase, into = divmod(now - self._blinking_since, half)
        self._blink.after(half - into)
        return 1 - phase % 2
