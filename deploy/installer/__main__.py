"""The installer validates everything first, then changes files, and last restarts what they affect."""

import grp
import os
import pwd
import shutil
from pathlib import Path

import click

from installer.instance import Instance, files_of
from installer.machine import DEPLOY, Machine
from installer.mosquitto import Mosquitto
from installer.settings import OURS, BrokerOptions, settings_for, with_our_password
from tocsin.cli import common
from tocsin.venue import Venue
from tocsin.venue.broker import Broker

DEVICE_GROUPS = ("audio", "dialout", "gpio", "spi")


@click.command()
@click.argument("environment", metavar="", type=Path)
@click.argument("venue_file", metavar="[VENUE]", type=common.FILE, required=False)
@click.option("--node")
@common.broker_option
@click.option("--login")
def install(
    environment: Path, venue_file: Path | None, node: str | None, broker: Broker | None, login: str | None
) -> None:
    machine = Machine(Path(scratch) if (scratch := os.environ.get("DESTDIR")) else None)
    venues: dict[Instance, Venue] = {}
    settings = {instance: instance.settings() for instance in Instance.all_on(machine)}
    given, files = None, {}
    if venue_file:
        venue = common.venue_from(venue_file)
        given = Instance(machine, f"{venue.name}.{common.node_name(node, venue)}" if node else venue.name)
        files = files_of(venue_file)
        venues[given], settings[given] = venue, settings_for(given, venue, BrokerOptions(broker, login))
    elif node or broker or login:
        raise click.UsageError("--node, --broker and --login go with a venue file.")
    venues |= {instance: _installed_venue(instance) for instance in settings if instance != given}

    _add_user(machine)
    changed = {given} if given and given.copy_files(files) else set()
    changed |= _save_with_logins(machine, settings, venues)
    others = [old for old in environment.parent.iterdir() if old != environment and not old.is_symlink()]
    if _activate(machine, environment) or others:
        changed |= set(settings)
    failed = [
        instance for instance in settings if not _start(instance, instance == given, instance in changed)
    ]
    for old in others:  # last, so that if this run is interrupted the next one still restarts
        shutil.rmtree(old)
    _print_summary(given, failed)


def _installed_venue(instance: Instance) -> Venue:
    try:
        return common.venue_from(instance.venue_file)
    except common.BadInput as error:
        raise common.BadInput(
            f"{error.message}\nNothing was changed. Mend that file, or delete {instance.settings_file}."
        ) from None


def _add_user(machine: Machine) -> None:
    if machine.scratch or "tocsin" not in (user.pw_name for user in pwd.getpwall()):
        home = ("--home-dir", "/var/lib/tocsin", "--no-create-home")
        machine.run("useradd", "--system", "--user-group", *home, "--shell", "/usr/sbin/nologin", "tocsin")
    groups = ",".join(group.gr_name for group in grp.getgrall() if group.gr_name in DEVICE_GROUPS)
    machine.run("usermod", "--append", "--groups", groups, "tocsin")


def _save_with_logins(
    machine: Machine, settings: dict[Instance, dict[str, str]], venues: dict[Instance, Venue]
) -> set[Instance]:
    """Returns the instances whose settings changed."""
    mosquitto = Mosquitto(machine)
    ours = [instance for instance in settings if OURS in settings[instance]]
    if ours:
        mosquitto.set_up([venues[instance] for instance in ours if not instance.node])
    complete = settings | {instance: with_our_password(settings[instance], mosquitto) for instance in ours}
    return {instance for instance in complete if instance.save(complete[instance])}


def _activate(machine: Machine, environment: Path) -> bool:
    """Returns whether the unit changed."""
    link = environment.with_name("next")
    link.unlink(missing_ok=True)
    link.symlink_to(environment.name)
    link.replace(environment.with_name("current"))
    machine.write(machine.path("/usr/local/bin/tocsin"), (DEPLOY / "tocsin").read_bytes(), 0o755)
    unit = (DEPLOY / "systemd/tocsin@.service").read_bytes()
    changed = machine.write(machine.path("/etc/systemd/system/tocsin@.service"), unit)
    machine.run("systemctl", "daemon-reload")
    return changed


def _start(instance: Instance, given: bool, changed: bool) -> bool:
    """Restart only what changed, so other games go on. Another venue that is stopped stays stopped."""
    machine = instance.machine
    if given:
        machine.run("systemctl", "enable", "--quiet", instance.unit)
        return machine.try_run("systemctl", "restart" if changed else "start", instance.unit)
    return not changed or machine.try_run("systemctl", "try-restart", instance.unit)


def _print_summary(given: Instance | None, failed: list[Instance]) -> None:
    if failed:
        raise click.ClickException(
            "\n".join(
                f"{instance.name} is installed, and did not start. `sudo tocsin doctor {instance.name}` and"
                f" `journalctl -u tocsin@{instance.name}` say why."
                for instance in failed
            )
        )
    if given is None:
        click.echo("Tocsin is installed and up to date.")
        return
    click.echo(f"{given.name} runs, and will start at every boot.")
    click.echo(f"  Check it:            sudo tocsin doctor {given.name}")
    click.echo(f"  Follow it:           journalctl -fu tocsin@{given.name}")
    if not given.node:
        click.echo(f"  Console and logins:  sudo {DEPLOY / 'secrets.sh'}")


install(prog_name="install.sh")
