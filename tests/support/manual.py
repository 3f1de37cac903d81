"""The manual as a reader sees it, and a terminal to type its commands into."""

import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from support.waiting import free_port, program, wait_for

ROOT = Path(__file__).parents[2]

# A command that goes on until it is stopped, and what it prints once it works.
LASTING = {
    "tocsin run": "Console: .*\n",
    "tocsin node": "Ctrl-C",
    "mosquitto_sub": "/status online",
    "curl .*/api/events": "text/event-stream",
}


@dataclass(frozen=True)
class Page:
    name: str
    blocks: list[tuple[str, str]]
    links: list[str]
    anchors: set[str]

    def code(self, *languages):
        return [text for language, text in self.blocks if language in languages]

    def commands(self):
        """Each line of an `sh` block and each `$` line of a `console` block, with the output shown for it."""
        for language, block in self.blocks:
            text = block.replace("\\\n", "")
            if language == "sh":
                yield from ((line, []) for line in text.splitlines())
            elif language == "console":
                for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    command, *shown = part.splitlines()
                    yield command, shown


@cache
def page(name):
    tokens = MarkdownIt().enable("table").parse((ROOT / name).read_text(encoding="utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return Page(
        name,
        [(token.info, token.content) for token in tokens if token.type == "fence"],
        [link for token in inline if (link := token.attrGet("href") or token.attrGet("src"))],
        {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings},
    )


def pages():
    files = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    return [page(file.relative_to(ROOT).as_posix()) for file in files]


class Terminal:
    """A laptop's bash in an empty folder. Only the ports differ, and every daemon is on mock devices."""

    def __init__(self, home):
        self._home, self.folder = home, home / "folder"
        self.folder.mkdir()
        self._broker, self._console = free_port(), free_port()
        self._running = {}
        self._env = {key: value for key, value in os.environ.items() if not key.startswith("TOCSIN_")} | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "XDG_STATE_HOME": str(home / "state"),
            "TOCSIN_BROKER": f"embedded:{self._broker}",
            "TOCSIN_CONSOLE": f"127.0.0.1:{self._console}",
            "COLUMNS": "120",
        }

    def type(self, command):
        """Return what it printed, or fail. One that lasts is left running, as in another window."""
        kind = next((kind for kind in LASTING if re.match(kind, command) and "--for" not in command), None)
        command = self._adapted(command)
        said = self._leave(command, kind) if kind else self._finish(command)
        return said.replace(f":{self._console}", ":8470").replace(f":{self._broker}", ":1883")

    def _adapted(self, command):
        match command.split():
            case ["mosquitto_pub" | "mosquitto_sub" as client, *_]:
                return command.replace(client, f"{program(client)} -p {self._broker}", 1)
            case ["curl", *_]:
                strict = f"{program('curl')} --fail --include --noproxy '*'"
                return command.replace("curl", strict, 1).replace(":8470", f":{self._console}")
            case ["tocsin", "run" | "node" as daemon, *_]:
                return command.replace(daemon, f"{daemon} --mock", 1)
        return command

    def _finish(self, command):
        where = self._home / "where"
        result = subprocess.run(
            [program("bash"), "-ec", f"{command}\npwd >'{where}'"],
            cwd=self.folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert result.returncode == 0, f"$ {command}\n{result.stdout}"
        self.folder = Path(where.read_text().strip())
        return result.stdout

    def _leave(self, command, kind):
        self._stop(kind)
        log = self._home / f"{list(LASTING).index(kind)}.log"
        with log.open("w") as out:
            process = subprocess.Popen(
                [program("bash"), "-c", f"exec {command}"],
                cwd=self.folder,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
            )
        self._running[kind] = process, log

        def works():
            assert process.poll() is None, f"$ {command}\n{log.read_text()}"
            return re.search(LASTING[kind], log.read_text())

        wait_for(works, f"`{command}` to start", timeout=60)
        if kept_in := re.search(r"the token in (.+console-token)", log.read_text()):
            self._env["TOCSIN_TOKEN"] = (self.folder / kept_in[1]).read_text().strip()
        return log.read_text()

    def _stop(self, kind):
        if kind in self._running:
            process, log = self._running.pop(kind)
            process.send_signal(signal.SIGTERM)
            process.wait(30)
            return log.read_text()
        return ""

    def close(self):
        """Stop whatever still runs, and return what it printed."""
        return "".join(map(self._stop, reversed(list(self._running))))
