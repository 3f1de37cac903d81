"""After a game: reading its journals, replaying them, and writing a page or a spreadsheet."""
