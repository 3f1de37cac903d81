"""Floods, dead workers, hung loops and a jumping clock."""

import socket
import threading
from pathlib import Path

import pytest

from support.games import hall
from support.waiting import wait_for
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.rate_limiter import BURST, RateLimiter
from tocsin.service.runtime.systemd import report_to_systemd

DOOR = '[inputs.door]\ntype = "switch"\npin = 4\n'


def test_a_flooded_rate_limiter_stays_small_ends_on_its_last_item_and_starves_no_other():
    loop, delivered = Loop(), []

    def deliver(_stamp, item):
        delivered.append(item)
        if item == 99_999:
            loop.stop()

    flooded, other = RateLimiter(loop, deliver), RateLimiter(loop, deliver)
    for item in range(100_000):
        flooded.put(item)
    other.put("door")
    loop.run_forever()
    assert delivered == [*range(BURST), "door", *range(100_000 - BURST, 100_000)]


def test_an_error_in_a_job_ends_the_loop_before_any_other_job():
    loop, ran = Loop(), []
    loop.call(lambda: 1 / 0)
    loop.call(ran.append, "the next job")
    with pytest.raises(ZeroDivisionError):
        loop.run_forever()
    assert ran == []


def test_a_timer_runs_once_at_its_latest_setting():
    loop, ran = Loop(), []
    moved, cancelled = (
        Timer(loop, lambda: ran.append("moved")),
        Timer(loop, lambda: ran.append("cancelled")),
    )
    moved.after(1)
    moved.after(20)
    cancelled.after(1)
    cancelled.cancel()
    Timer(loop, lambda: ran.append("first")).at(0)
    Timer(loop, loop.stop).after(40)
    loop.run_forever()
    assert ran == ["first", "moved"]


def test_a_floating_pin_ends_on_the_right_level_and_hides_no_other_input(site, mosquitto):
    daemon, dashboard = site.play(hall(more=DOOR), mosquitto)
    daemon.drive(4, *[0, 1] * 10_000)
    daemon.drive(17, 1)
    daemon.drive(4, *[0, 1] * 10_000)
    dashboard.event("alarm")
    daemon.drive(17, 0)
    dashboard.until("input/pir/level", "0")
    wait_for(lambda: "door is active" in dashboard.send("ready")["reason"], "the last edge")
    dashboard.until("input/door/level", "1")


def test_a_flood_of_commands_is_cut_short_and_says_so(site, mosquitto):
    daemon, dashboard = site.play(hall(), mosquitto)
    for _ in range(10_000):
        dashboard.client.publish("tocsin/test/command", "resume")
    daemon.drive(17, 1)
    dashboard.event("alarm")
    assert "dropped" in dashboard.event("rejected")["reason"]
    assert dashboard.send("disarm")["type"] == "accepted"


def test_a_pir_makes_no_check_while_it_warms(site, mosquitto):
    daemon, dashboard = site.play(hall().replace("pin = 17", 'pin = 17\nwarm_up = "1h"'), mosquitto)
    daemon.drive(17, 1)
    dashboard.until("input/pir/level", "1")
    assert "warming" in dashboard.send("ready")["reason"]
    assert (dashboard.values("input/pir/health"), dashboard.events("check")) == (["warming"], [])


def test_an_active_low_input_starts_still(site, mosquitto):
    daemon, dashboard = site.play(hall().replace("pin = 17", "pin = 17\nactive_low = true"), mosquitto)
    daemon.drive(17, 0)
    dashboard.event("alarm")
    wait_for(lambda: dashboard.values("input/pir/level") == ["0", "1"], "the levels")


def test_a_dead_worker_is_a_visible_fault(site, mosquitto):
    daemon, dashboard = site.play(hall(), mosquitto)
    daemon.drive(999, 1)  # the thread that drives the mock pins dies of a pin that does not exist
    assert "thread died" in dashboard.event("fault", active=True)["reason"]


def test_systemd_hears_that_it_is_ready_and_that_the_loop_turns(site, mosquitto, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(20)
        site.play(
            hall(), mosquitto, env={"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "60000"}
        )
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_a_hung_loop_starves_the_watchdog(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    monkeypatch.setenv("WATCHDOG_USEC", "30000")
    loop, hung, freed = Loop(), threading.Event(), threading.Event()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        loop.call(lambda: (hung.set(), freed.wait()))
        report_to_systemd(loop)
        threading.Thread(target=loop.run_forever, daemon=True).start()
        hung.wait()
        systemd.settimeout(0.2)
        with pytest.raises(TimeoutError):
            systemd.recv(100)
        freed.set()
        systemd.settimeout(20)
        assert b"WATCHDOG=1" in {systemd.recv(100), systemd.recv(100)}
        loop.stop_soon()


def test_a_wall_clock_that_jumps_fires_no_timer(site, mosquitto, tmp_path):
    (tmp_path / "offset").write_text("+0")
    faked = {
        "LD_PRELOAD": faketime_library(),
        "FAKETIME_TIMESTAMP_FILE": str(tmp_path / "offset"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    _, dashboard = site.play(hall('alarm_for = "10min"'), mosquitto, env=faked)
    before = dashboard.send("trigger")
    (tmp_path / "offset").write_text("+400d")
    after = dashboard.send("arm")
    assert after["time"][:4] > before["time"][:4]
    assert (after["type"], dashboard.latest("state")) == ("rejected", "alarm")


def faketime_library():
    return str(
        next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or pytest.skip("needs libfaketime")
    )
