"""The console: the game master's page, the players' screen and the HTTP API.

The modules in this folder run on the game's loop, and `start` puts them together. Those in `web/` run on
the web server's thread, and hand the loop a job whenever they need the game. Those in `jobs/` run in a
child process. `static/` holds the pages, which are plain JavaScript modules with no build step:
`common/` serves both pages, `game/` is the page's copy of the game, `tabs/` and `plan/` show that copy,
`frame/` puts them together, and `screen/` is the players' screen.
"""
