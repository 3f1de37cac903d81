"""Reading journals as any other program would."""

import json


def records_in(state):
    for path in sorted((state / "games").glob("*.jsonl")):
        yield from map(json.loads, path.read_text().split("\n")[:-1])


def events_in(state, kind=None):
    events = (event for record in records_in(state) for event in record.get("events", ()))
    return [event for event in events if kind in (None, event["type"])]


def summary_of(files):
    """A game's `(alarms, gap, end)`, from its files."""
    records = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    alarms = sum(event["type"] == "alarm" for record in records for event in record.get("events", ()))
    return alarms, any(record.get("gap") for record in records), records[-1].get("by")
