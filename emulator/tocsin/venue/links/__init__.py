"""The tables that join Tocsin to other software: `[links]`, `[http]` and `[home_assistant]`."""
