"""The command line. A command's module is imported only when it runs, so `tocsin --help` is quick."""

import importlib
import os

import click

from tocsin import __version__
from tocsin.cli.commands import GROUPS, SUMMARIES


def colour() -> bool | None:
    """Whether to print in colour. With None, click uses colour only on a terminal."""
    return False if os.environ.get("NO_COLOR") else None


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in SUMMARIES:
            module = importlib.import_module(f"tocsin.cli.commands.{cmd_name}")
            command: click.Command = getattr(module, cmd_name)
            return command
        if not ctx.resilient_parsing:  # it is true while a shell completes a word
            from tocsin.schema.errors import quoted, suggest

            ctx.fail(f"there is no command {quoted(cmd_name)}; {suggest(cmd_name, SUMMARIES)}")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, SUMMARIES))
        for title, summaries in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(widest), summary) for name, summary in summaries.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tocsin")
@click.pass_context
def main(context: click.Context) -> None:
    """The alarm systems of tabletop games, for real rooms. Start with `tocsin demo`."""
    context.color = colour()
