"""Home Assistant's MQTT discovery: announcing the venue's entities, and removing those that have gone."""

import json
import logging
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from tocsin.service.integrations.home_assistant.entities import Config, components_of, discovery, placeholder
from tocsin.service.parts import Daemon
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.rate_limiter import RateLimiter

log = logging.getLogger(__name__)

MOST_GONE = 500
PLACEHOLDER_MS = 3000
"""Time for Home Assistant to load the entities that it is about to be told to remove."""
Platform = Literal["alarm_control_panel", "binary_sensor", "button", "event", "select", "sensor"]


class _Component(Struct):
    platform: Platform


class _Announced(Struct, kw_only=True):
    """As much of an earlier discovery message as it takes to remove its entities."""

    format: Literal[1] = 1
    components: dict[str, _Component]


def attach(daemon: Daemon) -> None:
    if table := daemon.referee.venue.home_assistant:
        Announcer(daemon, table.prefix)


class Announcer:
    """Announces the venue when Tocsin starts, and again at Home Assistant's birth message.

    To remove an entity, its key must be sent with nothing but its platform. So we look for old keys,
    both on the broker and in the state folder, since either may be new. Home Assistant removes only what
    it has loaded, and it may have been down when a key went. So at its next birth message the key is
    announced as a placeholder for a moment, then removed, and only then forgotten.
    """

    def __init__(self, daemon: Daemon, prefix: str) -> None:
        self._venue, self._outbox = daemon.referee.venue, daemon.referee.outbox
        self._connection = daemon.connection
        self._topic = f"{prefix}/device/tocsin_{self._venue.name}/config"
        self._file = daemon.options.state / "home-assistant.json"
        self._present = components_of(self._venue)
        self._gone: dict[str, Config] = {}
        self._saved = b""
        with suppress(OSError):
            self._saved = self._file.read_bytes()
        self._find_gone(0, self._saved)

        self._earlier = RateLimiter(daemon.loop, self._find_gone, hold=1)
        self._births: RateLimiter[None] = RateLimiter(daemon.loop, self._announce_again, hold=1)
        self._removal_timer = Timer(daemon.loop, self._remove_placeholders)
        daemon.connection.read_retained(self._topic, self._receive_earlier)
        daemon.connection.subscribe(f"{prefix}/status", self._receive_birth)

    def _receive_earlier(self, _topic: str, payload: bytes, retained: bool) -> None:
        if retained:
            self._earlier.put(payload)

    def _receive_birth(self, _topic: str, payload: bytes, retained: bool) -> None:
        """A retained birth message comes as we connect, when everything is sent anyway."""
        if payload == b"online" and not retained:
            self._births.put(None)

    def _find_gone(self, _stamp: int, earlier: bytes) -> None:
        with suppress(ValueError, RecursionError):
            for key, component in msgspec.json.decode(earlier, type=_Announced).components.items():
                if key not in self._present:
                    self._gone[key] = asdict(component)
        self._gone = dict(list(self._gone.items())[-MOST_GONE:])
        self._announce(self._gone)

    def _announce_again(self, _stamp: int, _birth: None) -> None:
        if self._gone:
            self._announce(
                {key: placeholder(self._venue, key, old["platform"]) for key, old in self._gone.items()}
            )
            self._removal_timer.after(PLACEHOLDER_MS)
        self._outbox.resend_state()

    def _remove_placeholders(self) -> None:
        self._announce(self._gone)
        if self._connection.session:
            self._gone = {}
            self._announce({})

    def _announce(self, gone: dict[str, Config]) -> None:
        # Removed entities come first: Home Assistant drops the rest of a message when an entity is busy.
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
