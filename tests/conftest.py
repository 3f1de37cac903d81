import os

import pytest
from hypothesis import settings

from support.daemons import Site
from support.network.brokers import Mosquitto
from support.network.relay import Relay

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=8, help="kills of the daemon in the fault run")
    parser.addoption("--outages", type=int, default=4, help="broker outages in the fault run")
    parser.addoption("--seeds", type=int, default=2, help="runs of the service's state machine")
    parser.addoption("--steps", type=int, default=50, help="steps in each of those runs")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so a skip there hides a hole."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """The analyses of the tests' sound files stay out of the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def mosquitto(tmp_path):
    broker = Mosquitto(tmp_path).start()
    yield broker
    broker.stop()


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.close()


@pytest.fixture
def relay(mosquitto):
    relay = Relay(mosquitto.port)
    yield relay
    relay.close()
