"""What the console costs the daemon, and how quickly and smoothly its page follows."""

import contextlib
import json
import selectors
import socket
import subprocess
import sys
import time
import urllib.request
from datetime import datetime

from rig import PINS, UNCATCHABLE, Bench, idle_cpu, in_turns, p50, p99, pin_venue

from support.browser.chromium import DESKTOP, chromium
from support.waiting import free_port

TOKEN = "benchmark"
VIEWERS = 20
SENSORS = 200
EVENTS = 10_000

WATCH_FEED = """
window.shown = [];
// A message posted from an animation frame is handled once that frame has been painted.
const painted = new MessageChannel();
painted.port1.onmessage = () => shown.push(Date.now());
const watch = new MutationObserver(() => painted.port2.postMessage(0));
watch.observe(document.querySelector(".entries"), { childList: true });
"""
WATCH_FRAMES = """
window.frames_ = [];
let last = performance.now();
(function frame(now) { frames_.push(now - last); last = now; requestAnimationFrame(frame); })(last);
"""


def with_console(bench, venue):
    port = free_port()
    daemon = bench.tocsin(venue, "--console", f"127.0.0.1:{port}", env={"TOCSIN_TOKEN": TOKEN})
    daemon.port, daemon.url = port, f"http://127.0.0.1:{port}"
    send(daemon, "arm")
    return daemon


def send(daemon, command, **fields):
    body = json.dumps({"command": command, **fields}).encode()
    request = urllib.request.Request(f"{daemon.url}/api/command", body, {"Authorization": f"Bearer {TOKEN}"})
    urllib.request.urlopen(request).close()


def view(port):
    """In a process of its own, so that reading twenty streams does not hold up the stopwatch."""
    streams = selectors.DefaultSelector()
    for _ in range(VIEWERS):
        link = socket.create_connection(("127.0.0.1", port))
        link.sendall(
            f"GET /api/console HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode()
        )
        assert link.recv(4096).startswith(b"HTTP/1.1 200")
        streams.register(link, selectors.EVENT_READ)
    print(flush=True)
    while all(key.fileobj.recv(2**16) for key, _ in streams.select()):
        pass


def cost(bench):
    daemons = {
        "no console": bench.tocsin(pin_venue("plain")),
        "no viewer": with_console(bench, pin_venue("unwatched")),
        f"{VIEWERS} viewers": (watched := with_console(bench, pin_venue("watched"))),
    }
    viewers = subprocess.Popen([sys.executable, __file__, str(watched.port)], stdout=subprocess.PIPE)
    viewers.stdout.readline()
    times = in_turns({name: daemon.edge for name, daemon in daemons.items()}, 300)
    idle = idle_cpu(daemons, 6)
    print(f"{'':12}{'start':>8}{'edge p50':>11}{'added':>7}{'p99':>10}{'memory':>11}{'idle CPU':>10}")
    for name, daemon in daemons.items():
        added = p50(times[name]) / p50(times["no console"]) - 1
        print(
            f"{name:12}{daemon.start_s:7.2f}s{p50(times[name]):8.3f} ms{added:+7.0%}"
            f"{p99(times[name]):7.2f} ms{daemon.mebibytes():7.1f} MiB{idle[name]:9.2f}%"
        )
    print(f"targets: {VIEWERS} viewers add under 20%; 50 MiB; no idle CPU to speak of")
    for daemon in daemons.values():
        daemon.stop()
    viewers.wait()


def large_venue():
    """A hall with a grid of sensors, and the rig's first pin on one of them."""
    tables = [
        UNCATCHABLE.replace("[zones.hall]", "[zones.hall]\noutline = [[0, 0], [60, 0], [60, 30], [0, 30]]")
    ]
    for number in range(SENSORS):
        source = 'type = "virtual"' if number else f'type = "pir"\npin = {PINS[0]}'
        x, y = 1.5 + 3 * (number % 20), 1.5 + 3 * (number // 20)
        place = f'position = [{x}, {y}]\nfacing = {37 * number}\nreach = "3m"'
        sensor = f'kind = "motion"\nzone = "hall"\ninputs = "in{number}"\ndistance = "100m"'
        tables.append(f"[inputs.in{number}]\n{source}\n{place}\n[sensors.eye{number}]\n{sensor}\n")
    return 'name = "large"\n' + "".join(tables)


def verdict_to_screen(daemon, page, count=50):
    """Milliseconds from the time that a verdict bears to the painted frame that holds it."""
    delays = []
    for _ in range(count):
        daemon.verdicts.drain()
        page.evaluate("shown.length = 0")
        daemon.tell("set", 1, PINS[0])
        daemon.tell("set", 0, PINS[0])
        judged = datetime.fromisoformat(
            json.loads(daemon.verdicts.arrivals.get(timeout=5)[1].payload)["time"]
        )
        time.sleep(0.15)
        page.wait_for_function("() => shown.length")
        delays.append(page.evaluate("shown[0]") - 1000 * judged.timestamp())
    return f"p50 {p50(delays):.0f} ms, worst {max(delays):.0f} ms (target 50 ms)"


@contextlib.contextmanager
def frames_timed(page, during):
    page.evaluate("frames_.length = 0")
    yield
    frames = page.evaluate("frames_")
    print(f"  frames {during}: p50 {p50(frames):.0f} ms, p99 {p99(frames):.0f} ms (17 ms is 60 a second)")


def page_speed(bench):
    with chromium() as browser:
        for name, venue in (("10 sensors", pin_venue("small")), (f"{SENSORS} sensors", large_venue())):
            daemon, page = with_console(bench, venue), browser.new_page(**DESKTOP)
            page.goto(f"{daemon.url}/?token={TOKEN}")
            page.wait_for_selector(".entries", state="attached")
            page.evaluate(f"() => {{{WATCH_FEED}}}")
            print(f"{name}: verdict to screen {verdict_to_screen(daemon, page)}")
            if name == "10 sensors":
                page.close()
        page.evaluate(f"() => {{{WATCH_FRAMES}}}")
        with frames_timed(page, f"during {EVENTS} events, about 1,000 a second"):
            for number in range(1, 21):
                send(daemon, "trip", input=f"in{number}")
            for _ in range(EVENTS):
                daemon.verdicts.next()
            for number in range(1, 21):
                send(daemon, "trip", input=f"in{number}", level=0)
        time.sleep(1)
        with frames_timed(page, "after them"):
            print(f"  verdict to screen after them: {verdict_to_screen(daemon, page, 25)}")
        print(f"  elements in the page: {page.evaluate('document.all.length')}")


if __name__ == "__main__":
    if sys.argv[1:]:
        view(int(sys.argv[1]))
    else:
        with Bench() as bench:
            cost(bench)
            page_speed(bench)
