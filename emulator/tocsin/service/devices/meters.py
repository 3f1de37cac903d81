"""How loud the players are: one value for each microphone, which MQTT, screens and lamps all show.

It is not part of the game's state, so it is never journalled. No timer runs while every microphone rests.

Only the resting 0 is retained on MQTT. A higher value is sent now or never, and repeated while it lasts.
So neither an outage nor a kill can leave an old noise on the broker.
"""

from collections.abc import Callable, Mapping
from functools import partial

from tocsin.engine.events import LevelChanged
from tocsin.service.devices.ports import InputPort
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee, StepResult

SHOW_EVERY_MS = 200


class Meters:
    def __init__(self, referee: Referee, ports: Mapping[str, InputPort]) -> None:
        self._referee, self._ports = referee, ports
        self.values = dict.fromkeys(sorted(referee.engine.inputs.microphones), 0)
        """From 0 to 100, by microphone."""
        self.on_change: list[Callable[[], object]] = []
        self._peaks: dict[str, int] = {}
        """The microphones that are not at rest, each with its highest value since it was last shown."""
        self._timer = Timer(referee.loop, self._show)
        for name in self.values:
            referee.outbox.retain(self._topic(name), "0")
            ports[name].on_display = partial(referee.loop.call, self._read, name)
            referee.on_start.append(partial(self._read, name))
        if self.values:
            referee.listen("meters", self._follow)

    def close(self) -> None:
        for name, value in self.values.items():
            if value:
                self._referee.outbox.send(self._topic(name), "0")

    def _topic(self, name: str) -> str:
        return f"tocsin/{self._referee.venue.name}/input/{name}/meter"

    def _follow(self, result: StepResult) -> None:
        for item in result.updates:
            if isinstance(item, LevelChanged) and item.input in self.values:
                self._read(item.input)

    def _loudness(self, name: str) -> int:
        return self._referee.engine.inputs.loudness(name, self._ports[name].percent or 0)

    def _read(self, name: str) -> None:
        """Keep the peak, or a footstep could come and go between two showings."""
        self._peaks[name] = max(self._peaks.get(name, 0), self._loudness(name))
        self._timer.within(0)

    def _show(self) -> None:
        peaks, self._peaks, changed = self._peaks, {}, False
        for name, peak in peaks.items():
            was, value = self.values[name], max(peak, self._loudness(name))
            self.values[name] = value
            changed |= value != was
            if value or was:
                self._referee.outbox.send(self._topic(name), str(value))
            # A noise that does not count is watched too, since a mute ends with no update.
            if value or self._ports[name].percent or self._referee.engine.inputs.level(name):
                self._peaks[name] = 0
        if changed or self._peaks:
            self._timer.after(SHOW_EVERY_MS)
        for job in self.on_change if changed else ():
            job()
