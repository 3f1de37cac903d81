"""Tocsin in turns with bare scripts, mqtt-io and Node-RED: `make bench`.

Every program with pins runs on the real GPIO libraries, on a pretend Pi that stands in for the kernel.
Tocsin runs as it does in a venue, with its rules, journal, terminal lines and QoS 1 all on.
It needs root, gcc and Mosquitto.
"""

import argparse
import itertools
import json
import os
import platform
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.request import Request, urlopen

import bare_card
import peers
from rig import PINS, UNCATCHABLE, Bench, Stopwatch, idle_cpu, in_turns, p50, p99, pin_venue, sensor_on

from support.devices.sound_card import sound_cards
from support.devices.sounds import clap, write
from support.waiting import free_port, listening, wait_for

PULSES, PULSE_S, FLOOD, SIREN_PIN = 200, 0.001, 20_000, 27

GPIOD, GPIOZERO = "bare gpiod script", "bare gpiozero script"
TOCSIN, CHANGED = "Tocsin", "Tocsin, after a change"
MQTT_IO, POLLING = "mqtt-io, best", "mqtt-io, defaults"
MQTT_PREFIXES = {
    "Tocsin, mqtt input": "esp",
    "Node-RED, best": "node-red-best",
    "Node-RED, defaults": "node-red",
}
PULSE_MESSAGES = {
    GPIOD: ("gpiod/check", None),
    GPIOZERO: ("gpiozero/check", None),
    TOCSIN: (f"tocsin/pins/input/pir{PINS[0]}/level", b"1"),
    MQTT_IO: (f"mqtt-io-best/input/pir{PINS[0]}", b"ON"),
    POLLING: (f"mqtt-io/input/pir{PINS[0]}", b"ON"),
}
"""The topic and payload that say that the first pin is high. None is any payload."""
CHANGES = [
    {"command": "grant", "character": "ada", "gear": "heat-shield-good"},
    {"command": "place", "character": "ada", "zone": "hall"},
    {"command": "revoke", "character": "ada", "gear": "heat-shield-good"},
    {"command": "place", "character": "ada"},
]


def table(title, header, rows):
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n|{'---|' * (len(header) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def spread(times):
    return f"{p50(times):.2f} / {p99(times):.2f}"


def starters_of(bench, options):
    """What starts each contender, by name."""
    starters = {
        GPIOD: partial(peers.bare_gpiod, bench),
        TOCSIN: partial(bench.tocsin_on_pi, pin_venue("pins")),
        CHANGED: partial(bench.tocsin_on_pi, pin_venue("changed")),
    }
    if not options.no_peers:
        starters[GPIOZERO] = partial(peers.bare_gpiozero, bench)
        starters[MQTT_IO] = partial(peers.mqtt_io, bench, best=True)
    if options.pin_race:
        return starters
    mqtt_venue = f'name = "relayed"\n{UNCATCHABLE}' + "".join(
        sensor_on(f"pir{pin}", f'type = "mqtt"\ntopic = "esp/pir/{pin}"') for pin in PINS
    )
    if not options.no_peers:
        starters[POLLING] = partial(peers.mqtt_io, bench, best=False)
    starters["Tocsin, mqtt input"] = partial(bench.tocsin, mqtt_venue)
    if not options.no_peers:
        starters["Node-RED, best"] = partial(peers.node_red, bench, best=True)
        starters["Node-RED, defaults"] = partial(peers.node_red, bench, best=False)
    return starters


def with_changes(bench, trial):
    """The trial, followed by a change of gear or party. So each edge is the first one after a change."""
    answers, changes = bench.stopwatch("tocsin/changed/event/accepted"), itertools.cycle(CHANGES)

    def trial_and_change():
        milliseconds = trial()
        answers.client.publish("tocsin/changed/command", json.dumps(next(changes)), 1)
        answers.next(timeout=5)
        return milliseconds

    return trial_and_change


def race(bench, running, pins, count):
    """Each contender's times for edges on these pins. Those that read MQTT have a race of their own."""
    publisher = bench.stopwatch("unused").client
    on_pins = {name: partial(each.edge, pins) for name, each in running.items() if name not in MQTT_PREFIXES}
    on_mqtt = {
        name: peers.by_mqtt(running[name], publisher, prefix, pins)
        for name, prefix in MQTT_PREFIXES.items()
        if name in running
    }
    on_pins[CHANGED] = with_changes(bench, on_pins[CHANGED])
    polling = on_pins.pop(POLLING, None)
    times = in_turns(on_pins, count) | (in_turns(on_mqtt, count) if on_mqtt else {})

    def between_polls():
        """It reads its pins every 100 ms, so it gets fewer and slower turns of its own."""
        time.sleep(0.1 + random.uniform(0, 0.1))
        return polling()

    if polling:
        times |= in_turns({POLLING: between_polls}, 20, warm_up=1)
    return times


def pulse(header):
    ends = header.drive(PINS[0], 1) + PULSE_S
    while time.monotonic() < ends:  # a sleep would make the pulse longer
        pass
    header.drive(PINS[0], 0)


def missed_pulses(bench, running):
    """By name, counted from the messages that say that the pin is high."""
    seen = {name: bench.stopwatch(topic) for name, (topic, _) in PULSE_MESSAGES.items() if name in running}
    for _ in range(PULSES):
        for name in seen:
            pulse(running[name].header)
            time.sleep(0.02 / len(seen))
    time.sleep(0.5)
    missed = {}
    for name, stopwatch in seen.items():
        high = PULSE_MESSAGES[name][1]
        missed[name] = PULSES - sum(high in (None, message.payload) for message in stopwatch.drain())
        stopwatch.close()
    return missed


def edges_a_second(contender, topic):
    """Until the last of a flood's levels is published, which must be the right one.

    It is a lower bound, since the time includes driving the pretend Pi.
    """
    levels = Stopwatch(contender.port, topic)
    began, last = time.monotonic(), None
    for count in range(FLOOD):
        contender.header.drive(PINS[0], count % 2)
    while arrival := levels.arrival(quiet_s=0.5):
        last = arrival
    levels.close()
    return FLOOD / (last[0] - began) if last and last[1].payload == b"1" else 0


def siren_after_a_kill(bench):
    """Milliseconds from SIGKILL until the siren's pin is low."""
    tocsin = bench.tocsin_on_pi(pin_venue("killed", f'[outputs.siren]\npin = {SIREN_PIN}\nwhen = "armed"'))
    wait_for(lambda: tocsin.header.level(SIREN_PIN), "the siren")
    began = time.monotonic()
    tocsin.process.kill()
    wait_for(lambda: not tocsin.header.level(SIREN_PIN), "the siren to stop")
    return 1000 * (time.monotonic() - began)


def starts(starters, count):
    def start(starter):
        contender = starter()
        contender.stop()
        return contender.start_s

    trials = {name: partial(start, starter) for name, starter in starters.items()}
    return {name: p50(times) for name, times in in_turns(trials, count, warm_up=0).items()}


@contextmanager
def with_console(bench, venue, env=None):
    """Tocsin as a user runs it: on the embedded broker, with a viewer."""
    port, token = free_port(), "benchmark"
    env = {"TOCSIN_TOKEN": token, **(env or {})}
    tocsin = bench.tocsin_on_pi(venue, "--console", f"127.0.0.1:{port}", env=env, own_port=free_port())
    wait_for(lambda: listening(port), "the console")
    page = Request(f"http://127.0.0.1:{port}/api/console", headers={"Authorization": f"Bearer {token}"})
    with urlopen(page):
        yield tocsin
    tocsin.stop()


def full_venue(bench, name, microphone, speaker):
    """Ten pins, a siren, a live microphone, a sound that is playing, and Home Assistant's discovery."""
    write(bench.folder / "hum.wav", clap(-40))
    return pin_venue(
        name,
        sensor_on("mic", f'type = "microphone"\ndevice = "{microphone}"')
        + f'[outputs.hum]\nsound = "hum.wav"\ndevice = "{speaker}"\nwhen = ["armed", "suspicious"]\n'
        + f'[outputs.siren]\npin = {SIREN_PIN}\nwhen = ["alarm"]\n'
        + "[home_assistant]\n",
    )


def memory_as_users_run_it(bench):
    """MiB after 2,000 verdicts."""
    with sound_cards("hall") as (card,), bare_card.bare_card(bench.folder) as env, ExitStack() as stack:
        venues = {
            "pins": (pin_venue("plain"), None),
            "PulseAudio": (full_venue(bench, "pulse", card.microphone, card.speaker), None),
            "ALSA": (full_venue(bench, "alsa", bare_card.NAME, bare_card.NAME), env),
        }
        running = {name: stack.enter_context(with_console(bench, *each)) for name, each in venues.items()}
        with ThreadPoolExecutor() as pool:  # nothing is timed here, so they need not take turns
            list(pool.map(lambda tocsin: in_turns({"burst": tocsin.burst}, 200, warm_up=0), running.values()))
        return {name: tocsin.mebibytes() for name, tocsin in running.items()}


def speed_goals(edge):
    """What Tocsin must reach, and its aims. Each is a figure, its limit and whether the limit is met."""
    musts, aims = {}, {}
    for name, least in ((MQTT_IO, 2), (GPIOZERO, 1.5)):
        if name in edge:
            ratio = p50(edge[name]) / p50(edge[TOCSIN])
            musts[f"speed beside {name}"] = (f"{ratio:.2f} x as fast", f"{least} x", ratio >= least)
    for name in (TOCSIN, CHANGED):
        ratio = p50(edge[name]) / p50(edge[GPIOD])
        aims[name] = (f"{ratio:.2f} x the gpiod script's time", "1.2 x", ratio <= 1.2)
    return musts, aims


def measure_the_rest(bench, starters, running, options):
    """Prints all but the times for one edge, and returns what Tocsin must reach there."""
    burst = race(bench, running, PINS, max(2, options.edges // 4))
    missed = missed_pulses(bench, running)
    memory = {name: contender.mebibytes() for name, contender in running.items()}
    idle = idle_cpu(running, options.idle)
    rate = edges_a_second(running[TOCSIN], PULSE_MESSAGES[TOCSIN][0])
    for contender in running.values():
        contender.stop()
    start_s = starts({name: starter for name, starter in starters.items() if name != CHANGED}, 3)
    table(
        "A burst is timed to its last verdict, as p50 / p99 in ms.",
        ["burst of 10", f"1 ms pulses missed, of {PULSES}", "MiB", "idle CPU", "start"],
        {
            name: [
                spread(burst[name]),
                str(missed.get(name, "")),
                f"{memory[name]:.1f}",
                f"{idle[name]:.3f}%",
                f"{start_s[name]:.2f} s" if name in start_s else "",
            ]
            for name in running
        },
    )
    loaded = memory_as_users_run_it(bench)
    print(f"\nTen pins, the console and the embedded broker: {loaded['pins']:.1f} MiB.")
    off_ms = max(siren_after_a_kill(bench) for _ in range(10))
    musts = {
        "siren off after a kill, worst of 10": (f"{off_ms:.0f} ms", "100", off_ms <= 100),
        "1 ms pulses missed": (str(missed[TOCSIN]), "0", missed[TOCSIN] == 0),
        "edges taken in": (f"{rate:,.0f} a second", "10,000", rate >= 10_000),
        "idle CPU": (f"{idle[TOCSIN]:.3f}%", "0.05%", idle[TOCSIN] < 0.05),
        "memory, a full venue on ALSA": (f"{loaded['ALSA']:.1f} MiB", "100", loaded["ALSA"] <= 100),
        "on PulseAudio": (f"{loaded['PulseAudio']:.1f} MiB", "100", loaded["PulseAudio"] <= 100),
    }
    if not options.no_peers:
        bursts = p99(burst[TOCSIN]) / p99(burst[MQTT_IO])
        started = start_s[TOCSIN] / min(start_s[MQTT_IO], start_s[POLLING])
        musts["burst, p99"] = (f"{bursts:.2f} x mqtt-io's", "0.5 x", bursts <= 0.5)
        musts["start to online"] = (f"{started:.2f} x mqtt-io's", "1 x", started <= 1)
    return musts


def goals_table(title, goals):
    rows = {name: [figure, limit, "yes" if met else "NO"] for name, (figure, limit, met) in goals.items()}
    table(title, ["measured", "limit", "met"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="only Tocsin and the gpiod script")
    parser.add_argument("--pin-race", action="store_true", help="only the times for one edge on a pin")
    parser.add_argument("--edges", type=int, default=500, help="single edges; a quarter as many bursts")
    parser.add_argument("--idle", type=int, default=30, help="seconds over which to measure idle CPU")
    options = parser.parse_args()
    if os.geteuid():
        parser.error("the pretend Pi needs root, for a mount namespace")
    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}"
    print(f"Python {platform.python_version()}, {machine}. A pretend Pi stands in for the kernel's GPIO.")

    with Bench() as bench:
        starters = starters_of(bench, options)
        running = {name: starter() for name, starter in starters.items()}
        edge = race(bench, running, PINS[:1], options.edges)
        rows = {name: [spread(edge[name])] for name in running}
        table("From one edge to its verdict at a subscriber:", ["p50 / p99, ms"], rows)
        musts, aims = speed_goals(edge)
        goals_table("Aims, at p50:", aims)
        if not options.pin_race:
            musts |= measure_the_rest(bench, starters, running, options)

    if musts:
        goals_table("What it must reach:", musts)
    return 0 if all(met for _, _, met in musts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
