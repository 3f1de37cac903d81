"""The journal on disk: writing it, pruning it, and recovering a game from it."""
