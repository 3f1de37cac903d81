"""A real Mosquitto, and a client that records what it hears."""

import getpass
import json
import signal
import subprocess
import threading
from typing import NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.waiting import free_port, listening, program, wait_for


class Mosquitto:
    """On a free loopback port. It can be stopped, frozen and started again on the same one."""

    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._conf = folder / f"mosquitto-{self.port}.conf"
        self._conf.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nmax_queued_messages 0\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n"
        )
        self._process = None

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._conf], stderr=subprocess.DEVNULL)
        wait_for(lambda: listening(self.port), "Mosquitto to listen")
        return self

    def stop(self, how=signal.SIGKILL):
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)


class Heard(NamedTuple):
    topic: str
    payload: str
    retained: bool


class Dashboard:
    """Subscribes to everything, through any restart of the broker. Topics are given after `prefix`."""

    def __init__(self, port, prefix="", *, topic="#", login=None, ca_file=None, lasting=False):
        self.prefix, self.heard, self._refs = prefix, [], 0
        self.subscribed = threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2, "lasting" * lasting, not lasting)
        client.on_connect = lambda *_: client.subscribe(topic, 1)
        client.on_subscribe = lambda *_: self.subscribed.set()
        client.on_disconnect = lambda *_: self.subscribed.clear()
        client.on_message = lambda _client, _data, message: self.heard.append(
            Heard(message.topic, message.payload.decode(errors="replace"), bool(message.retain))
        )
        client.reconnect_delay_set(0.02, 0.05)
        if login:
            client.username_pw_set(*login)
        if ca_file:
            client.tls_set(str(ca_file))
        wait_for(lambda: listening(port), "the broker to listen")
        client.connect("127.0.0.1", port)
        client.loop_start()
        wait_for(self.subscribed.is_set, "the subscription")

    def values(self, topic):
        return [heard.payload for heard in list(self.heard) if heard.topic == self.prefix + topic]

    def latest(self, topic):
        return next(reversed(self.values(topic)), None)

    def until(self, topic, value):
        wait_for(lambda: self.latest(topic) == value, f"{topic} to be {value!r}")

    def events(self, kind, under="event", **fields):
        events = map(json.loads, self.values(f"{under}/{kind}"))
        return [event for event in events if fields.items() <= event.items()]

    def event(self, kind, under="event", **fields):
        """Wait for the first event of a kind that has these fields."""
        return wait_for(lambda: self.events(kind, under, **fields), f"{under}/{kind} {fields}")[0]

    def publish(self, topic, payload, retain=False):
        """To a whole topic."""
        self.client.publish(topic, payload, 1, retain).wait_for_publish(20)

    def send(self, command, **fields):
        """Send a game command and return its answer. Write `for_` for `for`."""
        self._refs += 1
        ref = f"{id(self)}-{self._refs}"
        fields = {key.rstrip("_"): value for key, value in fields.items()}
        self.publish(f"{self.prefix}command", json.dumps({"command": command, "ref": ref, **fields}))
        return wait_for(
            lambda: self.events("accepted", ref=ref) + self.events("rejected", ref=ref),
            f"an answer to {command}",
        )[0]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
