"""A 48 kHz stereo microphone with no thresholds and an hour of soundtrack: its delay, CPU and `listen`."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rig import UNCATCHABLE, Bench, idle_cpu, p50, sensor_on
from scipy.signal import resample_poly

from support.devices.acoustics import in_room
from support.devices.sound_card import sound_cards
from support.devices.sounds import RATE, clap, hiss, mix, silence, tune, write
from tocsin_bridge.audio.capture import BUFFER_BLOCKS
from tocsin_bridge.audio.meter import block_length

ROOM_DBFS = -50
CLAPS = 20
CPU_S = 10
FINDING_S = 10
LISTENED_S = 600

BARE = """
import sounddevice, sys
frames, blocks = map(int, sys.argv[2:])
with sounddevice.RawInputStream(48000, frames, sys.argv[1], 2, "float32", frames * blocks / 48000) as stream:
    while True:
        stream.read(frames)
"""


class BareStream:
    """The floor: PortAudio handing over the same blocks to a script that does nothing with them."""

    def __init__(self, device):
        sizes = map(str, (block_length(RATE), BUFFER_BLOCKS))
        self.process = subprocess.Popen([sys.executable, "-c", BARE, device, *sizes])

    def cpu_s(self):
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def venue(name, source):
    return f'name = "{name}"\n' + UNCATCHABLE + sensor_on("mic", f'type = "microphone"\n{source}')


def onsets(tap, count):
    """When the first sample of each clap was in the room."""
    moments = [0.0]
    while len(moments) <= count and (chunk := tap.stdout.read(65536)):
        samples = np.frombuffer(chunk, np.float32)
        now, loud = time.monotonic(), np.flatnonzero(abs(samples) > 6 * 10 ** (ROOM_DBFS / 20))
        if len(loud) and now > moments[-1] + 0.4:
            moments.append(now - (len(samples) - loud[0]) / RATE)
    return moments[1:]


def latencies(bench, card, daemon):
    moments = 0.5 + np.arange(CLAPS) * 1.803  # not a whole number of blocks, so that every phase is met
    sound = mix(silence(moments[-1] + 0.5), clap(ROOM_DBFS + 20, ring_s=0.03), *moments)
    daemon.verdicts.drain()
    with card.tap() as tap, ThreadPoolExecutor() as pool:
        heard = pool.submit(onsets, tap, CLAPS)
        card.play(write(bench.folder / "claps.wav", sound))
        tap.terminate()
    verdicts = [daemon.verdicts.next() for _ in range(daemon.verdicts.arrivals.qsize())]
    return [1000 * (min(moment for moment in verdicts if moment > onset) - onset) for onset in heard.result()]


def an_hour_of_music(folder):
    """Returns the `soundtrack` key for twelve tracks, and the first two as a room hears them."""
    tracks = [tune(300, -30, 16_000, seed) for seed in range(12)]
    names = [write(folder / f"{n}.flac", track, 16_000).name for n, track in enumerate(tracks)]
    heard = in_room(resample_poly(np.concatenate(tracks[:2]), 3, 1), RATE, np.random.default_rng(0))
    return f"soundtrack = {names}", np.column_stack([heard[: LISTENED_S * RATE] + hiss(LISTENED_S, -70)] * 2)


def listen_s(folder, text):
    (folder / "listen.toml").write_text(text)
    began = time.monotonic()
    command = [sys.executable, "-m", "tocsin", "listen", "listen.toml", "mic", "long.wav"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def main():
    with sound_cards("hall") as (card,), Bench() as bench, ThreadPoolExecutor() as pool:
        os.environ["XDG_CACHE_HOME"] = str(bench.folder / "cache")
        soundtrack, room = an_hour_of_music(bench.folder)
        write(bench.folder / "long.wav", room)
        first, again, plain = (
            listen_s(bench.folder, venue("a", key)) for key in (soundtrack, soundtrack, "")
        )
        print(f"analysing an hour at 16 kHz: {first - again:.1f} s")
        print(
            f"listen: {LISTENED_S / again:.0f} x real time, and {LISTENED_S / plain:.0f} x told nothing (100)"
        )

        device = f'device = "{card.microphone}"\n'
        playing = pool.submit(
            card.play, write(bench.folder / "room.wav", room[: (FINDING_S + CPU_S + 5) * RATE])
        )
        running = {
            "an hour of soundtrack": bench.tocsin(venue("given", device + soundtrack), mock=False),
            "told nothing": bench.tocsin(venue("plain", device), mock=False),
        }
        bare = BareStream(card.microphone)
        bench.cleanup.callback(bare.process.kill)
        time.sleep(FINDING_S)
        cpu = idle_cpu({**running, "bare": bare}, CPU_S)
        bare.process.kill()
        print(f"CPU of a bare PortAudio stream through PulseAudio: {cpu['bare']:.2f}% of a core")
        for name, daemon in running.items():
            print(
                f"{name}: {cpu[name] - cpu['bare']:.2f}% more (2%), and {daemon.mebibytes():.0f} MiB in all"
            )
            daemon.stop()
        playing.result()

        with card.playing(write(bench.folder / "hiss.wav", hiss(80, ROOM_DBFS))):
            live = bench.tocsin(venue("live", device + soundtrack), mock=False)
            time.sleep(5)
            times = latencies(bench, card, live)
        print(f"onset to verdict: p50 {p50(times):.1f} ms, worst of {CLAPS} {max(times):.1f} ms (40 ms)")


if __name__ == "__main__":
    main()
