"""The event loop, the clock, and the referee that runs the engine in real time."""
