"""The pages' files: how they import each other, and which of them are served."""

import re
from graphlib import TopologicalSorter

from tocsin.service.console.web.app import STATIC

MAY_IMPORT = {
    "common": set(),
    "game": {"common"},
    "tabs": {"common", "game"},
    "plan": {"common", "game"},
    "frame": {"common", "game", "tabs", "plan"},
    "screen": {"common"},
}


def imports_of(module):
    paths = re.findall(r'(?:from |import[ (])"(\.[^"]+)"', module.read_text())
    return {(module.parent / path).resolve(strict=True) for path in paths}


def test_the_modules_import_one_way_and_all_are_used():
    imports = {module: imports_of(module) for module in STATIC.resolve().rglob("*.js")}
    TopologicalSorter(imports).prepare()  # raises on a circle
    for module, imported in imports.items():
        folder = module.parent.name
        assert {each.parent.name for each in imported} - {folder} <= MAY_IMPORT[folder], module
    never_imported = imports.keys() - set().union(*imports.values())
    assert {module.name for module in never_imported} == {"console.js", "screen.js"}


def test_every_static_file_is_served_and_nothing_else_is(console):
    for file in STATIC.rglob("*.*"):
        assert console.request(f"/static/{file.relative_to(STATIC).as_posix()}").text == file.read_text()
    for path in ("", "common", "common/", "../view.py", "..%2Fweb/refusal.html", "common/../../view.py"):
        assert console.request(f"/static/{path}").status == 404, path
