"""Outputs: sirens, lamps, relays and sounds that follow the game."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import field

from tocsin.venue.fields import InputName, Many, ZoneName
from tocsin.venue.output_wiring import OutputWiring
from tocsin.venue.problems import Problem, refusal
from tocsin.venue.units import Span, spoken
from tocsin.venue.zones import ZoneState

if TYPE_CHECKING:
    from tocsin.venue.model import Venue

Moment = Literal["check", "detected", "near_miss", "evaded", "found", "watched", "undone", "fault", "reset"]
Cause = Literal["disarmed", "arming", "armed", "suspicious", "pending", "alarm", Moment]

BRIEF_MAX_ON_MS = 60_000
LASTING_MAX_ON_MS = 2 * 3_600_000
SHORTEST_PERIOD_MS = 40
_LASTING = {ZoneState.DISARMED, ZoneState.ARMED, ZoneState.SUSPICIOUS}


class Output(OutputWiring):
    """A siren, a lamp, a relay or a sound that follows the game."""

    when: Many[Cause] = ()
    """Zone states and events that turn it on."""
    zone: ZoneName | None = None
    """The zone that it follows. By default, any."""
    mode: Literal["steady", "blink", "pulse", "suspicion"] = "steady"
    """`pulse` is on once as its cause begins; `suspicion` dims a lamp to match."""
    for_ms: Span | None = field(default=None, name="for")
    """How long a pulse or an event lasts. By default 1 s, or the whole sound."""
    period: Span = 1000
    """One blink, on and off."""
    max_on: Span | None = None
    """It goes off after this, whatever the game says. By default 60 s, or 2 h for a quiet output that shows
    `disarmed`, `armed`, `suspicious` or suspicion."""
    noisy: bool | None = None
    """Whether microphones are ignored while it is on. By default they are, except for a pin that shows
    `disarmed`, `armed`, `suspicious` or suspicion."""
    blanks: Many[InputName] = ()
    """Other inputs to ignore for a second as it switches."""

    def vet(self) -> None:
        super().vet()
        if self.mode == "suspicion" and (self.when or self.sound):
            raise refusal("mode", "`suspicion` is for a lamp on a pin, with no `when`")
        if self.mode != "suspicion" and not self.when:
            raise refusal("when", 'is required: say what turns it on, such as when = ["alarm"]')
        if self.period < SHORTEST_PERIOD_MS:
            raise refusal("period", f"should be at least {SHORTEST_PERIOD_MS} ms")

    @property
    def is_lasting(self) -> bool:
        """Whether it shows something that goes on for most of a game, as a lamp does and a siren does not."""
        return self.mode == "suspicion" or (self.mode != "pulse" and not _LASTING.isdisjoint(self.when))

    @property
    def is_noisy(self) -> bool:
        return bool(self.sound or not self.is_lasting) if self.noisy is None else self.noisy

    @property
    def longest_on_ms(self) -> int:
        quiet_lamp = self.is_lasting and not self.is_noisy and ZoneState.ALARM not in self.when
        return self.max_on or (LASTING_MAX_ON_MS if quiet_lamp else BRIEF_MAX_ON_MS)

    def wiring(self) -> str:
        follows = f"{self.mode} on {', '.join(self.when)}" if self.when else "follows suspicion"
        return (
            f"{super().wiring()}; {follows}; at most {spoken(self.longest_on_ms)}" + "; noisy" * self.is_noisy
        )

    def warnings(self, venue: "Venue") -> Iterable[Problem]:
        yield from super().warnings(venue)
        microphones = (source.type == "microphone" for source in venue.inputs.values())
        if self.is_noisy and self.is_lasting and any(microphones):
            yield Problem(
                (), "microphones are ignored while it is on; set noisy = false if they cannot hear it"
            )
