"""The games' rules of noticing, as pure functions that need no daemon.

A rule returns a `Check`. Judge it on dice that were rolled, or ask for its exact `odds`. Each
game is a module of its own: `from tocsin.rules import palladium`.
"""

from tocsin.rules.check import INTRUDER, WATCHER, Check, Outcome, Verdict, odds
from tocsin.rules.dice import Dice

__all__ = ["INTRUDER", "WATCHER", "Check", "Dice", "Outcome", "Verdict", "odds"]
