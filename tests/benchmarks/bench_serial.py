"""From a serial device's last byte to its verdict at a subscriber, beside a bare pyserial-to-paho script.

The devices are played down ptys, so the time that bytes spend on a real wire is in neither figure.
"""

import sys
import time

from rig import HERE, UNCATCHABLE, Bench, Contender, in_turns, p50, p99, sensor_on

from support.devices.serial_devices import Cable, ld2410
from tocsin_bridge.arduino import protocol as bridge_protocol
from tocsin_bridge.serial import ld2410 as ld2410_driver
from tocsin_bridge.serial import ld2450, rdm6300

TARGET = 1.5
TURNS = 300
line = bridge_protocol.line


class Radar:
    def __init__(self, cable):
        self.cable = cable

    def rest(self):
        self.cable.send(ld2410())

    def stimulus(self):
        return ld2410(moving=1900)


class Arduino:
    """Says what the sketch would, with one pin set up."""

    def __init__(self, cable):
        self.cable, self.edges = cable, 0

    def rest(self):
        self.edges += self.edges % 2
        self.cable.send(line("H 1 1 1") + line(f"D 0 0 {self.edges} 0"))

    def stimulus(self):
        self.edges += 1
        return line(f"D 0 1 {self.edges} 0")


def trial(device, contender):
    def once():
        contender.verdicts.drain()
        stimulus = device.stimulus()
        began = time.monotonic()
        device.cable.send(stimulus)
        took = contender.verdicts.next(timeout=5) - began
        device.rest()
        return 1000 * took

    return once


def latencies(bench):
    cables = {
        name: bench.cleanup.enter_context(Cable(bench.folder / name))
        for name in ("floor", "ld2410", "bridge")
    }
    cables["floor"].repeats = cables["ld2410"].repeats = ld2410()
    cables["bridge"].repeats = line("H 1 0 0")
    command = [sys.executable, HERE / "serial_floor.py", bench.broker.port, cables["floor"].path]
    contenders = {"floor": Contender(bench, command, status="floor/status", verdicts="floor/check")}
    # A measured range takes the place of the rig's 100 m, so only a feeble sensor keeps the alarm off.
    feeble = "tl = 7\nperception = 1\nawareness = 1\n"
    for name, more in (("ld2410", ""), ("bridge", "pin = 2")):
        source = sensor_on(name, f'type = "{name}"\nport = "{name}"\nwarm_up = "0s"\n{more}')
        contenders[name] = bench.tocsin(f'name = "{name}"\n{UNCATCHABLE}{source}{feeble}', mock=False)
    time.sleep(0.5)
    devices = {name: (Arduino if name == "bridge" else Radar)(cable) for name, cable in cables.items()}
    for device in devices.values():
        device.cable.repeats = b""
        time.sleep(0.05)
        device.rest()
    return in_turns({name: trial(devices[name], contenders[name]) for name in cables}, TURNS)


def parsing():
    noise = bytes(range(256)) * 4096
    for device in (ld2410_driver, ld2450, rdm6300, bridge_protocol):
        frames, began = device.frames(), time.perf_counter()
        for start in range(0, len(noise), 64):
            frames.feed(noise[start : start + 64])
        rate = len(noise) / (time.perf_counter() - began) / 1e6
        name = device.__name__.rpartition(".")[2]
        print(f"{name:16} skips noise at {rate:.0f} MB/s (the fastest line carries 0.026)")


if __name__ == "__main__":
    with Bench() as bench:
        times = latencies(bench)
    floor = p50(times["floor"])
    for name, ms in times.items():
        ratio = "" if name == "floor" else f", {p50(ms) / floor:.2f} times the floor (target {TARGET})"
        print(f"{name:16} byte to verdict: p50 {p50(ms):.3f} ms, p99 {p99(ms):.3f} ms{ratio}")
    parsing()
