"""What each game's rules need from a game in progress."""
