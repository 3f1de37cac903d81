"""Slow work for the console, done in a child process."""

REFUSED = 2
"""The child's exit status when its output is a reason for a refusal, and not a result."""
