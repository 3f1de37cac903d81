"""The command line. Each command has a module, which imports what it needs only when it runs."""

import importlib

import click

from tocsin import __version__
from tocsin.cli.common import colour

_STAGES = {
    "Playing": ("demo", "init", "check", "run", "send"),
    "Balancing": ("simulate", "odds", "tune"),
    "After a game": ("replay", "report"),
    "Hardware": ("calibrate", "doctor", "node"),
}
COMMANDS = tuple(name for names in _STAGES.values() for name in names)


def _command(name: str) -> click.Command:
    command: click.Command = getattr(importlib.import_module(f"tocsin.cli.commands.{name}"), name)
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return _command(cmd_name)
        if not ctx.resilient_parsing:  # which is a shell completing a word
            from tocsin.schema.errors import quoted, suggest

            ctx.fail(f"there is no command {quoted(cmd_name)}; {suggest(cmd_name, COMMANDS)}")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Whole first sentences, which click would cut to one line."""
        widest = max(map(len, COMMANDS))
        for stage, names in _STAGES.items():
            with formatter.section(stage):
                formatter.write_dl(
                    [(name.ljust(widest), _command(name).get_short_help_str(200)) for name in names]
                )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tocsin")
@click.pass_context
def main(context: click.Context) -> None:
    """The alarm systems of tabletop games, for real rooms. Start with `tocsin demo`."""
    context.color = colour()
