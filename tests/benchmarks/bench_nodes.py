"""One referee under 50 nodes and 500 inputs, and an `mqtt` input beside a bare paho relay.

The nodes are the real ones, less their drivers, and share this process. A reading is timed from a
node's port to its level at a subscriber. Every sensor also rolls, once a round.
The nodes, the broker and the subscriber together take more of the machine than the referee does.

    python bench_nodes.py [SECONDS] [READINGS_A_SECOND]
"""

import multiprocessing
import random
import socket
import sys
import threading
import time
import tomllib
from collections import defaultdict

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from rig import UNCATCHABLE, Bench, Stopwatch, in_turns, p50, p99, sensor_on

from tocsin.service.devices.nodes.board import Node
from tocsin.service.mqtt.login import Login
from tocsin.service.runtime.loop import Loop
from tocsin.venue import parse_venue
from tocsin.venue.broker import Broker

NODES, INPUTS = 50, 500
SITE = f'name = "site"\n{UNCATCHABLE.replace("20ms", "10s")}' + "".join(
    sensor_on(f"i{n}", f'type = "virtual"\nnode = "n{n % NODES}"') for n in range(INPUTS)
)


def record(port, pipe):
    """In a process of its own, so that the nodes' threads do not delay its clock."""
    topics = ("tocsin/site/input/+/level", "tocsin/site/event/fault")
    stopwatch = Stopwatch(port, *topics)
    stopwatch.client.subscribe([(topic, 0) for topic in topics])  # acknowledging would only add load
    stopwatch.drain(1)
    pipe.send("ready")
    pipe.recv()
    arrivals = defaultdict(list)
    while not stopwatch.arrivals.empty():
        moment, message = stopwatch.arrivals.get()
        arrivals[message.topic.split("/")[3]].append(moment)
    pipe.send(arrivals)


def start_nodes(bench):
    venue, ports, started = parse_venue(tomllib.loads(SITE)), {}, threading.Event()

    def run():
        loop = Loop()
        for n in range(NODES):
            node = Node(loop, Login(Broker.parse(bench.broker.url)), venue, f"n{n}")
            node.start({})
            ports.update(node.ports)
        started.set()
        loop.run_forever()

    threading.Thread(target=run, daemon=True).start()
    started.wait()
    return ports


def play(ports, seconds, rate):
    """Toggle inputs at random, evenly paced. Give the times of each one's readings."""
    sent, names, dice = defaultdict(list), list(ports), random.Random(1)
    began = time.monotonic()
    for n in range(seconds * rate):
        if (early := began + n / rate - time.monotonic()) > 0:
            time.sleep(early)
        port = ports[name := dice.choice(names)]
        sent[name].append(time.monotonic())
        port.level(1 - port.reading.level)
    return sent, seconds * rate / (time.monotonic() - began)


def many_nodes(bench, seconds, rate):
    ports, healths = start_nodes(bench), bench.stopwatch("tocsin/site/input/+/health")
    referee = bench.tocsin(SITE)
    referee.verdicts.close()
    time.sleep(2)
    health = {message.topic: message.payload for message in healths.drain(0.5)}
    assert list(health.values()) == [b"ok"] * INPUTS, "not every node has joined"
    idle_s = referee.cpu_s()
    time.sleep(3)
    idle_s = referee.cpu_s() - idle_s

    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=record, args=(bench.broker.port, theirs), daemon=True).start()
    ours.recv()
    busy_s = referee.cpu_s()
    sent, reached = play(ports, seconds, rate)
    busy_s = referee.cpu_s() - busy_s
    time.sleep(2)
    ours.send("done")
    arrivals = ours.recv()
    print(f"{NODES} nodes, {INPUTS} inputs, {reached:.0f} readings a second (target 2000), for {seconds} s")
    faults = arrivals.pop("fault", [])
    # A referee that is far behind publishes only an input's newest level, and then none can be matched.
    whole = [name for name in sent if len(sent[name]) == len(arrivals[name])]
    print(f"  inputs that skipped a level, left out below: {len(sent) - len(whole)}; faults: {len(faults)}")
    delays = [
        1000 * (end - began) for name in whole for began, end in zip(sent[name], arrivals[name], strict=True)
    ]
    if delays:
        print(f"  reading to level: p50 {p50(delays):.2f} ms, p99 {p99(delays):.2f} ms (target under 20)")
    print(f"  referee: {100 * busy_s / seconds:.0f}% of a core, {100 * idle_s / 3:.1f}% with still inputs")
    referee.stop()


def relay(port):
    """The floor: a message in, and one out."""
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_socket_open = lambda _c, _d, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.on_subscribe = lambda *_: client.publish("relay/check", "ready", 1)
    client.on_message = lambda _c, _d, message: (
        message.payload == b"ON" and client.publish("relay/check", message.payload, 1)
    )
    client.connect("127.0.0.1", port)
    client.subscribe("relay/in", 1)
    client.loop_forever()


def mqtt_input(bench):
    source = 'type = "mqtt"\ntopic = "esp/in"'
    tocsin = bench.tocsin(f'name = "esp"\n{UNCATCHABLE}{sensor_on("esp", source)}')
    relayed = bench.stopwatch("relay/check")
    context = multiprocessing.get_context("spawn")
    context.Process(target=relay, args=(bench.broker.port,), daemon=True).start()
    relayed.next()

    def trial(topic, verdicts):
        verdicts.drain()
        began = time.monotonic()
        verdicts.client.publish(topic, "ON", 1)
        arrived = verdicts.next(timeout=5)
        verdicts.client.publish(topic, "OFF", 1)
        return 1000 * (arrived - began)

    trials = {
        "bare paho relay": lambda: trial("relay/in", relayed),
        "tocsin": lambda: trial("esp/in", tocsin.verdicts),
    }
    print("mqtt input to verdict")
    for name, delays in in_turns(trials, 300).items():
        print(f"  {name}: p50 {p50(delays):.2f} ms, p99 {p99(delays):.2f} ms")


if __name__ == "__main__":
    seconds, rate = (*map(int, sys.argv[1:]), *(15, 2000)[len(sys.argv) - 1 :])
    with Bench() as bench:
        mqtt_input(bench)
    with Bench() as bench:
        many_nodes(bench, seconds, rate)
