"""What the benchmarks share: a Mosquitto, a subscriber with a stopwatch, and programs on mock pins.

with Bench() as bench:
    floor, tocsin = bench.floor(), bench.tocsin(pin_venue("plain"))
    times = in_turns({"floor": floor.edge, "tocsin": tocsin.edge}, 300)
"""

import gc
import os
import queue
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import ExitStack
from pathlib import Path

import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from support.network.brokers import Mosquitto  # noqa: E402
from support.waiting import listening, wait_for  # noqa: E402

gc.disable()  # a collection in the process that holds the stopwatch would be timed as the contender's

PINS = tuple(range(16, 26))
ROUND_S = 0.02

UNCATCHABLE = """
[game]
round = "20ms"
[zones.hall]
[characters.ada]
agility = 4
stealth = 3
"""
"""With sensors 100 m away: every check is opposed and rolled, and none ends the watch with an alarm."""


def sensor_on(name, source):
    """An input, given as TOML lines, and its sensor."""
    sensor = f'kind = "motion"\nzone = "hall"\ninputs = ["{name}"]\ndistance = "100m"'
    return f"[inputs.{name}]\n{source}\n[sensors.{name}_motion]\n{sensor}\n"


def pin_venue(name, more=""):
    pirs = "".join(sensor_on(f"pir{pin}", f'type = "pir"\npin = {pin}\nwarm_up = "0s"') for pin in PINS)
    return f'name = "{name}"\n{UNCATCHABLE}{pirs}{more}'


class Stopwatch:
    """Notes when each message under some topics arrives."""

    def __init__(self, port, *topics, retained=False):
        self.arrivals = queue.SimpleQueue()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_socket_open = lambda _c, _d, link: link.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )
        client.on_subscribe = lambda *_: self.arrivals.put(None)
        client.on_message = lambda _c, _d, message: (
            (message.retain and not retained) or self.arrivals.put((time.monotonic(), message))
        )
        client.connect("127.0.0.1", port)
        client.subscribe([(topic, 1) for topic in topics])
        client.loop_start()
        self.arrivals.get(timeout=10)

    def next(self, payloads=None, timeout=30):
        """When the next message came, of any payload or one of these. Raises queue.Empty."""
        while True:
            moment, message = self.arrivals.get(timeout=timeout)
            if payloads is None or message.payload in payloads:
                return moment

    def drain(self, quiet_s=0.0):
        """The messages that come until there has been none for a while."""
        return [message for _, message in iter(lambda: self.arrival(quiet_s), None)]

    def arrival(self, quiet_s):
        """The next message with its time, or None if none comes."""
        try:
            return self.arrivals.get(timeout=quiet_s)
        except queue.Empty:
            return None

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Contender:
    """A running program, and the topic on which it answers an edge."""

    def __init__(
        self, bench, command, *, status, verdicts, online=b"online", payloads=None, env=None, own_port=None
    ):
        """`own_port` is for a program that brings its own broker."""
        self.port, self._payloads = own_port or bench.broker.port, payloads
        starting = None if own_port else Stopwatch(self.port, status)
        ours, theirs = os.pipe()
        self._stamps = os.fdopen(ours)
        began = time.monotonic()
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=(bench.folder / "stderr.txt").open("a"),
            bufsize=0,
            pass_fds=[theirs],
            cwd=bench.folder,
            env={**os.environ, "STAMPS_FD": str(theirs), "GPIOZERO_PIN_FACTORY": "mock", **(env or {})},
        )
        os.close(theirs)
        wait_for(lambda: listening(self.port), "the broker")
        starting = starting or Stopwatch(self.port, status, retained=True)
        self.verdicts = Stopwatch(self.port, verdicts)
        bench.cleanup.callback(self.stop)
        try:
            self.start_s = starting.next([online]) - began
        except queue.Empty:
            raise SystemExit(
                f"{command} did not start:\n{(bench.folder / 'stderr.txt').read_text()}"
            ) from None
        finally:
            starting.close()

    def tell(self, *words):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")

    def stamps(self):
        self.tell("stamps")
        return [float(stamp) for stamp in self._stamps.readline().split()]

    def edge(self, pins=PINS[:1]):
        """Milliseconds from driving these pins to the last of their verdicts at a subscriber."""
        self.verdicts.drain()
        self.tell("set", 1, *pins)
        arrived = [self.verdicts.next(self._payloads, timeout=5) for _ in pins][-1]
        self.tell("set", 0, *pins)
        return 1000 * (arrived - self.stamps()[0])

    def burst(self):
        return self.edge(PINS)

    def family(self):
        me = psutil.Process(self.process.pid)
        return [me, *me.children(recursive=True)]

    def mebibytes(self):
        """Resident, with its child processes. A library that they share counts once."""
        own, files = 0, {}
        for process in self.family():
            for region in process.memory_maps():
                own += region.anonymous
                files[region.path] = max(files.get(region.path, 0), region.rss - region.anonymous)
        return (own + sum(files.values())) / 2**20

    def cpu_s(self):
        """From the scheduler, which counts nanoseconds where psutil counts ticks."""
        tasks = (task for process in self.family() for task in Path(f"/proc/{process.pid}/task").iterdir())
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def stop(self):
        self.process.terminate()
        self.process.wait()
        self.verdicts.close()


class Bench:
    def __enter__(self):
        self.cleanup = ExitStack()
        self.folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.broker = Mosquitto(self.folder).start()
        self.cleanup.callback(self.broker.stop)
        return self

    def __exit__(self, *_):
        self.cleanup.close()

    def stopwatch(self, *topics):
        stopwatch = Stopwatch(self.broker.port, *topics)
        self.cleanup.callback(stopwatch.close)
        return stopwatch

    def floor(self):
        command = [sys.executable, HERE / "driven.py", "floor", self.broker.port, *PINS]
        return Contender(self, command, status="floor/status", verdicts="floor/check")

    def tocsin(self, venue, *arguments, mock=True, env=None, own_port=None):
        """With no arguments, it has no console. Each needs a venue name of its own."""
        name = tomllib.loads(venue)["name"]
        (self.folder / f"{name}.toml").write_text(venue)
        command = [
            sys.executable,
            HERE / "driven.py",
            "tocsin",
            "run",
            f"{name}.toml",
            "--broker",
            f"embedded:{own_port}" if own_port else self.broker.url,
        ]
        command += ["--state", tempfile.mkdtemp(dir=self.folder), *["--mock"] * mock]
        command += arguments or ["--no-console"]
        status, verdicts = f"tocsin/{name}/status", f"tocsin/{name}/event/check"
        return Contender(self, command, status=status, verdicts=verdicts, env=env, own_port=own_port)


def in_turns(trials, count, warm_up=10):
    """Each trial's results. They take turns, so that a busy moment of the machine hits all alike."""
    results = {name: [] for name in trials}
    for _ in range(warm_up + count):
        for name, trial in trials.items():
            time.sleep(max(0.01, 1.5 * ROUND_S / len(trials)))
            results[name].append(trial())
    return {name: values[warm_up:] for name, values in results.items()}


def p50(values):
    return statistics.median(values)


def p99(values):
    return statistics.quantiles(values, n=100, method="inclusive")[98]


def idle_cpu(contenders, seconds):
    """Percent of one core, by name."""
    time.sleep(3)
    before = {name: contender.cpu_s() for name, contender in contenders.items()}
    time.sleep(seconds)
    return {
        name: 100 * (contender.cpu_s() - before[name]) / seconds for name, contender in contenders.items()
    }
