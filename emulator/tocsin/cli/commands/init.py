from pathlib import Path

import click

from tocsin.cli import common
from tocsin.schema.errors import quoted, suggest
from tocsin.schema.scope import normalise


@click.command(cls=common.Subcommand)
@click.argument("example", default="starter")
@click.option("--list", "listing", is_flag=True, help="List the examples.")
def init(example: str, listing: bool) -> None:
    """It never overwrites."""
    folders = {file.parent.name: file.parent for file in sorted(common.examples().rglob("venue.toml"))}
    if listing:
        for name, folder in folders.items():
            summary = (folder / "venue.toml").read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
            click.echo(f"{name:14}{summary}")
        return
    if normalise(example) not in folders:
        raise common.BadInput(f"there is no example {quoted(example)}; {suggest(example, folders)}")
    files = sorted(file for file in folders[normalise(example)].iterdir() if file.is_file())
    if taken := [file.name for file in files if Path(file.name).exists()]:
        raise common.BadInput(f"nothing was copied, since this folder already has {', '.join(taken)}.")
    for file in files:
        try:
            with Path(file.name).open("xb") as copy:
                copy.write(file.read_bytes())
        except OSError as error:
            raise click.ClickException(f"cannot write {file.name}: {error.strerror}") from None
        click.echo(f"wrote {file.name}")
    feed = " --feed scenario.toml" if any(file.name == "scenario.toml" for file in files) else ""
    click.echo(f"Next: tocsin check venue.toml, then tocsin run venue.toml --mock{feed}", err=True)
