"""Listening to what the players' screen plays."""

from support.browser.chromium import press

_LISTEN = """() => {
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (to) {
    if (to instanceof AudioDestinationNode) connect.call(this, (window.ear = new AnalyserNode(to.context)));
    return connect.call(this, to);
  };
  window.loudness = () => {
    const wave = new Float32Array(2048);
    ear.getFloatTimeDomainData(wave);
    return Math.max(...wave);
  };
}"""


def turn_on_sound(page):
    """After this, `loudness()` on the page is from 0 to 1."""
    page.evaluate(_LISTEN)
    press(page, "Touch to turn on sound")
