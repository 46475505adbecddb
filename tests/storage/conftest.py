from contextlib import closing, contextmanager

import pytest

from tests.support import s3_servers
from tests.support.instance import Instance
from tests.support.site import Site
from tests.support.strict_s3 import StrictS3


@contextmanager
def _strict(stack, authority, folder):
    server, certificate = s3_servers.garage(stack), authority.issue_cert("127.0.0.1")
    with closing(StrictS3(server.url, certificate)) as server.relay, closing(Site()) as no_proxy:
        authority.cert_pem.write_to_path(folder / "ca.pem")
        server.url, server.settings = server.relay.url, {"ca_bundle": folder / "ca.pem"}
        # What a user's shell may hold for other programs.
        nowhere = no_proxy.url("", "127.0.0.1")
        server.environment = {"https_proxy": nowhere, "no_proxy": "", "AWS_PROFILE": "absent"}
        yield server
    assert server.relay.broken_rules == []


@pytest.fixture(scope="module")
def server(request, authority, tmp_path_factory):
    """The strict relay, unless a test names another."""
    name, folder = getattr(request, "param", "strict"), tmp_path_factory.mktemp("s3")
    if name == "garage":
        yield s3_servers.garage(request.getfixturevalue("stack"))
    elif name == "strict":
        with _strict(request.getfixturevalue("stack"), authority, folder) as started:
            yield started
    else:
        with getattr(s3_servers, name)(folder) as started:
            yield started


@pytest.fixture(scope="module")
def platform(server, tmp_path_factory):
    """A Crawlyard whose bucket is on that server."""
    instance = Instance(tmp_path_factory.mktemp("platform"), s3_url=server.url, **server.settings)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        instance.start()
    yield instance
    instance.stop()
    assert "Traceback" not in instance.output, instance.output[-20_000:]


@pytest.fixture
def org(platform):
    with platform.admin() as admin, admin.new_org() as client:
        yield client
