"""One module for each command, and the table that lists them.

The summaries are here so that `tocsin --help` can show them without importing any command.
"""

GROUPS = {
    "Playing": {
        "demo": "Watch a museum heist play itself, with no hardware, and then try it yourself.",
        "init": "Copy an example venue and its scenario here.",
        "check": "Show a venue's errors and warnings, then its wiring and topics.",
        "run": "Run a venue: read its inputs, judge, and publish.",
        "send": "Send a game command to a running venue, and print the answer.",
    },
    "Balancing": {
        "simulate": "Play a scenario in virtual time, with no broker or hardware.",
        "odds": "Show the exact odds of detection: in a round, over the floor plan or along a route.",
        "tune": "Find the smallest change of ratings, TL or strikes that gives a pass rate.",
    },
    "After a game": {
        "replay": "Play a recorded game again, as it was or under other rules.",
        "report": "Write the debrief of a game, or a summary of many.",
    },
    "Hardware": {
        "calibrate": "Find a microphone's thresholds from an empty room, sneaking and walking.",
        "listen": "Show what a microphone would make of a recording of its room.",
        "doctor": "Check this machine's pins, ports, sound, broker and disk for a venue.",
        "node": 'Run one more board: the inputs and outputs marked node = "NAME".',
    },
}
SUMMARIES = {name: summary for group in GROUPS.values() for name, summary in group.items()}
