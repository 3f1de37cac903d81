"""Home Assistant's MQTT discovery: announce the venue, again at its birth, and take back what has gone."""

import json
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from tocsin.service.integrations.home_assistant.entities import Config, components_of, discovery, ghost
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.rate_limiter import RateLimiter

if TYPE_CHECKING:
    from tocsin.service.parts import Daemon

log = logging.getLogger(__name__)

MOST_GONE = 500
HAUNT_MS = 3000
"""Time for Home Assistant to load the entities that it is about to be told to remove."""
Platform = Literal["alarm_control_panel", "binary_sensor", "button", "event", "select", "sensor"]


class _Component(Struct):
    platform: Platform


class _Announced(Struct, kw_only=True):
    """As much of an earlier discovery message as it takes to remove its entities."""

    format: Literal[1] = 1
    components: dict[str, _Component]


def attach(daemon: "Daemon") -> None:
    if table := daemon.referee.venue.home_assistant:
        Announcer(daemon, table.prefix)


class Announcer:
    """An entity stays until its key is sent with nothing but its platform, so old keys must be known.

    They are looked for both on the broker and in the state folder, since either may be new.
    Home Assistant removes only what it has loaded. It may have been down when a key went, so at its
    next birth the key comes back as a ghost for a moment, and only then is it forgotten.
    """

    def __init__(self, daemon: "Daemon", prefix: str) -> None:
        self._venue, self._outbox = daemon.referee.venue, daemon.referee.outbox
        self._connection = daemon.connection
        self._topic = f"{prefix}/device/tocsin_{self._venue.name}/config"
        self._file = daemon.options.state / "home-assistant.json"
        self._present = components_of(self._venue)
        self._gone: dict[str, Config] = {}
        self._saved = b""
        with suppress(OSError):
            self._saved = self._file.read_bytes()
        self._recall(0, self._saved)

        self._earlier = RateLimiter(daemon.loop, self._recall, hold=1)
        self._births: RateLimiter[None] = RateLimiter(daemon.loop, self._greet, hold=1)
        self._haunting = Timer(daemon.loop, self._lay_to_rest)
        daemon.connection.read_retained(self._topic, self._take_earlier)
        daemon.connection.subscribe(f"{prefix}/status", self._take_birth)

    def _take_earlier(self, _topic: str, payload: bytes, retained: bool) -> None:
        if retained:
            self._earlier.put(payload)

    def _take_birth(self, _topic: str, payload: bytes, retained: bool) -> None:
        """A retained one comes as we connect, when everything is sent anyway."""
        if payload == b"online" and not retained:
            self._births.put(None)

    def _recall(self, _stamp: int, earlier: bytes) -> None:
        with suppress(ValueError, RecursionError):
            for key, component in msgspec.json.decode(earlier, type=_Announced).components.items():
                if key not in self._present:
                    self._gone[key] = asdict(component)
        self._gone = dict(list(self._gone.items())[-MOST_GONE:])
        self._announce(self._gone)

    def _greet(self, _stamp: int, _birth: None) -> None:
        if self._gone:
            self._announce({key: ghost(self._venue, key, old["platform"]) for key, old in self._gone.items()})
            self._haunting.after(HAUNT_MS)
        self._outbox.resend_state()

    def _lay_to_rest(self) -> None:
        self._announce(self._gone)
        if self._connection.session:
            self._gone = {}
            self._announce({})

    def _announce(self, gone: dict[str, Config]) -> None:
        # These come first: Home Assistant drops the rest of a message at an entity that it is busy with.
        message = discovery(self._venue, gone | self._present)
        self._outbox.retain(self._topic, json.dumps(message))
        self._outbox.flush()
        self._save(msgspec.json.encode(msgspec.convert(message, _Announced)))

    def _save(self, announced: bytes) -> None:
        if announced != self._saved:
            try:
                self._file.write_bytes(announced)
                self._saved = announced
            except OSError as error:
                log.warning("cannot write %s: %s", self._file, error.strerror)
