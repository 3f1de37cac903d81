"""The manual is true: its commands run, its examples load, and its links lead somewhere."""

import doctest
import json
import re
import shlex
import subprocess
import tomllib
from dataclasses import dataclass

import click
import pytest

from support.daemons import tocsin
from support.devices.sounds import tone, write
from support.manual import ROOT, Terminal, page, pages
from support.waiting import program
from tocsin.cli import main
from tocsin.cli.commands import SUMMARIES, demo
from tocsin.cli.common import examples
from tocsin.simulation.scenario import load_scenario
from tocsin.venue import load_venue, parse_venue

# Commands that are only read here, and what runs them.
ELSEWHERE = {
    "make |source ": ".ci/run",
    "sudo ": "tests/deploy",
    "tocsin demo": ".ci/try-wheel",
    "tocsin tune": "tests/cli/test_design.py",
    "tocsin calibrate": "tests/cli/test_calibrate.py",
    "tocsin listen": "tests/cli/test_listen.py",
    "tocsin doctor": "tests/cli/test_doctor.py",
}


@dataclass(frozen=True)
class Reader:
    """Where someone stands as they start a page."""

    has_typed: tuple[str, ...] = ()
    saves_its_venue: bool = False
    skips: str = "$^"
    sees_the_same_output: bool = True


RUNNING = "tocsin run venue.toml"
READERS = {
    "docs/venue.md": Reader(saves_its_venue=True),
    "docs/nodes.md": Reader(saves_its_venue=True),
    "docs/command-line.md": Reader(skips="tocsin node"),
    "docs/mqtt.md": Reader(("tocsin init", RUNNING)),
    "docs/console.md": Reader(("tocsin init",)),
    "docs/scenarios.md": Reader(("tocsin init",)),
    "docs/balancing.md": Reader(("tocsin init museum",)),
    "docs/debrief.md": Reader(
        ("tocsin init museum", f"{RUNNING} --feed demo.toml --for 1s"),
        sees_the_same_output=False,
    ),
    "docs/rules/searching.md": Reader(
        (
            "tocsin init manor",
            "sed -i.old 's/^difficulty = .*/difficulty = 40/' venue.toml",  # the first search must miss
            r"""printf '[characters.bob]\nzone = "library"' >> venue.toml""",
            RUNNING,
            "tocsin send venue.toml place ada library",
        )
    ),
}

# What a fragment of TOML may take for granted, beside the zones and inputs that it names.
BASE = """
name = "manual"
game.tl = 12
zones.hall = {}
inputs.plate.type = "virtual"
sensors.ears = { kind = "sound", zone = "hall", inputs = "plate" }
sensors.floor = { kind = "tremor", zone = "hall", inputs = "plate" }
characters = { ada = {}, bo = {} }
"""


def each_page(wanted=lambda _: True):
    return pytest.mark.parametrize("manual", list(filter(wanted, pages())), ids=lambda manual: manual.name)


@each_page(lambda manual: any(manual.commands()))
def test_the_commands_run(manual, tmp_path):
    reader, terminal = READERS.get(manual.name, Reader()), Terminal(tmp_path)
    if reader.saves_its_venue:
        whole = [text for text in manual.code("toml") if "name" in tomllib.loads(text)]
        (terminal.folder / "venue.toml").write_text(whole[-1])
    try:
        for command in reader.has_typed:
            terminal.type(command)
        for command, shown in manual.commands():
            if re.match("|".join([*ELSEWHERE, reader.skips]), command):
                read_without_running(command)
            elif (fewer := re.sub(r"--runs \d{4,}", "--runs 100", command)) != command:
                terminal.type(fewer)
            else:
                said = terminal.type(command)
                if reader.sees_the_same_output:
                    assert_shows(said, shown)
    finally:
        in_other_windows = terminal.close()
    assert not re.search("Traceback|rejected", in_other_windows)


def read_without_running(command):
    """Its options, targets and scripts exist."""
    match shlex.split(command.removeprefix("sudo "), comments=True):
        case ["tocsin", name, _file, *options] if name != "demo":
            parse(name, [str(examples() / "starter/venue.toml"), *options])
        case ["tocsin", name, *options]:
            parse(name, options)
        case ["make", "-C", directory, *_]:
            assert (ROOT / directory / "Makefile").is_file()
        case ["make", *targets]:
            subprocess.run([program("make"), "--dry-run", *targets], cwd=ROOT, check=True)
        case ["source" | "apt", *_]:
            pass
        case [path, *_]:
            assert (ROOT / path).is_file()


def parse(name, words):
    main.get_command(click.Context(main), name).make_context(name, words)


def assert_shows(said, shown):
    """Spacing is free, and `...` stands for anything."""
    said = " ".join(said.split())
    for line in shown:
        assert re.search(".*".join(map(re.escape, " ".join(line.split()).split("..."))), said), (line, said)


def test_what_is_only_read_here_is_run_elsewhere():
    assert [path for path in ELSEWHERE.values() if not (ROOT / path).exists()] == []


@each_page(lambda manual: manual.code("toml"))
def test_the_toml_loads(manual, tmp_path):
    for text in manual.code("toml"):
        tables = tomllib.loads(text)
        for file in re.findall(r'^(?:sound|wav|\w+_file) = "(.*?)"', text, re.MULTILINE):
            (tmp_path / file).touch()
        for line in re.findall(r"^soundtrack = .*", text, re.MULTILINE):
            for file in re.findall(r'"(.*?)"', line):
                write(tmp_path / file, tone(0.1, -20))
        if "step" in tables:
            (tmp_path / "scenario.toml").write_text(text, encoding="utf-8")
            assert load_scenario(tmp_path / "scenario.toml", load_venue(examples() / "starter/venue.toml"))
        else:
            venue = parse_venue(
                tables if "name" in tables else merged(base_for(text), tables), folder=tmp_path
            )
            assert all(table.wiring() for table in (*venue.inputs.values(), *venue.links.values()))


def base_for(fragment):
    base = tomllib.loads(BASE)
    base["zones"] |= {zone: {} for zone in re.findall(r'^zone = "(\w+)"', fragment, re.MULTILINE)}
    base["inputs"] |= {name: {"type": "virtual"} for name in re.findall(r'"(\w+_(?:pir|mic))"', fragment)}
    return base


def merged(base, over):
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: merged(base.get(key), value) for key, value in over.items()}


@each_page(lambda manual: manual.code("python"))
def test_the_python_runs_as_shown(manual):
    failed, attempted = doctest.testfile(str(ROOT / manual.name), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


def test_the_event_that_is_shown_has_real_fields():
    [shown] = map(json.loads, page("docs/mqtt.md").code("json"))
    schema = json.loads((ROOT / "docs/reference/events.schema.json").read_text(encoding="utf-8"))
    assert shown.keys() <= schema["$defs"]["Checked"]["properties"].keys()


def test_the_readme_quotes_the_demo():
    [quoted] = page("README.md").code("")
    museum = examples() / "museum"
    played = tocsin("simulate", museum / "venue.toml", museum / "demo.toml", "--seed", demo.SEED)
    assert_shows(played.stdout, quoted.splitlines())


@each_page()
def test_the_source_files_that_are_named_exist(manual):
    text = (ROOT / manual.name).read_text(encoding="utf-8")
    named = re.findall(r"`(?:python )?((?:tests|deploy|docs|config|\.ci)/[\w./-]*|\w+/[\w/]+\.py)[` ]", text)
    roots = (ROOT, ROOT / "emulator/tocsin", ROOT / "firmware_bridge")
    assert [path for path in named if not any((root / path).exists() for root in roots)] == []


def test_every_link_leads_somewhere_and_every_page_is_linked():
    broken, reached = [], {"README.md"}
    for manual in pages():
        for link in manual.links:
            if re.match("https?://", link):
                continue
            path, _, anchor = link.partition("#")
            target = ((ROOT / manual.name).parent / path).resolve() if path else ROOT / manual.name
            name = target.relative_to(ROOT.resolve()).as_posix()
            if not target.exists() or (anchor and anchor not in page(name).anchors):
                broken.append(f"{manual.name}: {link}")
            if name != manual.name:
                reached.add(name)
    assert broken == []
    pictures = {file.relative_to(ROOT).as_posix() for file in ROOT.glob("docs/images/*")}
    assert ({manual.name for manual in pages()} | pictures) - reached == set()


def test_the_command_line_page_leaves_nothing_out():
    manual = page("docs/command-line.md")
    assert {command.split()[1] for command, _ in manual.commands()} == set(SUMMARIES)
    source = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("emulator/**/*.py"))
    text = (ROOT / manual.name).read_text(encoding="utf-8")
    assert set(re.findall(r"TOCSIN_\w+", text)) == set(re.findall(r"TOCSIN_\w+", source))
