"""What the daemon tells a speaker's process about each sound."""

from typing import NamedTuple


class Sound(NamedTuple):
    path: str
    device: str | None = None
    """Part of the speaker's name, or None for the system's default."""
    loop: bool = False
    volume: float = 1.0
    urgent: bool = False
    """Whether the speaker's other sounds are turned down while it plays."""
