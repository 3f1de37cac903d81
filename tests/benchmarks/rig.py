"""What the benchmarks share: a Mosquitto, a stopwatch, and programs on mock pins or on a pretend Pi.

with Bench() as bench:
    mock, real = bench.tocsin(pin_venue("mock")), bench.tocsin_on_pi(pin_venue("real"))
    times = in_turns({"mock": mock.edge, "real": real.edge}, 300)
"""

import gc
import os
import queue
import random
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

from support.devices.pretend_pi import Header  # noqa: E402
from support.network.brokers import Mosquitto  # noqa: E402
from support.waiting import listening, wait_for  # noqa: E402

gc.disable()  # a collection in the process that holds the stopwatch would be timed as the contender's

PINS = tuple(range(16, 26))
ROUND_S = 0.02
CHIP = 0
"""The header's chip on the pretend Pi. gpiozero on lgpio finds it only as 0 or 4."""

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
        self, bench, command, *, status, verdicts, online=b"online", payloads=None, own_port=None, **popen
    ):
        """`own_port` is for a program that brings its own broker. `popen` is for `subprocess.Popen`."""
        self.port, self._payloads = own_port or bench.broker.port, payloads
        starting = None if own_port else Stopwatch(self.port, status)
        began = time.monotonic()
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=(bench.folder / "stderr.txt").open("a"),
            **{"cwd": bench.folder, **popen},
        )
        bench.cleanup.callback(self.process.terminate)  # in case it never answers
        wait_for(lambda: listening(self.port), "the broker")
        starting = starting or Stopwatch(self.port, status, retained=True)
        self.verdicts = Stopwatch(self.port, verdicts)
        bench.cleanup.callback(self.stop)
        try:
            self.start_s = starting.next([online]) - began
        except queue.Empty:
            last_words = (bench.folder / "stderr.txt").read_text()[-2000:]
            raise SystemExit(f"{command} did not start:\n{last_words}") from None
        finally:
            starting.close()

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


class OnPins(Contender):
    """A contender whose pins we drive. A subclass has `drive`, and `stamps` for the times of the edges."""

    def edge(self, pins=PINS[:1]):
        """Milliseconds from driving these pins to the last of their verdicts at a subscriber."""
        self.verdicts.drain()
        self.drive(1, pins)
        arrived = [self.verdicts.next(self._payloads, timeout=5) for _ in pins][-1]
        self.drive(0, pins)
        return 1000 * (arrived - self.stamps()[0])

    def burst(self):
        return self.edge(PINS)


class OnMockPins(OnPins):
    """A Python module, run by driven.py."""

    def __init__(self, bench, module, *, env=None, **options):
        ours, theirs = os.pipe()
        self._stamps = os.fdopen(ours)
        env = {**os.environ, "STAMPS_FD": str(theirs), "GPIOZERO_PIN_FACTORY": "mock", **(env or {})}
        command = [sys.executable, HERE / "driven.py", *module]
        super().__init__(
            bench, command, env=env, stdin=subprocess.PIPE, bufsize=0, pass_fds=[theirs], **options
        )
        os.close(theirs)

    def tell(self, *words):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")

    def drive(self, level, pins):
        self.tell("set", level, *pins)

    def stamps(self):
        self.tell("stamps")
        return [float(stamp) for stamp in self._stamps.readline().split()]


class OnPi(OnPins):
    """A program on the real GPIO libraries, with a pretend Pi of its own.

    The first start under each name also compiles the pretend kernel, so do not use that start's time.
    """

    def __init__(self, bench, name, command, *, env=None, **options):
        folder = bench.folder / f"pi-{name}"
        (folder / "lines").unlink(missing_ok=True)
        self.header, self._stamps = Header(folder), []
        command, env = [*self.header.command(CHIP), *command], {**os.environ, **(env or {})}
        # lgpio makes a pipe with a fixed name in its working folder, so two programs cannot share one.
        super().__init__(bench, command, env=env, cwd=folder, **options)
        wait_for(lambda: all(map(self.header.watched, PINS)), f"{name} to watch its pins")

    def drive(self, level, pins):
        self._stamps += [self.header.drive(pin, level) for pin in pins]

    def stamps(self):
        stamps, self._stamps = self._stamps, []
        return stamps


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

    def tocsin(self, venue, *arguments, mock=True, **options):
        """On mock pins. With no arguments, it has no console. Each needs a venue name of its own."""
        _, module, topics = self._prepare_tocsin(venue, arguments, options.get("own_port"))
        return OnMockPins(self, [*module, "--mock"] if mock else module, **topics, **options)

    def tocsin_on_pi(self, venue, *arguments, **options):
        name, module, topics = self._prepare_tocsin(venue, arguments, options.get("own_port"))
        return OnPi(self, name, [sys.executable, "-m", *module], **topics, **options)

    def _prepare_tocsin(self, venue, arguments, own_port):
        """Writes the venue file. Returns the venue's name, the command line and the topics."""
        name = tomllib.loads(venue)["name"]
        path = self.folder / f"{name}.toml"
        path.write_text(venue)
        module = ["tocsin", "run", path, "--broker", f"embedded:{own_port}" if own_port else self.broker.url]
        module += ["--state", tempfile.mkdtemp(dir=self.folder), *(arguments or ["--no-console"])]
        return name, module, {"status": f"tocsin/{name}/status", "verdicts": f"tocsin/{name}/event/check"}


def in_turns(trials, count, warm_up=10):
    """Each trial's results. They take turns, so that a busy moment of the machine hits all alike.

    The order is shuffled, because a program is faster after one that has run the same code.
    """
    results = {name: [] for name in trials}
    for _ in range(warm_up + count):
        time.sleep(ROUND_S)
        for name in random.sample(list(trials), len(trials)):
            time.sleep(0.01)
            results[name].append(trials[name]())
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
