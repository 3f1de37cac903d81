"""A 48 kHz stereo microphone with no thresholds: onset to verdict at a subscriber, and its CPU."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bare_card
import numpy as np
from rig import UNCATCHABLE, Bench, idle_cpu, p50, sensor_on

from support.devices.sound_card import sound_cards
from support.devices.sounds import RATE, clap, hiss, mix, write
from tocsin_bridge.audio.capture import BUFFER_BLOCKS
from tocsin_bridge.audio.meter import block_frames

ROOM_DBFS = -50
CLAPS = 30
CPU_S = 8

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
        sizes = map(str, (block_frames(RATE), BUFFER_BLOCKS))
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
    moments = 0.5 + np.arange(CLAPS) * 0.803  # not a whole number of blocks, so that every phase is met
    sound = mix(hiss(moments[-1] + 0.5, ROOM_DBFS), clap(ROOM_DBFS + 25, ring_s=0.03), *moments)
    daemon.verdicts.drain()
    with card.tap() as tap, ThreadPoolExecutor() as pool:
        heard = pool.submit(onsets, tap, CLAPS)
        card.play(write(bench.folder / "claps.wav", sound))
        tap.terminate()
    verdicts = [daemon.verdicts.next() for _ in range(daemon.verdicts.arrivals.qsize())]
    return [1000 * (min(moment for moment in verdicts if moment > onset) - onset) for onset in heard.result()]


def main():
    with sound_cards("hall") as (card,), Bench() as bench, ThreadPoolExecutor() as pool:
        room = write(bench.folder / "room.wav", np.column_stack([hiss(CPU_S + 12, ROOM_DBFS)] * 2))
        playing = pool.submit(card.play, room)
        live = bench.tocsin(venue("live", f'device = "{card.microphone}"'), mock=False)
        wav = bench.tocsin(venue("wav", 'wav = "room.wav"'))
        bare = BareStream(card.microphone)
        env = bench.cleanup.enter_context(bare_card.bare_card(bench.folder))
        alsa = bench.tocsin(venue("alsa", f'device = "{bare_card.NAME}"'), mock=False, env=env)
        bench.cleanup.callback(bare.process.kill)
        time.sleep(1)
        cpu = idle_cpu({"live": live, "wav": wav, "bare": bare, "alsa": alsa}, CPU_S)
        bare.process.kill()
        wav.stop()
        alsa.stop()
        playing.result()
        times = latencies(bench, card, live)

        print(
            f"onset to verdict: p50 {p50(times):.1f} ms, worst of {CLAPS} {max(times):.1f} ms (target: 25 ms)"
        )
        print(f"CPU, live through PulseAudio: {cpu['live']:.2f}% of a core (target: 1%)")
        print(f"  of which a bare PortAudio stream: {cpu['bare']:.2f}%")
        print(f"CPU, live on ALSA alone: {cpu['alsa']:.2f}% of a core (target: 1%)")
        print(f"CPU, from a file: {cpu['wav']:.2f}% of a core (target: 1%)")
        print(f"memory with one live microphone: {live.mebibytes():.0f} MiB")


if __name__ == "__main__":
    main()
