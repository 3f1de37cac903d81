"""Tocsin in turns with a bare gpiozero-to-paho script, mqtt-io and Node-RED: `make bench`.

Tocsin runs as it does in a venue, with its rules, journal, terminal lines and QoS 1 all on.
With --no-peers it needs nothing but Mosquitto.
"""

import argparse
import os
import platform
import sys
import time
from urllib.request import Request, urlopen

import bare_card
import peers
from rig import PINS, UNCATCHABLE, Bench, Stopwatch, idle_cpu, in_turns, p50, p99, pin_venue, sensor_on

from support.devices.sound_card import sound_cards
from support.devices.sounds import clap, write
from support.waiting import free_port, listening, wait_for

PULSES, FLOOD = 200, 200_000


def table(title, header, rows):
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n|{'---|' * (len(header) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def spread(times):
    return f"{p50(times):.2f} / {p99(times):.2f}"


def missed_pulses(contender, topic, high):
    """Of pulses 5 ms long, by the messages that say the pin is high."""
    seen = Stopwatch(contender.port, topic)
    contender.tell("pulses", PULSES, 5, PINS[0])
    contender.stamps()
    heard = sum(high in (None, message.payload) for message in seen.drain(quiet_s=0.5))
    seen.close()
    return PULSES - heard


def edges_a_second(contender, topic):
    """Until the last of a flood's levels is published, which must be the right one."""
    levels = Stopwatch(contender.port, topic)
    contender.tell("flood", FLOOD, PINS[0])
    began, last = contender.stamps()[0], None
    while arrival := levels.arrival(quiet_s=0.5):
        last = arrival
    levels.close()
    contender.tell("set", 0, PINS[0])
    contender.stamps()
    return FLOOD / (last[0] - began) if last[1].payload == b"1" else 0


def starts(starters, count):
    def start(starter):
        contender = starter()
        contender.stop()
        return contender.start_s

    trials = {name: lambda starter=starter: start(starter) for name, starter in starters.items()}
    return {name: p50(times) for name, times in in_turns(trials, count, warm_up=1).items()}


def memory_with_console(bench, venue, *, mock, env=None):
    """MiB as a user runs it: on the embedded broker, with a viewer, after 2,000 verdicts."""
    port, token = free_port(), "benchmark"
    env = {"TOCSIN_TOKEN": token, "ONLY_PINS_ARE_MOCK": "1", **(env or {})}
    tocsin = bench.tocsin(venue, "--console", f"127.0.0.1:{port}", mock=mock, env=env, own_port=free_port())
    wait_for(lambda: listening(port), "the console")
    page = Request(f"http://127.0.0.1:{port}/api/console", headers={"Authorization": f"Bearer {token}"})
    with urlopen(page):
        in_turns({"burst": tocsin.burst}, 200)
        memory = tocsin.mebibytes()
    tocsin.stop()
    return memory


def full_venue(bench, name, microphone, speaker):
    """Ten pins, a live microphone, a sound that is playing, and Home Assistant's discovery."""
    write(bench.folder / "hum.wav", clap(-40))
    return pin_venue(
        name,
        sensor_on("mic", f'type = "microphone"\ndevice = "{microphone}"')
        + f'[outputs.hum]\nsound = "hum.wav"\ndevice = "{speaker}"\nwhen = ["armed", "suspicious"]\n'
        + "[home_assistant]\n",
    )


def memory_as_users_run_it(bench):
    memory = {"pins": memory_with_console(bench, pin_venue("plain"), mock=True)}
    with sound_cards("hall") as (card,):
        venue = full_venue(bench, "pulse", card.microphone, card.speaker)
        memory["PulseAudio"] = memory_with_console(bench, venue, mock=False)
    with bare_card.bare_card(bench.folder) as env:
        venue = full_venue(bench, "alsa", bare_card.NAME, bare_card.NAME)
        memory["ALSA"] = memory_with_console(bench, venue, mock=False, env=env)
    return memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--edges", type=int, default=500, help="trials of each kind")
    parser.add_argument("--idle", type=int, default=30, help="seconds over which to measure idle CPU")
    options = parser.parse_args()
    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}"
    print(f"Python {platform.python_version()}, {machine}")

    with Bench() as bench:
        on_pins = {"floor": bench.floor, "Tocsin": lambda: bench.tocsin(pin_venue("pins"))}
        mqtt_venue = f'name = "relayed"\n{UNCATCHABLE}' + "".join(
            sensor_on(f"pir{pin}", f'type = "mqtt"\ntopic = "esp/pir/{pin}"') for pin in PINS
        )
        on_mqtt = {"Tocsin, mqtt input": lambda: bench.tocsin(mqtt_venue)}
        if not options.no_peers:
            on_pins["mqtt-io, best"] = lambda: peers.mqtt_io(bench, best=True)
            on_pins["mqtt-io, defaults"] = lambda: peers.mqtt_io(bench, best=False)
            on_mqtt["Node-RED, best"] = lambda: peers.node_red(bench, best=True)
            on_mqtt["Node-RED, defaults"] = lambda: peers.node_red(bench, best=False)
        start_s = starts(on_pins | on_mqtt, 9)
        running = {name: starter() for name, starter in (on_pins | on_mqtt).items()}

        publisher = bench.stopwatch("unused").client
        prefixes = {
            "Tocsin, mqtt input": "esp",
            "Node-RED, best": "node-red-best",
            "Node-RED, defaults": "node-red",
        }
        polls = running.get("mqtt-io, defaults")  # every 100 ms, so it gets fewer and slower turns of its own

        def race(pins):
            trials = {
                name: lambda c=running[name]: c.edge(pins) for name in on_pins if running[name] is not polls
            }
            trials |= {
                name: peers.by_mqtt(running[name], publisher, prefixes[name], pins) for name in on_mqtt
            }
            times = in_turns(trials, options.edges)
            if polls:
                slowly = {
                    "mqtt-io, defaults": lambda: (time.sleep(0.1 + time.time() % 0.1), polls.edge(pins))[1]
                }
                times |= in_turns(slowly, 40, warm_up=1)
            return times

        edge, burst = race(PINS[:1]), race(PINS)
        pulse_topics = {
            "floor": ("floor/check", None),
            "Tocsin": (f"tocsin/pins/input/pir{PINS[0]}/level", b"1"),
            "mqtt-io, best": (f"mqtt-io-best/input/pir{PINS[0]}", b"ON"),
            "mqtt-io, defaults": (f"mqtt-io/input/pir{PINS[0]}", b"ON"),
        }
        missed = {name: missed_pulses(running[name], *pulse_topics[name]) for name in on_pins}
        memory = {name: contender.mebibytes() for name, contender in running.items()}
        idle = idle_cpu(running, options.idle)
        rate = edges_a_second(running["Tocsin"], pulse_topics["Tocsin"][0])
        loaded = memory_as_users_run_it(bench)

    table(
        "Times are p50 / p99 in ms, to the last verdict at a subscriber.",
        ["one edge", "burst of 10", f"5 ms pulses missed, of {PULSES}", "MiB", "idle CPU", "start"],
        {
            name: [
                spread(edge[name]),
                spread(burst[name]),
                str(missed.get(name, "")),
                f"{memory[name]:.1f}",
                f"{idle[name]:.3f}%",
                f"{start_s[name]:.2f} s",
            ]
            for name in running
        },
    )
    ratio = p50(edge["Tocsin"]) / p50(edge["floor"])
    goals = {
        "edge to verdict, p50": (f"{ratio:.2f} x the floor", "1.5 x", ratio <= 1.5),
        "5 ms pulses missed": (str(missed["Tocsin"]), "0", missed["Tocsin"] == 0),
        "edges taken in": (f"{rate:,.0f} a second", "10,000", rate >= 10_000),
        "idle CPU": (f"{idle['Tocsin']:.3f}%", "0.05%", idle["Tocsin"] <= 0.05),
        "memory, a full venue on ALSA": (f"{loaded['ALSA']:.1f} MiB", "100", loaded["ALSA"] <= 100),
        "on PulseAudio": (f"{loaded['PulseAudio']:.1f} MiB", "100", loaded["PulseAudio"] <= 100),
    }
    if not options.no_peers:
        bursts = p99(burst["Tocsin"]) / p99(burst["mqtt-io, best"])
        started = start_s["Tocsin"] / min(start_s["mqtt-io, best"], start_s["mqtt-io, defaults"])
        goals["burst, p99"] = (f"{bursts:.2f} x mqtt-io's", "0.5 x", bursts <= 0.5)
        goals["start to online"] = (f"{started:.2f} x mqtt-io's", "1 x", started <= 1)
    rows = {name: [figure, limit, "yes" if met else "NO"] for name, (figure, limit, met) in goals.items()}
    table("Against what it must reach:", ["measured", "must reach", "met"], rows)
    print(f"\nTen pins, the console and the embedded broker: {loaded['pins']:.1f} MiB.")
    return 0 if all(met for _, _, met in goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
