"""The formats in which a game is stored."""
