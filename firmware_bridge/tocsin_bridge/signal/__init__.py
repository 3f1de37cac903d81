"""Turning edges and voltages into levels, wherever they were read."""
