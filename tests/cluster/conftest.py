import pytest

from tests.cluster.images import CRAWLYARD
from tests.cluster.release import NODE_IP, SMALL, STRANGER, Release
from tests.support.site import Site


@pytest.fixture(scope="session")
def release():
    """Shared by the tests that put it back as they found it."""
    channels = {"next": CRAWLYARD.replace(":test", ":next"), "missing": "localhost/missing:1"}
    with Release(SMALL, {"crawlerChannels": channels, "podSecurityContext": STRANGER}) as release:
        release.deploy()
        yield release
        logs = "".join(map(release.logs, ("controller", "api", "search", "scraper")))
    assert "Traceback" not in logs, logs[-20_000:]


@pytest.fixture(scope="session")
def admin(release):
    with release.admin() as client:
        yield client


@pytest.fixture
def site():
    """On the node's own address, inside the cluster's network."""
    site = Site(address=NODE_IP)
    yield site
    site.close()
