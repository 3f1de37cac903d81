"""What twenty links, one of them dead, add to the time from a pin's edge to its verdict.

Every link fires on every verdict, which is far more than a room asks. The endpoints are a process
of their own on this machine. A second venue with no links shows how much is noise.
"""

import multiprocessing
import random
import socket
import sys
import time

from rig import Bench, p50, p99, pin_venue

# isort: split
from support.network.endpoints import OscListener, WebServer

TARGET_PERCENT = 10


def endpoints(pipe):
    server, osc = WebServer(), OscListener()
    pipe.send((server.url, osc.port))
    pipe.recv()
    pipe.send(len(server.requests))


def twenty_links(url, osc_port, dead_port):
    routes = [f'topic = "props/{n}/{{zone}}"' for n in range(9)]
    routes += [f'url = "{url}/{n}?why={{reason}}"' for n in range(5)]
    routes += [f'url = "osc://127.0.0.1:{osc_port}/cue/{n}/start"' for n in range(5)]
    routes += [f'url = "http://127.0.0.1:{dead_port}/"']
    return "".join(f'[links.link{n}]\nwhen = "check"\n{route}\n' for n, route in enumerate(routes))


def in_any_order(daemons, edges, warm_up=10):
    """In a fixed order, the daemon after the linked one would be timed in the wake of its links."""
    times, order = {name: [] for name in daemons}, random.Random(1)
    for _ in range(warm_up + edges):
        for name in order.sample(list(daemons), len(daemons)):
            time.sleep(0.04)
            times[name].append(daemons[name].edge())
    return {name: values[warm_up:] for name, values in times.items()}


def main(edges=300):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=endpoints, args=[theirs], daemon=True).start()
    with Bench() as bench, socket.create_server(("127.0.0.1", 0)) as dead:  # it never answers
        links = twenty_links(*ours.recv(), dead.getsockname()[1])
        venues = {"plain": "", "linked": links, "control": ""}
        daemons = {name: bench.tocsin(pin_venue(name, more)) for name, more in venues.items()}
        times = in_any_order(daemons, edges)
        ours.send("count")
        print(f"{edges} edges each; the live HTTP endpoint got {ours.recv()} requests")
        for name, values in times.items():
            added = 100 * (p50(values) / p50(times["plain"]) - 1)
            target = f" (target: under {TARGET_PERCENT}%)" * (name == "linked")
            print(
                f"{name:8} p50 {p50(values):.3f} ms, p99 {p99(values):.2f} ms,"
                f" {daemons[name].mebibytes():.0f} MiB; p50 {added:+.1f}%{target}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
