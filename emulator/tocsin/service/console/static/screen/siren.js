// A siren that needs no sound file: one tone, swept up and down by a slow one.

export class Siren {
  /** Browsers allow sound only after a touch, so create this in a click handler. */
  constructor() {
    const audio = (this.audio = new AudioContext());
    const tone = new OscillatorNode(audio, { type: "sawtooth", frequency: 820 });
    const sweep = new OscillatorNode(audio, { type: "triangle", frequency: 1 / 1.4 });
    this.volume = new GainNode(audio, { gain: 0 });
    sweep.connect(new GainNode(audio, { gain: 260 })).connect(tone.frequency);
    tone
      .connect(new BiquadFilterNode(audio, { frequency: 2600 }))
      .connect(this.volume)
      .connect(audio.destination);
    tone.start();
    sweep.start();
  }

  /** Sounds for this long, or stops at 0. The audio clock ends it, even if the page's scripts have stopped. */
  soundFor(ms) {
    if (this.audio.state !== "running") this.audio.resume(); // a tablet suspends it while it sleeps
    const [{ gain }, now] = [this.volume, this.audio.currentTime];
    gain.cancelScheduledValues(now);
    if (ms) gain.setTargetAtTime(0.6, now, 0.02);
    gain.setTargetAtTime(0, now + ms / 1000, 0.02);
  }
}
