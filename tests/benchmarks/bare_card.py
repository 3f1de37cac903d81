"""A live microphone on ALSA alone, with no sound server: what the installed daemon has on a Pi."""

import contextlib
import itertools
import os
import threading
import time

import numpy as np

from tocsin_bridge.audio.meter import block_length

NAME = "bare_mic"
RATE = 44_100
"""What PortAudio takes a device of any rate to prefer."""


@contextlib.contextmanager
def bare_card(folder, dbfs=-50):
    """Gives an environment that has NAME: ALSA's file plug-in, on a pipe that is fed in real time."""
    pipe, config, frames = folder / "bare.pipe", folder / "bare.conf", block_length(RATE)
    config.write_text(
        "pcm.absent { type absent }\n"
        f'pcm.{NAME} {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{pipe}" }}\n'
    )
    os.mkfifo(pipe)
    inlet, done = os.open(pipe, os.O_RDWR | os.O_NONBLOCK), threading.Event()
    blocks = np.random.default_rng(0).normal(0, 10 ** (dbfs / 20), (100, frames, 2)).astype(np.float32)

    def feed():
        began = time.monotonic()
        for count, block in enumerate(itertools.cycle(blocks)):
            if done.wait(began + count * frames / RATE - time.monotonic()):
                return
            with contextlib.suppress(BlockingIOError):  # nobody is listening yet
                os.write(inlet, block.tobytes())

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield {"ALSA_CONFIG_PATH": str(config), "PULSE_SERVER": f"unix:{folder}/none"}
    finally:
        done.set()
        feeder.join()
        os.close(inlet)
        pipe.unlink()
