"""The table of adapters, and the stored state of each game's lingering effects."""

import json
import runpy
from pathlib import Path

import pytest

from support.games import Game
from tocsin.engine import Engine
from tocsin.engine.storage.records import read_record
from tocsin.engine.systems import adapters
from tocsin.venue.game import systems

FORMAT_2 = Path(__file__).with_name("format-2")


@pytest.fixture
def stored():
    return read_record((FORMAT_2 / "snapshot.jsonl").read_bytes()).state


def restored(snapshot):
    game = Game((FORMAT_2 / "venue.toml").read_text())
    game.engine = Engine.restore(game.venue, json.loads(json.dumps(snapshot)))
    game.now = game.engine.state.now_ms
    return game


def modifiers(game):
    return {
        name: watcher.modifier(game.engine.effects) for name, watcher in game.engine.rounds.watchers.items()
    }


def test_an_earlier_snapshot_keeps_every_effect_and_so_does_the_next(stored):
    first = restored(stored)
    for game in (first, restored(first.engine.snapshot())):
        assert modifiers(game) == {"guard": 7, "dog": 4, "spy": 1}
        game.wait("1h")
        assert modifiers(game) == {"guard": 0, "dog": 0, "spy": 2}
        assert [event.object for event in game.events("searched") + game.events("found")] == ["coin"]


def test_effects_outlast_a_change_of_difficulty_but_not_a_reset(stored):
    game = restored(stored)
    game.send("difficulty", preset="kids")
    assert modifiers(game) == {"guard": 7, "dog": 4, "spy": 1}
    game.send("reset")
    assert modifiers(game) == modifiers(restored(game.engine.snapshot())) == {"guard": 0, "dog": 0, "spy": 0}


@pytest.mark.parametrize("damage", [{"stenches": {"hall": 4}}, {"systems": {"urutsk": []}}])
def test_a_damaged_effect_is_refused_when_the_snapshot_is_restored(stored, damage):
    with pytest.raises(ValueError, match="Expected `object`"):
        restored(stored | damage)


def test_a_game_with_no_adapter_fails_the_import(monkeypatch):
    monkeypatch.setattr(systems, "SYSTEMS", (*systems.SYSTEMS, systems.YAGS._replace(name="toy")))
    with pytest.raises(ImportError, match="toy: a game needs a line"):
        runpy.run_path(adapters.__file__)
