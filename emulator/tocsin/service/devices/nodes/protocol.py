"""What a node and its referee say to each other, and how each knows that a message is fresh.

Boards share no clock. So each message carries its sender's time, and what the sender takes the
receiver's time to be, counting on from the last message that it had. That guess is behind by the
time that both messages spent on the way, which the receiver can read off its own clock.
"""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from tocsin.engine.messages import Health
from tocsin.schema.scope import normalise
from tocsin.service.runtime.clock import now_ms
from tocsin.venue import Venue

BEAT_MS = 1000
STALE_MS = 2000
"""A message that may be older than this is not acted on."""
SILENT_MS = 3500
"""With no fresh message for this long, the other end is given up."""
LARGEST_MESSAGE = 256 * 1024
_MOST_PEERS = 16

T = TypeVar("T")


class InputChange(Struct, frozen=True, omit_defaults=True):
    """A reading, a condition or a badge: whichever it has the fields of."""

    input: str
    level: Annotated[int, Meta(ge=0, le=2)] | None = None
    distance_mm: Annotated[int, Meta(ge=0, lt=10**15)] | None = None
    health: Health | None = None
    reason: str | None = None
    tag: Annotated[str, Meta(pattern=r"\A[0-9A-F]{10}\Z")] | None = None


Meter = tuple[float | None, tuple[tuple[int, int], ...]]
"""An input's raw measure, and its targets' positions."""


class Display(Struct, frozen=True, omit_defaults=True):
    """What a driver has given to its port's `loudness` and `note`."""

    loudness: Annotated[int, Meta(ge=0, le=100)] | None = None
    note: str | None = None


class Envelope(Struct, frozen=True):
    version: Literal[1]
    sender: str
    """Random, and new at each start."""
    number: int
    sent_ms: int
    to: str | None = None
    echo_ms: int = 0
    """The sender's estimate of the time on the clock of `to`. The true time is no earlier."""


class Fingerprint(Struct, frozen=True):
    """Digests of a venue file's content. Its comments, layout and logins do not count."""

    whole: str
    share: str
    """This covers only one node's own inputs and outputs."""


class Heartbeat(Struct, frozen=True):
    """A node's whole state, so that a referee that has missed a report can catch up."""

    venue: Fingerprint
    inputs: tuple[InputChange, ...]
    """These list only the inputs that are unhealthy or active."""
    troubles: dict[str, str]


class Report(Struct, frozen=True):
    """A message from a node to its referee."""

    envelope: Envelope
    changes: tuple[InputChange, ...] = ()
    meters: dict[str, Meter] = {}
    beat: Heartbeat | None = None
    displays: dict[str, Display] = {}
    """Each as it changes, and with a beat all that show anything. A peer may know nothing of them."""


class Goodbye(Struct, frozen=True):
    """A node's will."""

    gone: str


class NodeOrder(Struct, frozen=True):
    """A message from the referee. It has every output's value, unless the node is not trusted."""

    envelope: Envelope
    outputs: dict[str, Annotated[float, Meta(ge=0, le=1)]] | None = None
    refusal: str | None = None


UNREADABLE = "a message cannot be read: check that every board has the same version of Tocsin"


def read(kind: type[T], payload: bytes) -> T | None:
    if len(payload) <= LARGEST_MESSAGE:
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(payload, type=kind)
    return None


def topic(venue: Venue, node: str, leaf: Literal["report", "order"]) -> str:
    return f"tocsin/{venue.name}/node/{node}/{leaf}"


def fingerprints(venue: Venue) -> dict[str, Fingerprint]:
    """Return each node's fingerprint. It uses the tables as written, since paths differ between boards."""
    written = {normalise(key): value for key, value in venue.source.items()}
    shares: dict[str, dict[str, object]] = {node: {} for node in venue.nodes}
    for key, tables in (("inputs", venue.inputs), ("outputs", venue.outputs)):
        for name, table in written.get(key, {}).items():
            if node := tables[name.strip()].node:
                shares[node][f"{key}.{name}"] = table
    whole = _digest(written)
    return {node: Fingerprint(whole, _digest(share)) for node, share in shares.items()}


def _digest(tables: object) -> str:
    return blake2b(json.dumps(tables, sort_keys=True, default=str).encode(), digest_size=8).hexdigest()


@dataclass(eq=False)
class Peer:
    """One run of the program at the other end, as of its latest message."""

    name: str
    number: int = 0
    ahead_ms: int = 0
    fresh: bool = False
    unbroken: bool = False
    """Whether the message before the latest arrived too."""
    good_until: int = 0

    @property
    def is_live(self) -> bool:
        return now_ms() < self.good_until


class Channel:
    """Our end of the exchange between one node and its referee."""

    def __init__(self) -> None:
        self.name, self._number = secrets.token_hex(8), 0
        self.peers: dict[str, Peer] = {}

    def envelope(self, to: Peer | None) -> Envelope:
        self._number += 1
        now = now_ms()
        if to is None:
            return Envelope(1, self.name, self._number, now)
        return Envelope(1, self.name, self._number, now, to.name, now + to.ahead_ms)

    def receive(self, stamp_ms: int, envelope: Envelope) -> Peer | None:
        """Returns its sender, unless this message has been received before."""
        if (peer := self.peers.get(envelope.sender)) is None:
            if len(self.peers) == _MOST_PEERS:
                del self.peers[min(self.peers.values(), key=lambda peer: peer.good_until).name]
            peer = self.peers[envelope.sender] = Peer(envelope.sender)
        if envelope.number <= peer.number:
            return None
        now = now_ms()
        peer.unbroken, peer.number = envelope.number == peer.number + 1, envelope.number
        peer.ahead_ms = envelope.sent_ms - stamp_ms
        peer.fresh = envelope.to == self.name and abs(now - envelope.echo_ms) <= STALE_MS
        if peer.fresh:
            peer.good_until = min(now, envelope.echo_ms) + SILENT_MS
        return peer

    def live(self) -> list[Peer]:
        return [peer for peer in self.peers.values() if peer.is_live]
