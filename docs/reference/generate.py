"""Writes the JSON Schemas, and the reference pages from them: `make reference`."""

import json
import re
from pathlib import Path

from schemas import command_schema, event_schema, options_of, venue_schema

from tocsin.schema.errors import range_of

HERE = Path(__file__).parent
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
WORDS = {"integer": "whole number", "string": "text", "boolean": "true or false", "object": "table"}
FORMATS = {"time-span": "duration", "date-time": "time"}
TAGS = ("type", "kind", "system", "preset", "command")
PLAN_KEYS = ("position", "facing", "cone", "reach", "area", "acts_as", "holds_for", "blind_for")


class Page:
    def __init__(self, schema, heading, intro, *, defaults=True):
        self.definitions, self.defaults = schema["$defs"], defaults
        made = "<!-- Made by `make reference`. Change the models, not this page. -->"
        self.blocks = [f"# {heading}", made, intro]

    def resolved(self, schema):
        return self.definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def tables_in(self, schema):
        """Each table that a key can hold, with what its path adds: nothing, or a name."""
        for option in map(self.resolved, options_of(schema)):
            if "properties" in option:
                yield "", option
            elif isinstance(entry := option.get("additionalProperties"), dict):
                yield from ((f".<name>{rest}", table) for rest, table in self.tables_in(entry))

    def kind(self, schema):
        kinds = dict.fromkeys(self._kind(self.resolved(option)) for option in options_of(schema))
        return re.sub(r"(?<=\d) or text", ", or text", " or ".join(kinds))

    def _kind(self, schema):
        if words := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
            return ", ".join(f"`{word}`" for word in words)
        if schema.get("type") == "array":
            return "`[x, y]`" if "prefixItems" in schema else f"list of {self.kind(schema.get('items', {}))}"
        word = schema.get("format") or schema.get("type", "anything")
        return (WORDS | FORMATS).get(word, word) + range_of(schema)

    def tag(self, table):
        """The key and words that tell this table from its siblings."""
        for key in TAGS:
            if key in table.get("required", ()) and (words := self.kind(table["properties"][key]))[0] == "`":
                return key, words
        return None, ""

    def rows(self, table, hidden=()):
        hidden = {*hidden, self.tag(table)[0]}
        return [self._row(key, table) for key in table["properties"] if key not in hidden]

    def _row(self, key, table):
        field = table["properties"][key]
        kind, meaning = self.kind(field), " ".join(field.get("description", "").replace("|", "\\|").split())
        if not self.defaults:
            return f"`{key}`", kind, meaning
        default = f"`{json.dumps(field['default'])}`" if field.get("default") not in (None, ()) else ""
        default = "required" if key in table.get("required", ()) else default
        return f"`{key}`", kind.removesuffix(" or null"), default, meaning

    def section(self, heading, about, rows):
        self.blocks += [heading, " ".join(about.split())] if about else [heading]
        if rows:
            header = ["key", "value", "default", "meaning"] if self.defaults else ["key", "value", "meaning"]
            lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
            self.blocks.append("\n".join(lines))

    def text(self):
        return "\n\n".join(self.blocks) + "\n"


class VenuePage(Page):
    """Each key is listed once: what siblings share comes before them, and the plan's keys come last."""

    def __init__(self, schema):
        intro = (
            "Every key of the [venue file](../venue.md). An editor can complete and check a file with\n"
            "[venue.schema.json](venue.schema.json)."
        )
        super().__init__(schema, "Venue file reference", intro)
        sensor, game = self.definitions["Sensor"], self.resolved(schema["properties"]["game"])
        self.on_the_plan = [row for row in self.rows(sensor) if row[0].strip("`") in PLAN_KEYS]
        self.alarm_settings = [row for row in self.rows(self.definitions["Zone"]) if row in self.rows(game)]
        self.describe("", [schema])
        about = "Any input, sensor or sentry may have these. See [the floor plan](../floor-plan.md)."
        self.section("## A device on the plan", about, self.on_the_plan)

    def describe(self, path, tables):
        own = [[row for row in self.rows(table) if not self._holds_tables(table, row)] for table in tables]
        shared = [row for row in own[0] if all(row in rows for rows in own)]
        about, elsewhere = tables[0]["description"] if len(tables) == 1 else "", []
        if len(tables) > 1:
            about = (
                "Each kind below has these keys." if shared else "Each table is of one of the kinds below."
            )
        if any(row in self.on_the_plan for row in shared):
            about += " It can also stand [on the plan](#a-device-on-the-plan)."
            elsewhere = self.on_the_plan
        elif path.startswith("zones"):
            about += f" Those keys are {', '.join(row[0] for row in self.alarm_settings)}."
            elsewhere = self.alarm_settings
        heading = f"## `[{path}]`" if path else "## The top of the file"
        self.section(heading, about, [row for row in shared if row not in elsewhere])
        for table, rows in zip(tables, own, strict=True):
            if len(tables) > 1:
                rest = [row for row in rows if row not in shared + elsewhere]
                self.section(f"### {self._name(path, table)}", table["description"], rest)
        for table in tables:
            for key, field in table["properties"].items():
                if inner := list(self.tables_in(field)):
                    self.describe(f"{path}.{key}{inner[0][0]}".lstrip("."), [table for _, table in inner])

    def _holds_tables(self, table, row):
        """Whether the key holds tables, which have sections of their own."""
        return any(self.tables_in(table["properties"][row[0].strip("`")]))

    def _name(self, path, table):
        key, words = self.tag(table)
        group = path.partition(".")[0].capitalize()
        return f"{group}: {key} {words}" if key else f"{group}: {table['title'].lower()}"


def union_page(schema, heading, intro, hidden, **options):
    page = Page(schema, heading, intro, **options)
    for _, table in page.tables_in(schema):
        page.section(f"## {page.tag(table)[1]}", table["description"], page.rows(table, hidden))
    return page.text()


def files():
    venue, commands, events = venue_schema(), command_schema(), event_schema()
    about_commands = (
        'Each is a JSON object such as `{"command": "arm", "zone": "hall"}`, and may have a `ref` (text or a'
        " whole number) that\nits answer repeats. See [MQTT](../mqtt.md#commands) for how to send one."
        " Schema:\n[commands.schema.json](commands.schema.json)."
    )
    about_events = (
        "Each is a JSON object that also has `id`, `type`, `time` and `game_ms`: see"
        " [MQTT](../mqtt.md#events). Schema:\n[events.schema.json](events.schema.json)."
    )
    return {
        "venue.md": VenuePage(venue).text(),
        "commands.md": union_page(commands, "Game commands", about_commands, ["ref"]),
        "events.md": union_page(events, "Events", about_events, ["id", "time", "game_ms"], defaults=False),
    } | {
        f"{name}.schema.json": json.dumps(DIALECT | schema, indent=1) + "\n"
        for name, schema in (("venue", venue), ("commands", commands), ("events", events))
    }


if __name__ == "__main__":
    for name, text in files().items():
        (HERE / name).write_text(text, encoding="utf-8")
