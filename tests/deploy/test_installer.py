"""Installing, upgrading and removing. Lines that start with `+` are what would be run on a real board."""

import re
import stat
import subprocess

import pytest

from support.games import VAULT

CRYPT = VAULT.replace("vault", "crypt")
WITH_A_NODE = VAULT + '[outputs.siren]\npin = 27\nwhen = "alarm"\nnode = "cellar"\n'


def with_a_sound(path):
    return VAULT + f'[outputs.siren]\nsound = "{path}"\nwhen = "alarm"\n'


def restarted(output):
    return [line.split()[-1] for line in output.splitlines() if "restart tocsin@" in line]


def test_a_first_install_sets_everything_up_and_shows_no_secret(pi):
    output = pi.install(VAULT)

    assert (pi.root / "etc/tocsin/venues/vault/venue.toml").read_text() == VAULT
    assert (pi.root / "opt/tocsin/current/bin/tocsin").exists()
    settings = pi.settings("vault")
    assert settings["TOCSIN_BROKER"] == "mqtt://127.0.0.1:1883"
    assert (settings["TOCSIN_MQTT_USERNAME"], settings["TOCSIN_MQTT_PASSWORD"]) == pi.login("referee")
    steps = [
        "useradd",
        "restart mosquitto",
        "daemon-reload",
        "enable --quiet tocsin@vault",
        "restart tocsin@",
    ]
    assert sorted(steps, key=output.index) == steps

    shown = pi.script("secrets.sh")
    assert f".local:8470/?token={settings['TOCSIN_TOKEN']}" in shown
    for secret in (settings["TOCSIN_TOKEN"], pi.login("referee")[1], pi.login("game-master")[1]):
        assert secret in shown
        assert secret not in output
        for path, content in pi.files().items():
            assert secret.encode() not in content or not path.stat().st_mode & stat.S_IROTH, path


def test_running_it_again_changes_nothing_and_interrupts_no_game(pi):
    pi.install(VAULT)
    before = pi.files("etc/tocsin")
    output = pi.install(VAULT, PIP_STATUS="1")
    assert pi.files("etc/tocsin") == before
    assert not restarted(output)
    assert "systemctl restart mosquitto" not in output


def test_a_second_venue_gets_its_own_port_and_token_and_leaves_the_first_alone(pi):
    pi.install(VAULT)
    assert restarted(pi.install(CRYPT)) == ["tocsin@crypt.service"]
    vault, crypt = pi.settings("vault"), pi.settings("crypt")
    assert (vault["TOCSIN_CONSOLE"], crypt["TOCSIN_CONSOLE"]) == ("0.0.0.0:8470", "0.0.0.0:8471")
    assert vault["TOCSIN_TOKEN"] != crypt["TOCSIN_TOKEN"]


def test_an_upgrade_keeps_secrets_and_restarts_what_was_running(pi):
    pi.install(VAULT)
    before, old = pi.files("etc/tocsin"), (pi.root / "opt/tocsin/current").resolve()
    pi.change_the_checkout()

    assert "nothing was changed" in pi.install(status=1, PIP_STATUS="1")
    assert {path.resolve() for path in old.parent.iterdir()} == {old}

    assert "+ systemctl try-restart tocsin@vault.service" in pi.install()
    assert (pi.root / "opt/tocsin/current/bin/tocsin").exists()
    assert not old.exists()
    assert pi.files("etc/tocsin") == before


def test_an_upgrade_that_cannot_read_an_installed_venue_leaves_the_old_version_in_use(pi):
    pi.install(VAULT)
    old = (pi.root / "opt/tocsin/current").resolve()
    (pi.root / "etc/tocsin/venues/vault/venue.toml").write_text(VAULT + "colour = 3\n")
    pi.change_the_checkout()
    output = pi.install(status=2)
    assert "sensors.floor.colour" in output
    assert not restarted(output)
    assert (pi.root / "opt/tocsin/current").resolve() == old


def test_an_edited_venue_restarts_and_loses_nothing_that_was_changed_on_the_board(pi):
    pi.install(VAULT)
    installed = pi.root / "etc/tocsin/venues/vault/venue.toml"
    installed.write_text(VAULT + "# tuned in the room\n")
    with (pi.root / "etc/tocsin/settings/vault.env").open("a") as file:
        file.write("TOCSIN_URL_SECRET=sesame\n")
    (pi.root / "etc/tocsin/logins/referee").unlink()

    assert restarted(pi.install(VAULT + "tl = 9\n")) == ["tocsin@vault.service"]
    assert "tuned in the room" in installed.with_name("venue.toml~").read_text()
    assert pi.settings("vault")["TOCSIN_URL_SECRET"] == "sesame"
    assert pi.settings("vault")["TOCSIN_MQTT_PASSWORD"] == pi.login("referee")[1]


def test_only_the_files_that_a_venue_names_go_with_it(pi):
    (pi.home / "sounds").mkdir()
    for name in ("sounds/siren.wav", "diary.txt"):
        (pi.home / name).write_text(name)
    pi.install(with_a_sound("sounds/siren.wav"))
    assert {path.name for path in pi.files("etc/tocsin/venues")} == {"venue.toml", "siren.wav"}


@pytest.mark.parametrize(
    ("venue", "arguments", "advice"),
    [
        (VAULT.replace("tremor", "tremour"), [], "sensors.floor.kind"),
        (with_a_sound("../siren.wav"), [], "move it beside room.toml"),
        (WITH_A_NODE, ["--node", "celar"], "cellar"),
        (WITH_A_NODE, ["--node", "cellar"], "add --broker"),
        (WITH_A_NODE, ["--node", "cellar", "--broker", "mqtts://localhost"], "needs a password"),
        (VAULT, ["--login", "me"], "give that with --broker"),
    ],
    ids=["a bad file", "a far sound", "no such node", "no broker", "no password", "a login alone"],
)
def test_what_cannot_work_is_refused_before_anything_is_set_up(pi, venue, arguments, advice):
    (pi.home.parent / "siren.wav").touch()
    assert advice in pi.install(venue, *arguments, status=2)
    assert not (pi.root / "etc").exists()


def test_a_node_asks_once_for_its_password_and_sets_up_no_broker(pi):
    password = r"""a "b" $HOME \$ `c` 'd' é"""
    output = pi.install(
        WITH_A_NODE, "--node", "Cellar", "--broker", "mqtts://localhost", stdin=f"{password}\n"
    )
    assert restarted(output) == ["tocsin@vault.cellar.service"]
    assert not restarted(pi.install(WITH_A_NODE, "--node", "cellar"))
    assert pi.settings("vault.cellar") == {
        "TOCSIN_COMMAND": "node",
        "TOCSIN_NODE": "cellar",
        "TOCSIN_BROKER": "mqtts://localhost:8883",
        "TOCSIN_MQTT_USERNAME": "vault.cellar",
        "TOCSIN_MQTT_PASSWORD": password,
    }
    assert not (pi.root / "etc/mosquitto").exists()


def test_a_mosquitto_that_someone_else_set_up_is_used_only_as_it_is(pi):
    (theirs := pi.root / "etc/mosquitto/conf.d/room.conf").parent.mkdir(parents=True)
    theirs.write_text("listener 1883\nallow_anonymous true\n")
    assert "room.conf" in pi.install(VAULT, status=2)

    output = pi.install(VAULT, "--broker", "mqtt://127.0.0.1", "--login", "vault", stdin="sesame\n")
    assert "mosquitto.service" not in output
    assert list(pi.files("etc/mosquitto")) == [theirs]
    assert pi.settings("vault")["TOCSIN_MQTT_PASSWORD"] == "sesame"


def test_a_venues_own_broker_and_console_are_respected(pi):
    (pi.home / "token.txt").write_text("a-long-token-of-my-own")
    pi.install(
        VAULT + '[mqtt]\nbroker = "mqtts://localhost"\n[console]\nlisten = "9000"\ntoken_file = "token.txt"\n'
    )
    assert pi.settings("vault") == {"TOCSIN_COMMAND": "run", "TOCSIN_CONSOLE": "127.0.0.1:9000"}
    assert (pi.root / "etc/tocsin/venues/vault/token.txt").exists()


def test_a_venue_that_takes_commands_by_get_is_given_a_secret_for_them(pi):
    pi.install(VAULT + '[links.again]\npath = "/reset"\ncommand = "reset"\n')
    assert f"?key={pi.settings('vault')['TOCSIN_URL_SECRET']}" in pi.script("secrets.sh")


@pytest.mark.parametrize(
    ("user", "command", "runs"),
    [
        ("pi", "check room.toml", "tocsin check room.toml"),
        ("pi", "init vault", "tocsin init vault"),
        ("pi", "send vault reset", "sudo {bin}/tocsin send vault reset"),
        ("root", "doctor vault", "runuser -u tocsin -- {bin}/tocsin doctor vault"),
        ("tocsin", "send vault reset", "tocsin send {venue} reset referee"),
        ("root", "report vault", "tocsin report {venue} referee"),
    ],
)
def test_an_installed_venues_name_brings_its_file_user_and_login(pi, user, command, runs):
    pi.install(VAULT)
    wrapper = pi.root / "usr/local/bin/tocsin"
    wrapper.write_text(re.sub("/(etc|opt)/", rf"{pi.root}\g<0>", wrapper.read_text()))
    (echoes := pi.root / "opt/tocsin/current/bin").joinpath("id").write_text(f"#!/bin/sh\necho {user}\n")
    for name in ("tocsin", "sudo", "runuser"):
        (echoes / name).write_text(f'#!/bin/sh\necho {name} "$@" $TOCSIN_MQTT_USERNAME\n')
    for echo in echoes.iterdir():
        echo.chmod(0o755)
    said = subprocess.check_output([wrapper, *command.split()], env={"PATH": echoes}, cwd=pi.home, text=True)
    venue = pi.root / "etc/tocsin/venues/vault/venue.toml"
    assert said.strip() == runs.format(bin=wrapper.parent, venue=venue)


def test_the_pin_libraries_come_from_pip(pi):
    (pi.root / "etc").mkdir(parents=True)
    (pi.root / "etc/rpi-issue").touch()
    output = pi.install()
    assert f" {pi.checkout}[pi]\n" in output
    assert "lgpio" not in output


def test_uninstalling_keeps_venues_logins_and_journals(pi):
    pi.install(VAULT)
    (journal := pi.root / "var/lib/tocsin/vault/games/000001-a.jsonl").parent.mkdir(parents=True)
    journal.write_text("{}\n")
    data = pi.files("etc/tocsin") | pi.files("var")

    assert "+ systemctl disable --now tocsin@vault.service" in pi.script("uninstall.sh")
    assert pi.files("") == data
    pi.script("uninstall.sh")
    pi.install(VAULT)
    assert data.items() <= pi.files("").items()
