"""Everything that talks to the broker, and the embedded broker."""
