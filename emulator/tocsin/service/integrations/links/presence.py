"""A retained topic that says whether Tocsin is connected."""

from typing import TYPE_CHECKING

from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Will
from tocsin.venue.links.link_types import Presence

if TYPE_CHECKING:
    from tocsin.service.parts import Daemon


class Beacon:
    """A connection has only one will, so this has a connection of its own."""

    def __init__(self, daemon: "Daemon", wire: Presence) -> None:
        self._loop, self._wire, self._started = daemon.loop, wire, False
        login = Login.of(daemon.referee.venue.mqtt, daemon.options.broker)
        self._own = Connection(daemon.loop, login, Will(wire.topic, wire.will))
        self._own.subscribe(wire.topic, self._hear)
        self._own.on_up.append(self._announce)
        daemon.connection.on_up.append(self._start)

    def close(self) -> None:
        self._own.close()

    def _start(self) -> None:
        """Not before commands are heard: room software answers the announcement with one."""
        if not self._started:
            self._started = True
            self._own.start()

    def _announce(self) -> None:
        if session := self._own.session:
            session.publish(self._wire.topic, self._wire.payload, retain=True)

    def _hear(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload == self._wire.will.encode() and not retained:  # the will of our own earlier life
            self._loop.call(self._announce)
