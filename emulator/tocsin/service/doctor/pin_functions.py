"""Which pins belong to an interface. Many kernels do not mark these as used, so we ask the Pi's own tools."""

import re
import subprocess

_LINES_OF_TOOLS = {
    "pinctrl": r"^ *(\d+): a\d.* = (\S+)",  # 14: a4    pn | hi // GPIO14 = TXD0
    "raspi-gpio": r"^ *GPIO (\d+): .* alt=\d func=(\S+)",  # GPIO 2: level=1 fsel=4 alt=0 func=SDA1
}
_TIMEOUT_S = 5


def alternate_functions() -> dict[int, str] | None:
    """The function of each pin that is not a plain input or output, or None if no tool answers."""
    for tool, line in _LINES_OF_TOOLS.items():
        try:
            done = subprocess.run([tool, "get"], capture_output=True, check=True, timeout=_TIMEOUT_S)
        except (OSError, subprocess.SubprocessError):
            continue
        found = re.findall(line, done.stdout.decode(errors="replace"), re.MULTILINE)
        return {int(pin): function for pin, function in found}
    return None
