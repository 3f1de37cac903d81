"""The tables under `[inputs]`."""
