"""A retained topic that says whether Tocsin is connected."""

from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Will
from tocsin.service.parts import Daemon
from tocsin.venue.links.link_types import Presence


class PresenceConnection:
    """An MQTT connection has only one will, so each presence topic needs a connection of its own."""

    def __init__(self, daemon: Daemon, link: Presence) -> None:
        self._link = link
        self._started = False
        login = Login.of(daemon.referee.venue.mqtt, daemon.options.broker)
        self.connection = Connection(daemon.loop, login, Will(link.topic, link.will))
        self.connection.subscribe(link.topic, self._receive)
        self.connection.on_up.append(self._announce)
        daemon.connection.on_up.append(self._start)

    def _start(self) -> None:
        """Wait for the main connection, because room software answers the announcement with a command."""
        if not self._started:
            self._started = True
            self.connection.start()

    def _announce(self) -> None:
        if session := self.connection.session:
            session.publish(self._link.topic, self._link.payload, retain=True)

    def _receive(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload == self._link.will.encode() and not retained:  # the will of an earlier run
            self._announce()
