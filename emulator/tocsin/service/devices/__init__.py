"""Inputs and outputs: on this board, on nodes and on the broker."""
