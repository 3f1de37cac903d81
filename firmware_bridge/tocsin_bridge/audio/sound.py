"""What the daemon tells the processes of speakers and microphones about each sound."""

from typing import NamedTuple

METER_S = 0.1
"""A microphone reports its meter this often."""

DUCKED_GAIN = 0.2
"""The share of their volume that other sounds keep while an urgent one plays."""


class Sound(NamedTuple):
    path: str
    device: str | None = None
    """Part of the speaker's name, or None for the system's default."""
    loop: bool = False
    volume: float = 1.0
    urgent: bool = False
    """Whether the speaker's other sounds are turned down while it plays."""
