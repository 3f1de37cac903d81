"""Inputs that other devices publish on the broker."""
