"""Reads what users write into checked tables, and reports every error at once. It knows no game."""
