"""A running daemon's console, as an HTTP client meets it, and a small venue with a floor plan."""

import contextlib
import http.client
import json
import socket
import threading
from typing import NamedTuple

from support.waiting import free_port, wait_for

TOKEN = "open-sesame-4711"

BANK = """
name = "bank"
label = "Bank <b>& Trust</b>"

[game]
dice = "fixed"
start = "disarmed"
alarm_for = "latched"
grace = "5min"

[plan]
walls = [[[4, 0], [4, 2]], [[4, 4], [4, 6]]]

[zones.hall]
label = "<img src=x onerror=alert(1)>"
outline = [[0, 0], [4, 0], [4, 6], [0, 6]]

[zones.vault]
label = "Vault"
outline = [[4, 0], [9, 0], [9, 6], [4, 6]]

[inputs.vault_pir]
type = "pir"
pin = 17
position = [9, 3]
facing = 180
reach = "3m"

[inputs.hall_mic]
type = "microphone"
soft = -20
loud = -15
position = [1, 5]

[sensors.heat]
label = "Heat sensor"
kind = "heat"
zone = "vault"
inputs = ["vault_pir"]

[sensors.ears]
kind = "sound"
zone = "hall"
inputs = ["hall_mic"]
distance = "200m"

[characters.ada]
label = "Ada"
zone = "hall"
position = [2, 3]

[outputs.siren]
pin = 27
when = ["alarm"]
noisy = false
"""


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Listener:
    """Reads a stream of server-sent events in the background."""

    def __init__(self, connection):
        self._socket, self.response = connection.sock, connection.getresponse()
        self.status, self.lines = self.response.status, []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.response, contextlib.suppress(OSError, http.client.HTTPException):
            for line in self.response:
                self.lines.append(line.decode())

    def data(self):
        return [json.loads(line[6:]) for line in list(self.lines) if line.startswith("data: ")]

    def first(self, **fields):
        def found():
            return [data for data in self.data() if isinstance(data, dict) and fields.items() <= data.items()]

        return wait_for(found, f"a message with {fields}")[0]

    def close(self):
        with self._socket, contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


class Console:
    """`Console().start(site, mosquitto)` runs BANK, and gives `daemon` and `dashboard`."""

    def __init__(self, token=TOKEN):
        self.port, self.token = free_port(), token
        self.url = f"http://127.0.0.1:{self.port}"
        self._listeners = []

    def start(self, site, broker, venue=BANK, *arguments, host="127.0.0.1", env=None, **options):
        env = {"TOCSIN_TOKEN": self.token or "", **(env or {})}
        self.daemon, self.dashboard = site.play(
            venue, broker, *arguments, console=f"{host}:{self.port}", env=env, **options
        )
        return self

    def _ask(self, path, body, headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection

    def request(self, path, body=None, headers=None):
        """With the token, unless `headers` are given."""
        with contextlib.closing(self._ask(path, body, headers)) as connection:
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def listen(self, path="/api/events", headers=None):
        listener = Listener(self._ask(path, None, headers))
        self._listeners.append(listener)
        wait_for(lambda: listener.lines or listener.status != 200, "the stream to open")
        return listener

    def send(self, command, **fields):
        fields = {key.rstrip("_"): value for key, value in fields.items()}
        return self.request("/api/command", {"command": command, **fields})

    def state(self):
        return self.request("/api/state").json

    def screen_path(self):
        return self.request("/api/screen").json["path"]

    def close(self):
        for listener in self._listeners:
            listener.close()


def palace(game='start = "disarmed"\nalarm_for = "latched"'):
    """A venue that tries a page's layout: 12 zones in a grid, 40 characters, and long labels."""
    tables = [f'name = "palace"\nlabel = "The Winter Palace of the Last Margravine"\n[game]\n{game}']
    for number in range(12):
        x, y = 5 * (number % 4), 5 * (number // 4)
        tables.append(f"""
[zones.z{number}]
label = "Long gallery of the northern wing {number + 1}"
outline = [[{x}, {y}], [{x + 5}, {y}], [{x + 5}, {y + 5}], [{x}, {y + 5}]]
[inputs.pir{number}]
type = "pir"
pin = {number + 4}
position = [{x + 0.5}, {y + 4.5}]
facing = 315
reach = "2m"
[sensors.eye{number}]
label = "Motion sensor above the door of gallery {number + 1}"
kind = "motion"
zone = "z{number}"
inputs = "pir{number}"
""")
    for number in range(40):
        tables.append(f'[characters.c{number}]\nlabel = "Contessa Wilhelmina Featherstone {number + 1}"')
        tables.append(f'zone = "z{number % 12}"')
    return "\n".join(tables) + "\n"
