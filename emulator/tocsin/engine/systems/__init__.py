"""One adapter for each game, which joins its rules to a game in progress. `adapters` lists them."""
