"""Refusing a press whose button has changed its meaning since the game master saw it."""

from msgspec import Struct

from tocsin.engine import Engine
from tocsin.engine.messages import Message
from tocsin.engine.zones import RAISED
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.venue.commands import Arm, Pause, Release, Trigger
from tocsin.venue.game.zones import ZoneState

_CHANGES = {
    ("released", True): "the room has just been released",
    ("released", False): "the release has just been lifted",
    ("paused", True): "the game has just been paused",
    ("paused", False): "the game has just been resumed",
    ("walk_test", True): "a walk test has just begun",
    ("walk_test", False): "the walk test has just ended",
}


class Seen(Struct, frozen=True):
    """The state that the page showed when the press began."""

    run: str
    now_ms: int
    """The page's estimate of the engine's clock when the request was sent."""
    game_ms: int
    paused: bool
    released: bool
    walk_test: bool
    state: ZoneState
    """The state of the command's zone, or of the venue."""

    def why_not(self, command: Message, engine: Engine) -> str | None:
        """The reason to refuse, if any. `release` and `pause` only turn things off, so they may be late."""
        state = engine.state
        if isinstance(command, Release):
            return None
        if isinstance(command, Pause):
            return "the game is paused already" if state.paused else None
        if change := self._what_changed(command, engine):
            return f"nothing was done, because {change}"
        return None

    def _what_changed(self, command: Message, engine: Engine) -> str | None:
        state = engine.state
        if self.run != state.run or state.now_ms - self.now_ms > LATE_AFTER_MS:
            return "the press took too long to arrive"
        if state.game_ms < self.game_ms:
            return "a new game has just begun"
        for (flag, value), words in _CHANGES.items():
            if getattr(state, flag) == value and getattr(self, flag) != value:
                return words
        if isinstance(command, Arm | Trigger):
            now = engine.zones.records[command.zone].state if command.zone else engine.zones.worst()
            if _button_state(now) != _button_state(self.state):
                return f"it is {_button_state(now)} now"
        return None


def _button_state(state: ZoneState) -> str:
    """Suspicion comes and goes by itself, and changes no button's meaning."""
    if state in RAISED:
        return "in alarm"
    return "disarmed" if state is ZoneState.DISARMED else "armed"
