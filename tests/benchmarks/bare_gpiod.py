"""The fair best: a bare script on gpiod and paho. `bare_gpiod.py BROKER_PORT CHIP PIN...`

It requests all of its lines at once, and its main thread sleeps on the request's descriptor. For each rising
edge it publishes one QoS 1 message. paho's own thread (`loop_start`) sends it, with TCP_NODELAY. There are
no rules and no journal.
"""

import json
import socket
import sys

import gpiod
from gpiod.line import Bias, Edge
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

port, chip, *pins = map(int, sys.argv[1:])
settings = gpiod.LineSettings(edge_detection=Edge.BOTH, bias=Bias.PULL_DOWN)
lines = gpiod.request_lines(f"/dev/gpiochip{chip}", {tuple(pins): settings})
client = Client(CallbackAPIVersion.VERSION2)
client.on_socket_open = lambda _c, _d, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.on_connect = lambda *_: client.publish("gpiod/status", "online", 1)
client.connect("127.0.0.1", port)
client.loop_start()
while True:
    for edge in lines.read_edge_events():
        if edge.event_type is edge.Type.RISING_EDGE:
            client.publish("gpiod/check", json.dumps({"pin": edge.line_offset}), 1)
