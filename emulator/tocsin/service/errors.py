"""The errors that stop a daemon."""


class CannotRun(Exception):
    """Something that the daemon needs is missing or taken. The message says what to do."""


class StoodDown(CannotRun):
    """Another referee plays this venue. Starting again would not help."""
