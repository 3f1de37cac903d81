"""The three basic links: one sends, one receives, and one shows whether Tocsin is connected."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, ClassVar, Literal, cast

from msgspec import Meta
from msgspec.structs import asdict, replace

from tocsin.schema.errors import Problem, key_error, suggest
from tocsin.schema.units import Span, SpanOrNever, readable_duration
from tocsin.schema.validators import Before, Parsed
from tocsin.venue.commands import AnyCommand
from tocsin.venue.fields import InputName, Many, Topic, WatcherName, ZoneName
from tocsin.venue.links.addresses import Endpoint, UrlPath
from tocsin.venue.links.templates import Payload, fields_in
from tocsin.venue.links.when import FIELDS_BY_WORD, GAME_FIELDS, STATE_WORDS, WhenWord, shared_fields
from tocsin.venue.outputs.rule import InPause, OutputRule
from tocsin.venue.view import VenueTable, VenueView

SHORTEST_HEARTBEAT_MS = 100
LONGEST_TIMEOUT_MS = 30_000


def _headers(given: object) -> dict[str, str]:
    if not isinstance(given, dict) or not all(
        re.fullmatch(r"[\w-]+", name, re.ASCII) and isinstance(value, str) and re.fullmatch("[ -~]*", value)
        for name, value in given.items()
    ):
        raise ValueError('should be a table of one-line ASCII texts, as in { Authorization = "Bearer ..." }')
    return {name.title(): value.strip() for name, value in given.items()}


def _word(given: object) -> object:
    return str(given).strip() if isinstance(given, str | int) else given


def _command_table(given: object) -> object:
    return {"command": given} if isinstance(given, str) else given


class LinkTable(VenueTable):
    """Any table under `[links]`: a basic link, or a preset that stands for several."""

    polls: ClassVar[bool] = False

    def basic_links(self, venue: VenueView) -> Iterable["BasicLink"]:
        """A basic link stands for itself. A preset overrides this."""
        return [cast("BasicLink", self)]

    def outputs(self, name: str, venue: VenueView) -> dict[str, "Outgoing"]:
        """Its basic links that follow a state, by output name. Those of a preset are named by topic."""
        return {
            f"links.{name}" if link is self else f"links.{name}.{str(link.topic).rpartition('/')[2]}": link
            for link in self.basic_links(venue)
            if isinstance(link, Outgoing) and link.follows
        }

    def wiring(self) -> str:
        """One line for `tocsin check`, without the path or query of any URL."""
        raise NotImplementedError

    def __repr__(self) -> str:
        """Leaves out headers and payloads, which may hold a secret."""
        return f"<{type(self).__name__}: {self.wiring()}>"


class Outgoing(LinkTable):
    """A link that sends an MQTT message, an HTTP request or an OSC message."""

    when: Many[WhenWord] = ()
    """The states and events that fire it."""
    every: Span | None = None
    """Also fire it this often, as a heartbeat."""
    zone: ZoneName | None = None
    """Only for this zone. By default, any."""
    watcher: WatcherName | None = None
    """Only for this watcher."""
    input: InputName | None = None
    """Only for this input. `active` needs one."""
    topic: Topic | None = None
    """The MQTT topic, a template. Give this or `url`."""
    url: Endpoint | None = None
    """`http://`, `https://` or `osc://HOST:PORT/ADDRESS`. After the host, a template."""
    payload: Payload | None = None
    """A template: text, a table or list to send as JSON, or the arguments of an OSC message. By default MQTT,
    POST and PUT send every field as JSON."""
    otherwise: Payload | None = None
    """Makes the link an output, with `payload` as its on and this as its off."""
    max_on: SpanOrNever | None = None
    """With `otherwise`: as for an output."""
    in_pause: InPause = "off"
    """With `otherwise`: as for an output."""
    noisy: bool | None = None
    """With `otherwise`: as for an output."""
    retain: bool = False
    """Whether the broker keeps the last of `payload` and `otherwise`."""
    method: Literal["GET", "POST", "PUT"] | None = None
    """By default GET, or POST if there is a payload."""
    headers: Annotated[dict[str, str], Parsed(_headers, written_as=dict[str, str])] = {}
    """Fixed HTTP headers."""
    timeout: Span = 3000
    """How long an HTTP endpoint has to answer."""

    @property
    def follows(self) -> bool:
        """Whether it follows a state. Otherwise it is fired by events."""
        return self.otherwise is not None or "active" in self.when

    def rule(self, name: str = "") -> OutputRule:
        """Its rule as an output, for a link that follows a state."""
        return OutputRule(
            label=name,
            when=self.when,
            zone=self.zone,
            input=self.input,
            max_on=self.max_on,
            in_pause=self.in_pause,
            noisy=self.noisy,
        )

    @property
    def verb(self) -> str:
        return self.method or ("GET" if self.payload is None else "POST")

    @property
    def fields(self) -> list[str]:
        filters = [key for key in ("zone", "watcher", "input") if getattr(self, key)]
        of_events = [] if self.follows or self.every else shared_fields(self.when)
        return list(dict.fromkeys([*of_events, *filters, *GAME_FIELDS]))

    def validate(self) -> None:
        for key, message in (*self._when_errors(), *self._state_errors(), *self._address_errors()):
            raise key_error(key, message)
        target = self.url.target if self.url else None
        _validate_fields(
            self.fields, topic=self.topic, url=target, payload=self.payload, otherwise=self.otherwise
        )

    def _when_errors(self) -> Iterator[tuple[str, str]]:
        if not self.when and not self.every:
            yield "when", 'is required, as in when = "alarm"; or give `every`, `command` or `preset`'
        if self.every and self.every < SHORTEST_HEARTBEAT_MS:
            yield "every", f"should be at least {SHORTEST_HEARTBEAT_MS} ms"
        if "active" in self.when and (len(self.when) > 1 or not self.input):
            yield "when", "`active` stands alone, and needs an `input`"
        for key in ("watcher", "input"):
            filters = not self.follows and any(key in FIELDS_BY_WORD[word] for word in self.when)
            if getattr(self, key) and not filters and (key, self.when) != ("input", ("active",)):
                yield key, f"nothing that this link waits for has a {key} to compare"

    def _state_errors(self) -> Iterator[tuple[str, str]]:
        if self.follows and self.every:
            yield "every", "a link that follows a state has no heartbeat: make that a link of its own"
        if self.otherwise is not None and not set(self.when) <= set(STATE_WORDS):
            yield "otherwise", f"needs a `when` that lasts: {', '.join(STATE_WORDS)}"
        if self.otherwise is None:
            for key in sorted(self.written & {"max_on", "in_pause", "noisy"}):
                yield key, "is only for a link with an `otherwise`"
        if self.otherwise is not None and self.payload is None:
            yield "payload", "is required beside `otherwise`"
        if self.retain and (self.otherwise is None or not self.topic or any(fields_in(self.topic))):
            yield "retain", "needs a fixed `topic` and an `otherwise`, or a retained alarm would never end"

    def _address_errors(self) -> Iterator[tuple[str, str]]:
        if (self.topic is None) == (self.url is None):
            yield "topic", "give either `topic` or `url`"
        elif self.url is None or self.url.scheme == "osc":
            for key in sorted(self.written & {"method", "headers", "timeout"}):
                yield key, "is only for an http:// or https:// `url`"
            for key in ("payload", "otherwise") if self.url else ():
                if not all(map(_fits_osc, as_arguments(getattr(self, key)))):
                    yield key, "OSC takes text, numbers, true and false, or a list of those"
        elif self.verb == "GET" and self.payload is not None:
            yield "payload", "a GET has none: put the fields in the `url`"
        if self.timeout > LONGEST_TIMEOUT_MS:
            yield "timeout", f"should be at most {readable_duration(LONGEST_TIMEOUT_MS)}"

    def wiring(self) -> str:
        only = "".join(f" of {name}" for name in (self.watcher, self.input) if name)
        causes = [f"on {', '.join(self.when)}{only}{_in_zone(self.zone)}"] if self.when else []
        if self.every:
            causes.append(f"every {readable_duration(self.every)}")
        verb = "publish" if self.url is None else "send" if self.url.scheme == "osc" else self.verb
        limits = "" if self.otherwise is None else f"; {self.rule().summary()}"
        return f"{' and '.join(causes)}: {verb} to {self.url or self.topic}{limits}"


class Incoming(LinkTable):
    """A link that turns an MQTT message or an HTTP GET into a game command."""

    topic: Topic | None = None
    """The MQTT topic to listen on. Give this or `path`."""
    path: UrlPath | None = None
    """A path on the console's port, called with `?key=SECRET`."""
    payload: Annotated[str, Before(_word, also=int)] | None = None
    """Only this message counts, in any letter case. By default, any that is not empty."""
    command: Annotated[AnyCommand, Before(_command_table, also=str)] | None = None
    """One word, or a table: `{ command = "disarm", zone = "hall" }`."""
    zone: ZoneName | None = None
    """The zone for the command and the reply. By default, all."""
    reply_topic: Topic | None = None
    """Where to answer a message."""
    reply: Payload | None = None
    """The answer: a template, which also has `{payload}`."""
    refusal: Payload | None = None
    """The answer to a rejected command. It also has `{reason}`."""

    def command_for(self, ref: str) -> AnyCommand | None:
        """The command, with this `zone` and `ref` where it takes them and has none."""
        if self.command is None:
            return None
        missing = {key for key, value in asdict(self.command).items() if value is None}
        defaults = {"zone": self.zone, "ref": ref}
        return replace(self.command, **{key: value for key, value in defaults.items() if key in missing})

    def validate(self) -> None:
        if (self.topic is None) == (self.path is None):
            raise key_error("topic", "give either `topic` or `path`")
        for key in sorted(self.written & {"payload", "reply_topic", "reply", "refusal"}):
            if self.path:
                raise key_error(key, "is only for a `topic`")
        if self.command is None and self.reply is None:
            raise key_error("command", "is required")
        if (self.reply_topic is None) != (self.reply is None and self.refusal is None):
            raise key_error("reply_topic", "goes together with `reply` or `refusal`")
        _validate_fields((), topic=self.topic, reply_topic=self.reply_topic)
        _validate_fields(("payload", *GAME_FIELDS), reply=self.reply)
        _validate_fields(("payload", "reason", *GAME_FIELDS), refusal=self.refusal)

    def wiring(self) -> str:
        source = f"GET {self.path}" if self.path else f"{self.payload or 'a message'} at {self.topic}"
        return f"on {source}: {self.command.command if self.command else 'reply'}{_in_zone(self.zone)}"


class Presence(LinkTable):
    """A link that keeps a retained topic saying whether Tocsin is connected."""

    topic: Topic
    """The MQTT topic."""
    payload: Annotated[str, Meta(min_length=1)]
    """What it holds while Tocsin is connected."""
    will: Annotated[str, Meta(min_length=1)]
    """What it holds once Tocsin has stopped or vanished."""

    def validate(self) -> None:
        if self.will == self.payload:
            raise key_error("will", "should differ from `payload`")
        _validate_fields((), topic=self.topic, payload=self.payload, will=self.will)

    def wiring(self) -> str:
        return f"{self.payload} or {self.will}, retained at {self.topic}"


BasicLink = Outgoing | Incoming | Presence


def kind_of(keys: Iterable[str]) -> type[BasicLink]:
    """Which basic link a table with these keys is."""
    keys = {key.replace("-", "_") for key in keys}
    if keys & {"command", "path", "reply", "reply_topic"} and not keys & {"when", "every", "url"}:
        return Incoming
    return Presence if "will" in keys else Outgoing


def incoming(venue: VenueView) -> list[tuple[str, Incoming]]:
    """Every basic link that listens, with the name of its table."""
    return [
        (name, link)
        for name, table in venue.tables("links", LinkTable).items()
        for link in table.basic_links(venue)
        if isinstance(link, Incoming)
    ]


def unshared_broker(venue: VenueView) -> Iterator[Problem]:
    if venue.mqtt.broker.scheme == "embedded":
        yield Problem((), "only this machine can reach the embedded broker: set mqtt.broker to a shared one")


def as_arguments(payload: object) -> list[object]:
    """A payload as the arguments of an OSC message."""
    return [] if payload is None else payload if isinstance(payload, list) else [payload]


def _in_zone(zone: str | None) -> str:
    return f" in {zone}" if zone else ""


def _fits_osc(argument: object) -> bool:
    return isinstance(argument, str) or (isinstance(argument, int | float) and abs(argument) < 2**63)


def _validate_fields(known: Collection[str], **templates: object) -> None:
    for key, template in templates.items():
        for name in fields_in(template):
            if name not in known:
                hint = suggest(name, known) if known else "this key is fixed text"
                raise key_error(key, f"there is no field {{{name[:40]}}} here; {hint}")
