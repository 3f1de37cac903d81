"""The web server's side of the console. It runs on a thread of its own."""
