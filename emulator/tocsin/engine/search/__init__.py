"""Searching for hidden objects."""
