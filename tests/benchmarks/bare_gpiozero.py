"""A bare script on gpiozero and paho, with one QoS 1 message for each rising edge and nothing else."""

import json
import signal
import socket
import sys

from gpiozero import DigitalInputDevice
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

port, *pins = map(int, sys.argv[1:])
client = Client(CallbackAPIVersion.VERSION2)
client.on_socket_open = lambda _client, _data, link: link.setsockopt(
    socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
)
client.on_connect = lambda *_: client.publish("gpiozero/status", "online", 1)
inputs = [DigitalInputDevice(pin) for pin in pins]
for device, pin in zip(inputs, pins, strict=True):
    device.when_activated = lambda *, pin=pin: client.publish("gpiozero/check", json.dumps({"pin": pin}), 1)
client.connect("127.0.0.1", port)
client.loop_start()
signal.pause()
