"""When an output is on: the one description that pins, sounds, links and the players' screen share."""

from typing import Literal

from msgspec import Struct

from tocsin.schema.units import readable_duration
from tocsin.venue.game.zones import ZoneState

Mode = Literal["steady", "blink", "pulse", "suspicion", "meter"]
DIMMED_MODES = ("suspicion", "meter")
InPause = Literal["off", "keep"]

DEFAULT_MAX_ON_MS = 60_000
DEFAULT_PULSE_MS = 1000
_CALM = {ZoneState.DISARMED, ZoneState.ARMED}


class OutputRule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that the engine knows of an output. It has no address or payload, so journals may store it."""

    label: str
    when: tuple[str, ...] = ()
    """Zone states, events, or `active` for `input`."""
    zone: str | None = None
    input: str | None = None
    mode: Mode = "steady"
    pulse_ms: int = DEFAULT_PULSE_MS
    period_ms: int = 1000
    max_on: int | Literal["never"] | None = None
    in_pause: InPause = "off"
    sound: bool = False
    noisy: bool | None = None
    blanks: tuple[str, ...] = ()
    node: str | None = None
    heard_through: bool = False
    """Whether the microphones of its own board know this sound, and so listen on although it is noisy."""

    @property
    def is_calm(self) -> bool:
        """Whether it is on in `disarmed` or `armed`, as a lock, a lamp or a soundtrack may be."""
        return self.mode != "pulse" and not _CALM.isdisjoint(self.when)

    @property
    def is_noisy(self) -> bool:
        """Whether any microphones are ignored while it is on."""
        if self.noisy is not None:
            return self.noisy
        if self.is_calm or self.input or self.mode == "suspicion":
            return False
        return self.sound or self.mode == "pulse" or ZoneState.SUSPICIOUS not in self.when

    def deafens(self, node: str | None) -> bool:
        """Whether the microphones of this board are ignored while it is on."""
        return self.is_noisy and not (self.heard_through and node == self.node)

    def limit_ms(self, *, urgent: bool) -> int | None:
        """How long one cause may keep it on. `pending`, `alarm` and events are the urgent causes."""
        if self.max_on is None:
            return DEFAULT_MAX_ON_MS if urgent and not self.is_calm else None
        return None if self.max_on == "never" else self.max_on

    def summary(self) -> str:
        """Its limit and its side effects, for `tocsin check`."""
        unlimited_causes = {ZoneState.ARMING, ZoneState.SUSPICIOUS, "active"}
        limit = self.limit_ms(urgent=self.mode == "pulse" or not unlimited_causes.issuperset(self.when))
        parts = [f"at most {readable_duration(limit)}" if limit else "no time limit"]
        if self.in_pause == "keep":
            parts.append("stays on in a pause")
        if self.is_noisy:
            parts.append("noisy only for other boards" if self.heard_through else "noisy")
        return "; ".join(parts)


def screen_name(zone: str | None) -> str:
    """The output that is the siren of the players' screens for one zone, or for all."""
    return f"screen.{zone or ''}"


def screen_rule(zone: str | None) -> OutputRule:
    return OutputRule(label="The siren of the players' screen", when=("alarm",), zone=zone, sound=True)
