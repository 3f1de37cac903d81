"""The queue that all links share for their MQTT cues."""

from collections import deque

from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.service.runtime.referee import Referee

MOST_WAITING = 1000


class MqttQueue:
    """A cue waits here during a short outage of the broker, but is never sent late or twice."""

    def __init__(self, referee: Referee, connection: Connection) -> None:
        self._outbox = referee.outbox
        self._waiting: deque[tuple[int, str, str]] = deque(maxlen=MOST_WAITING)
        connection.on_up.append(self._flush)

    def put(self, born_ms: int, topic: str, payload: str) -> None:
        self._waiting.append((born_ms, topic, payload))
        self._flush()

    def _flush(self) -> None:
        while self._waiting:
            born_ms, topic, payload = self._waiting[0]
            if now_ms() - born_ms <= LATE_AFTER_MS and not self._outbox.send(topic, payload):
                return
            self._waiting.popleft()
