"""Slow work for the console, done in a child process."""
