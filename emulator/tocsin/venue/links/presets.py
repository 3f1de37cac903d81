"""Presets for room software. Each stands for basic links that a user could have written.

The formats come from the vendors' pages and other people's props, not from running their software.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal
from urllib.parse import quote

from msgspec import Meta

from tocsin.schema.errors import Problem
from tocsin.schema.reader import read
from tocsin.schema.scope import Scope, normalise
from tocsin.schema.table import Table
from tocsin.schema.validators import After, Before, OneOf, ReadBy
from tocsin.venue.fields import Many, Topic, ZoneName
from tocsin.venue.links.addresses import Url
from tocsin.venue.links.link_types import BasicLink, LinkTable, kind_of, unshared_broker
from tocsin.venue.links.when import WhenWord
from tocsin.venue.view import VenueView

LinkKeys = dict[str, Any]

# To room software a prop is "triggered" when it is solved, and a solved alarm is one that is off.
PROP_COMMANDS = {"reset": "reset", "enable": "arm", "disable": "disarm", "trigger": "disarm"}


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|\[[\da-fA-F:]+\]", host := host.strip()):
        raise ValueError(
            'should be a name or an address alone, as in "192.168.1.20"; the port goes in `port`'
        )
    Url.parse(f"http://{host}")
    return host


def _fixed(text: str) -> str:
    if "{" in text or not (text := text.strip("/")) or len(text) > 100:
        raise ValueError("should be 1 to 100 characters of fixed text")
    return text


def _cue(given: object) -> str:
    if isinstance(given, bool) or not re.fullmatch(r"[\w.-]+", cue := str(given).strip(), re.ASCII):
        raise ValueError("a cue number that OSC can reach is letters, digits, ., _ and -")
    return cue


def _not_active(word: str) -> str:
    if word == "active":
        raise ValueError("`active` needs an input, and so a link of its own")
    return word


Host = Annotated[str, After(_host)]
Port = Annotated[int, Meta(ge=1, le=65535)]
Title = Annotated[Topic, After(_fixed)]
Cue = Annotated[str, Before(_cue, also=float)]
Commands = Many[Literal["reset", "enable", "disable", "trigger"]]


class LinkPreset(LinkTable):
    def link_keys(self, venue: VenueView) -> Iterator[LinkKeys]:
        """The keys of each basic link. If several listen on one topic, the first match takes a message."""
        raise NotImplementedError

    def basic_links(self, venue: VenueView) -> Iterable[BasicLink]:
        return [read(kind_of(keys), keys) for keys in self.link_keys(venue)]


class ZonePreset(LinkPreset):
    zone: ZoneName | None = None
    """The zone that the prop stands for. By default, all."""


class M3(ZonePreset):
    """Plain topics with a heartbeat, as props for Mythric's M3 and Node-RED rooms use."""

    preset: Literal["m3"]
    prop: Title | None = None
    """What its topics start with. By default, the venue's name."""

    def link_keys(self, venue: VenueView) -> Iterator[LinkKeys]:
        prop = self.prop or venue.name
        yes_no = {"payload": "Yes", "otherwise": "No"}
        # This output only reports, so it needs no limit. A second `Yes` after a pause could cost a penalty.
        report = {"max_on": "never", "in_pause": "keep", "noisy": False}
        yield {"when": "alarm", "zone": self.zone, "topic": f"{prop}/solve", **yes_no, **report}
        yield {"every": "10s", "zone": self.zone, "topic": f"{prop}/heartbeat", "payload": "{state}"}
        for number, name in enumerate(venue.tables("inputs", Table), 1):
            yield {"when": "active", "input": name, "topic": f"{prop}/input{number}", **yes_no}
        for word in ("reset", "enable", "disable"):
            yield {"topic": f"{prop}/set/{word}", "zone": self.zone, "command": PROP_COMMANDS[word]}

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        return unshared_broker(venue)

    def wiring(self) -> str:
        return f"M3 topics under {self.prop or 'the name of the venue'}: solve, input<N>, heartbeat, set/..."


class Houdini(ZonePreset):
    """Houdini MC, which is called with a term for each event."""

    preset: Literal["houdini"]
    host: Host
    """The computer that runs it."""
    port: Port = 14999
    """Its port for incoming requests."""
    prop: Title | None = None
    """What each term starts with. By default, the venue's name."""
    commands: Commands = ()
    """Paths to serve, each called with `?key=SECRET`. `trigger` means solved, and so disarms."""

    def link_keys(self, venue: VenueView) -> Iterator[LinkKeys]:
        start = f"http://{self.host}:{self.port}/{quote(self.prop or venue.name, safe='')}"
        for word in ("alarm", "undone", "suspicious", "disarmed"):
            yield {"when": word, "zone": self.zone, "url": f"{start}_{word}"}
        for word in self.commands:
            yield {"path": word, "zone": self.zone, "command": PROP_COMMANDS[word]}

    def wiring(self) -> str:
        return f"Houdini MC at {self.host}:{self.port}" + "".join(f", GET /{word}" for word in self.commands)


class EscapeRoomMaster(LinkPreset):
    """Escape Room Master, which polls `/status`. This turns `[http] poll` on."""

    polls = True
    preset: Literal["escape-room-master"]
    commands: Commands = ()
    """Paths to serve, each called with `?key=SECRET`. `trigger` means solved, and so disarms."""

    def link_keys(self, venue: VenueView) -> Iterator[LinkKeys]:
        for word in self.commands:
            yield {"path": word, "command": PROP_COMMANDS[word]}

    def wiring(self) -> str:
        return "Escape Room Master: GET /status" + "".join(f", /{word}" for word in self.commands)


class QLab(ZonePreset):
    """QLab, which starts cues by OSC."""

    preset: Literal["qlab"]
    host: Host
    """The Mac that runs it."""
    port: Port = 53000
    """Its UDP port for OSC."""
    cues: Annotated[dict[Annotated[WhenWord, After(_not_active)], Cue], Meta(min_length=1)]
    """The cue to start for each state or event: `{ alarm = "12" }`."""

    def link_keys(self, venue: VenueView) -> Iterator[LinkKeys]:
        for word, cue in self.cues.items():
            yield {"when": word, "zone": self.zone, "url": f"osc://{self.host}:{self.port}/cue/{cue}/start"}

    def wiring(self) -> str:
        cues = ", ".join(f"cue {cue} on {word}" for word, cue in self.cues.items())
        return f"QLab at {self.host}:{self.port}: {cues}"


class Xcape(ZonePreset):
    """A prop's inbox and outbox for xcape.io Room."""

    preset: Literal["xcape"]
    room: Title
    """The room's name, as Room has it."""
    prop: Title | None = None
    """The prop's name. By default, the venue's."""

    def link_keys(self, venue: VenueView) -> Iterator[LinkKeys]:
        prop = f"Room/{self.room}/Props/{self.prop or venue.name}"
        out = {"topic": f"{prop}/outbox", "zone": self.zone}
        inbox = {"topic": f"{prop}/inbox", "reply_topic": out["topic"], "zone": self.zone}
        data = "DATA state={state} suspicion={suspicion} game={game} difficulty={difficulty}"
        commands = {
            **{f"alarm:{word}": word for word in ("arm", "disarm", "trigger", "undo")},
            **{f"game:{word}": word for word in ("reset", "pause", "resume", "release")},
            **{
                f"difficulty:{name}": {"command": "difficulty", "preset": name}
                for name in venue.scope.names["preset"]
            },
        }
        yield {"topic": out["topic"], "payload": "CONNECTED", "will": "DISCONNECTED"}
        changes = ["state", "reset", "paused", "resumed", "difficulty"]
        yield out | {"when": changes, "every": "30s", "payload": data}
        yield out | {"when": "alarm", "payload": "MESG alarm in {zone}: {reason}"}
        for asked, reply in {"@PING": "PONG", "app:startup": data, "app:data": data}.items():
            yield inbox | {"payload": asked, "reply": reply}
        answers = {"reply": "DONE {payload}", "refusal": "MESG {payload} was refused: {reason}"}
        for asked, command in commands.items():
            yield inbox | answers | {"payload": asked, "command": command}
        yield inbox | {"reply": "OMIT {payload}"}

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        return unshared_broker(venue)

    def wiring(self) -> str:
        return f"xcape.io inbox and outbox under Room/{self.room}/Props/{self.prop or ''}"


AnyPreset = M3 | Houdini | EscapeRoomMaster | QLab | Xcape


def _read_link(given: Any, scope: Scope | None) -> Any:
    if isinstance(given, dict) and "preset" not in (keys := set(map(normalise, given))):
        return read(kind_of(keys), given, scope)
    return read(Annotated[AnyPreset, OneOf("preset")], given, scope)


AnyLink = Annotated[BasicLink | AnyPreset, ReadBy(_read_link)]
