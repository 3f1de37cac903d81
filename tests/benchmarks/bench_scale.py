"""Each interface on venues of 1 and 500 sensors, memory over a million readings, and long games."""

import http.client
import json
import subprocess
import sys
import time
import tomllib

import psutil
from rig import UNCATCHABLE, Bench, p50, sensor_on

from support.waiting import free_port, listening, wait_for
from tocsin.engine import Engine
from tocsin.engine.messages import Reading
from tocsin.service.journal.recovery import recover
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Loop
from tocsin.service.runtime.referee import Referee
from tocsin.venue import parse_venue
from tocsin.venue.broker import Broker

TOKEN = "benchmark-token-0123456789"


def venue_text(sensors):
    inputs = "".join(sensor_on(f"i{n}", 'type = "virtual"') for n in range(sensors))
    return f'name = "of{sensors}"\n{UNCATCHABLE.replace("20ms", "10s")}{inputs}'


def median_ms(job, times):
    took = []
    for _ in range(times):
        began = time.monotonic()
        job()
        took.append(1000 * (time.monotonic() - began))
        time.sleep(0.01)
    return p50(took)


def interfaces(bench, sensors):
    text, port = venue_text(sensors), free_port()
    daemon = bench.tocsin(text, "--console", f"127.0.0.1:{port}", env={"TOCSIN_TOKEN": TOKEN})
    venue, scenario = f"of{sensors}.toml", f"scenario{sensors}.toml"
    steps = (f'[[step]]\nat = "0s"\ninput = "i{n}"\nfor = "1min"\n' for n in range(sensors))
    (bench.folder / scenario).write_text("".join(steps))
    wait_for(lambda: listening(port), "the console")
    answers = bench.stopwatch(f"tocsin/of{sensors}/event/accepted")
    web = http.client.HTTPConnection("127.0.0.1", port)

    def command(*words):
        run = [sys.executable, "-m", "tocsin", *words]
        return median_ms(lambda: subprocess.run(run, cwd=bench.folder, capture_output=True, check=True), 5)

    def by_mqtt(fields):
        answers.drain()
        answers.client.publish(f"tocsin/of{sensors}/command", json.dumps(fields), 1)
        answers.next()

    def by_http(method, path, body=None):
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        web.request(method, path, body, headers)
        response = web.getresponse()
        assert (response.status, bool(response.read())) == (200, True)

    def in_python():
        engine.handle(engine.state.now_ms + 10_000, Reading("i0", 1))
        engine.handle(engine.state.now_ms, Reading("i0", 0))

    engine = Engine(parse_venue(tomllib.loads(text)), 1)
    trip = {"command": "trip", "input": "i0", "for": "1ms"}
    times = {
        "`tocsin --help`": command("--help"),
        "`tocsin check`": command("check", venue),
        "`tocsin odds`": command("odds", venue),
        "`tocsin simulate`, every sensor for a minute": command("simulate", venue, scenario),
        "`tocsin send`": command("send", venue, "arm", "--broker", bench.broker.url),
        "`tocsin run`, to `online`": 1000 * daemon.start_s,
        "`trip` over MQTT, to its answer": median_ms(lambda: by_mqtt(trip), 50),
        "`reset` over MQTT": median_ms(lambda: (by_mqtt({"command": "reset"}), answers.drain()), 3),
        "`trip` over HTTP": median_ms(lambda: by_http("POST", "/api/command", json.dumps(trip)), 50),
        "`GET /api/state`": median_ms(lambda: by_http("GET", "/api/state"), 20),
        "a verdict from `Engine.handle`": median_ms(in_python, 50),
    }
    daemon.stop()
    return times


def play(state, seconds, readings_a_second, watch=lambda count: None):
    """The real referee and journal, with no broker and on a hurried clock, ended as by a crash."""
    loop, venue = Loop(), parse_venue(tomllib.loads(venue_text(10)))
    referee = Referee(loop, Connection(loop, Login(Broker())), venue, state, 1, fresh=False)
    began = now_ms()

    def second(number):
        for within in range(readings_a_second):
            count = number * readings_a_second + within
            at = began + 1000 * count // readings_a_second
            referee.handle(at, Reading(f"i{count % 10}", 1 - count // 10 % 2))
        referee._recorder._maintain()
        watch((number + 1) * readings_a_second)
        loop.call(*((second, number + 1) if number + 1 < seconds else (loop.stop,)))

    loop.call(referee.begin)
    loop.call(second, 0)
    loop.run_forever()
    referee.close(crashed=True)
    return venue


def memory(folder):
    seen = {}

    def watch(count):
        if count in (200_000, 600_000, 1_200_000):
            seen[count] = psutil.Process().memory_info().rss / 2**20

    play(folder / "million", 12_000, 100, watch)
    print(
        "\nMemory with the broker away:",
        ", ".join(f"{mib:.1f} MiB at {n:,} readings" for n, mib in seen.items()),
    )


def restarts(folder):
    for name, seconds in (("a minute", 60), ("12 hours", 12 * 3600)):
        venue = play(state := folder / name, seconds, 2)
        took = median_ms(lambda state=state, venue=venue: recover(state, venue), 9)
        size = sum(path.stat().st_size for path in state.rglob("*.jsonl")) / 2**20
        print(f"Recovery after {name} of play ({size:.2f} MiB of journal): {took:.1f} ms")


if __name__ == "__main__":
    with Bench() as bench:
        small, large = interfaces(bench, 1), interfaces(bench, 500)
        print("| median ms | 1 sensor | 500 sensors |\n|---|---|---|")
        for name in small:
            print(f"| {name} | {small[name]:.3g} | {large[name]:.3g} |")
        memory(bench.folder)
        restarts(bench.folder)
