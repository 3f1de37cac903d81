"""The Arduino bridge."""
