"""An input that another device publishes: ESPHome, Tasmota, Zigbee2MQTT or a prop of one's own."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta

from tocsin.schema.errors import Problem, key_error
from tocsin.schema.units import Duration, Span
from tocsin.schema.validators import Before
from tocsin.venue.fields import Many, Topic
from tocsin.venue.inputs.base import ActiveLevel, Input
from tocsin.venue.view import VenueView


def as_word(value: object) -> str:
    """Normalise a value such as `ON`, `true` or `1.0`, so that a file's and a device's can be compared."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip().lower()


def _keys(given: Any) -> Any:
    return given.strip().split(".") if isinstance(given, str) else given


def _words(given: Any) -> Any:
    words = given if isinstance(given, list | tuple) else [given]
    return [as_word(word) if isinstance(word, str | int | float) else word for word in words]


JsonPath = Annotated[
    tuple[Annotated[str, Meta(min_length=1)], ...],
    Meta(min_length=1, max_length=20),
    Before(_keys, also=str),
]
Words = Annotated[
    tuple[str, ...],
    Meta(min_length=1, max_length=100),
    Before(_words, also=str),
]


class MqttInput(Input):
    """A device that publishes a word, a number or JSON on the venue's broker."""

    type: Literal["mqtt"]
    topic: Topic
    """Where the device publishes."""
    field: JsonPath | None = None
    """The value's place in a JSON payload: `Switch1.Action`, or a list of keys."""
    on: Words | None = None
    """What means active. By default ON, true, yes or 1."""
    off: Words | None = None
    """What means still. By default OFF, false, no or 0; with `on`, anything else."""
    level: ActiveLevel = 1
    """The level while on: 1 soft, 2 loud."""
    soft: float | None = None
    """For a number: level 1 from here."""
    loud: float | None = None
    """For a number: level 2 from here."""
    below: bool = False
    """True if it is a low number that is active."""
    hold: Span | None = None
    """For a device that never says off: how long each message keeps it active."""
    distance_topic: Topic | None = None
    """Where it publishes a distance, if apart."""
    distance_field: JsonPath | None = None
    """The distance's place in a JSON payload."""
    distance_unit: Literal["m", "cm", "mm", "ft", "in"] | None = None
    """The unit of that distance."""
    availability: Annotated[Many[Topic], Meta(max_length=10)] = ()
    """Topics that must all say `online`, or it is a fault."""
    silent_after: Span | None = None
    """For a device that reports regularly: no reading for this long is a fault."""
    warm_up: Duration | None = None
    """Time with no checks after the device or the broker returns. By default 3 s, or until the device says
    that it is still."""

    @property
    def is_numeric(self) -> bool:
        return self.soft is not None or self.loud is not None

    def validate(self) -> None:
        self._validate_levels()
        self._validate_distance()

    def _validate_levels(self) -> None:
        if self.node is not None:
            raise key_error("node", "the referee reads it from the broker, so it is on no node")
        if self.is_numeric:
            for key in sorted({"on", "off", "level"} & self.written):
                raise key_error(key, "is for words: a number's levels come from `soft` and `loud`")
        elif self.below:
            raise key_error("below", "needs a threshold: give `soft` or `loud`")
        if self.soft is not None and self.loud is not None:
            if self.below and self.loud >= self.soft:
                raise key_error("loud", f"should be below soft ({self.soft:g}), since below = true")
            if not self.below and self.loud <= self.soft:
                raise key_error("loud", f"should be above soft ({self.soft:g}), or set below = true")
        if self.off and not self.on:
            raise key_error("on", "is required beside `off`")
        for word in set(self.on or ()) & set(self.off or ()):
            raise key_error("off", f"{word!r} cannot mean both on and off")

    def _validate_distance(self) -> None:
        measured = bool(self.distance_topic or self.distance_field)
        if measured and not self.distance_unit:
            raise key_error("distance_unit", "is required with a distance: m, cm, mm, ft or in")
        if self.distance_unit and not measured:
            raise key_error("distance_unit", "needs `distance_field` or `distance_topic`")
        if self.distance_field and not (self.field or self.distance_topic):
            raise key_error("field", "is required, since `distance_field` says that the payload is JSON")

    def topics(self) -> Iterator[tuple[str, str]]:
        """Every topic that it reads, each with the key that names it."""
        yield "topic", self.topic
        if self.distance_topic:
            yield "distance_topic", self.distance_topic
        yield from (("availability", topic) for topic in self.availability)

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        for key, topic in self.topics():
            if topic.startswith(f"tocsin/{venue.name}/"):
                yield Problem((key,), f"{topic} is one of this venue's own topics: it would feed on itself")

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        if not (self.availability or self.silent_after):
            yield Problem((), "if the device dies, nothing will tell: give `availability` or `silent_after`")

    def wiring(self) -> str:
        if self.is_numeric:
            side = "at most" if self.below else "from"
            thresholds = {"soft": self.soft, "loud": self.loud}
            meaning = ", ".join(
                f"{key} {side} {limit:g}" for key, limit in thresholds.items() if limit is not None
            )
        else:
            meaning = f"on at {' or '.join(self.on or ['ON'])}"
        field = f", field {'.'.join(self.field)}" if self.field else ""
        return f"{self.topic}{field}, {meaning}"
