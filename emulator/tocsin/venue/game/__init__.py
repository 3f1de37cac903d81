"""The tables that describe the game: zones, watchers, characters, objects and difficulty."""
