"""Whether this machine can run its share of a venue, and how to fix it if it cannot.

A game may be going on meanwhile. So no pin is claimed, no serial port is opened (that resets an
Arduino), no sound is played, and a sound device is opened only while the daemon is stopped.
"""

from tocsin.service.doctor import disk, network, pins, serial_ports, sound
from tocsin.service.doctor.diagnosis import Diagnosis, Machine


def examine(machine: Machine) -> dict[str, list[Diagnosis]]:
    """The diagnoses by heading. A part that this board does not have is left out."""
    parts = {"Pins": pins, "Serial ports": serial_ports, "Sound": sound, "Network": network, "Disk": disk}
    return {heading: found for heading, part in parts.items() if (found := list(part.examine(machine)))}
