"""Devices that have a serial port of their own."""
