"""How watchers check intruders."""
