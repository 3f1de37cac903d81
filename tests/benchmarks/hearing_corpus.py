"""The sounds of `bench_hearing.py`. They are all in Debian's packages, and none is in this repository.

No file is in both sets. Once a held-out file has led to a change, move it to the tuning set.
"""

from typing import NamedTuple

PACKAGES = """
asc-music asterisk-core-sounds-en-wav drascula-music endless-sky-data flare-game freedink-data
freedroidrpg-data hedgewars-data hyperrogue-music lincity-ng-data megaglest-data minetest-data
neverball-common openclonk-data redeclipse-data scorched3d-data singularity-music warzone2100-music
wesnoth-1.16-data wesnoth-1.16-music
""".split()  # noqa: SIM905


class Corpus(NamedTuple):
    """Paths are under usr/share. Those of events are patterns."""

    music: list[str]
    ambiences: list[str]
    events: dict[str, list[str]]


def _in(folder, names, suffix=".ogg"):
    return [f"{folder}/{name.strip()}{suffix}" for name in names.split(",")]


_MINETEST = "games/minetest/games/minetest_game/mods"
_VOICES = "games/hedgewars/Data/Sounds/voices"
_FLARE = "games/flare/mods/fantasycore"
_RED_ECLIPSE = "games/redeclipse/data/sounds"

TUNING = Corpus(
    music=[
        *_in("scummvm/drascula/audio", "track1, track2, track11, track23, track30"),
        *_in("games/asc/music", "frontiers, machine_wars", ".mp3"),
        *_in("games/warzone2100/music/albums/aftermath_soundtrack", "track17, track19, track27", ".opus"),
        *_in("games/warzone2100/music/albums/legacy_soundtrack", "track6, track11", ".opus"),
        *_in("games/wesnoth/1.16/data/core/music", "battle, suspense, underground, knolls, the_deep_path"),
        *_in("games/hedgewars/Data/Music", "Halloween, Castle, Rock, pirate"),
        *_in("freedroidrpg/data/sound/music", "Ambience, Suspicion, TechBattle, temple"),
        *_in("games/singularity/music", "By-Product, Coherence, Deprecation, Inevitable, Through Space"),
        *_in(f"{_FLARE}/music", "boss_theme, cave_theme, dungeon_theme, magical_theme, unrest_theme"),
        *_in("hyperrogue/music", "hr3-graveyard, hr3-hell, hr3-rlyeh, hr3-laboratory, hr-domina-mountain"),
        *_in("games/openclonk/Music.ocg", "Cavern, LucidDream, Motorway, UrbanBolero"),
        *_in("games/dink/dink/Sound", "1, 106, denube"),
        *_in("games/neverball/bgm", "track1, track4, track5"),
    ],
    ambiences=[
        *_in("games/megaglest/tilesets", "autumn/sounds/rain, hell/sounds/hell, jungle/sounds/night"),
        *_in("games/megaglest/tilesets", "forest/sounds/day"),
        *_in(f"{_RED_ECLIPSE}/ambience", "morph/stormbolts, river, distant_cars, lavarumble1, hollowwind"),
        *_in(f"{_FLARE}/soundfx/environment", "anvil_loop, cave_wind_loop, wind_loop"),
        "games/flare/mods/empyrean_campaign/soundfx/environment/rain.ogg",
        "games/endless-sky/sounds/ambient/machinery.mp3",
        *_in(
            "games/scorched3d/data/globalmods/none/data/wav/misc", "birds1, frogs, lava2, oceanwaves", ".wav"
        ),
    ],
    events={
        "steps": [f"{_MINETEST}/default/sounds/*footstep*.ogg", f"{_FLARE}/soundfx/steps/*.ogg"],
        "doors": [f"{_MINETEST}/doors/sounds/*.ogg", f"{_MINETEST}/xpanes/sounds/*.ogg"],
        "speech": ["asterisk/sounds/en_US_f_Allison/vm-[a-m]*.wav", f"{_VOICES}/British/*.ogg"],
    },
)

HELD_OUT = Corpus(
    music=[
        *_in(f"{_RED_ECLIPSE}/music", "track_01, track_02, track_03, track_04, track_06, track_09"),
        *_in("games/megaglest/techs/megapack/factions", "indian/music/music_indian, magic/music/music_magic"),
        *_in("games/megaglest/techs/megapack/factions", "romans/music/romans, tech/music/music_tech"),
        *_in("games/lincity-ng/music/default", "01 - pronobozo - lincity, 02 - Robert van Herk - City Blues"),
        *_in("games/scorched3d/data/globalmods/none/data/music", "mix3_loop1, mix3_loop2"),
        *_in(f"{_FLARE}/music", "forest_theme, overworld_theme, safe_room_theme"),
        *_in("games/singularity/music", "A New Journey, Orbital Elevator"),
        *_in("hyperrogue/music", "hr3-icyland, hr3-mirror, hr3-desert"),
        *_in("games/openclonk/Music.ocg", "Offshore, TheSkylands"),
    ],
    ambiences=[
        *_in(f"{_RED_ECLIPSE}/ambience", "forest3, waterfall2, wastewind, lavarumble2, morph/stormwind"),
        *_in("games/megaglest/tilesets", "winter/sounds/wind, mediterran/sounds/night"),
        f"{_FLARE}/music/wind_ambient.ogg",
    ],
    events={
        "steps": [
            "games/hedgewars/Data/Sounds/steps.ogg",
            "freedroidrpg/data/sound/effects/tux_footstep.ogg",
            f"{_FLARE}/soundfx/environment/stairs.ogg",
            "games/megaglest/techs/megapack/commondata/sounds/horseman_walk*.wav",
        ],
        "doors": [
            f"{_RED_ECLIPSE}/ambience/door.ogg",
            f"{_RED_ECLIPSE}/ambience/morph/door.ogg",
            "games/wesnoth/1.16/data/core/sounds/gate*",
            "games/wesnoth/1.16/data/core/sounds/open-chest.wav",
        ],
        "speech": [f"{_VOICES}/Pirate/*.ogg", f"{_VOICES}/Surfer/*.ogg", f"{_RED_ECLIPSE}/voice/*.ogg"],
    },
)
