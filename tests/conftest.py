"""The order of the tests, and the fixtures that most of them share."""

import gc
import os
import ssl
from pathlib import Path

import pytest
import trustme
from hypothesis import settings

from tests.support.client import Client
from tests.support.instance import METRICS_TOKEN, Instance
from tests.support.made_documents import SPEECH_MODEL
from tests.support.model_server import KEY, MODEL, ModelServer
from tests.support.proxies import Proxies
from tests.support.searxng import Searxng
from tests.support.site import Site

settings.register_profile("repeatable", deadline=None, derandomize=True, database=None)
settings.load_profile("repeatable")

TESTS = Path(__file__).parent
SLOW_SUITES = ("cluster", "faults", "large", "outside")
# A search role indexes all that its stack has stored, so the files that wake it come first. The
# longest follow, and the short unit tests last, so that all of xdist's workers end together.
FIRST = (
    "api/test_search.py",
    "api/test_page_text.py",
    "api/test_isolation.py",
    "api/test_mcp.py",
    "api/test_patching.py",
    "api/test_uploads.py",
    "api/test_uploaded_documents.py",
    "crawling/test_documents.py",
    "docs/test_examples.py",
    "scrape/test_archived_markdown.py",
    "ui/test_items.py",
    "faults/test_restarts.py",
    "browser/",
    "ui/",
    "upgrade/",
    "scrape/test_jobs.py",
    "storage/",
    "documents/",
    "cli/",
    "api/",
    "crawling/",
    "faults/",
    "scrape/",
)


def pytest_collection_modifyitems(items):
    def place(item):
        path = item.nodeid.removeprefix("tests/")
        return next((n for n, it in enumerate(FIRST) if path.startswith(it)), len(FIRST))

    items.sort(key=place)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all that the tests have imported.


@pytest.fixture(scope="session", autouse=True)
def is_quick(request):
    """Whether new processes get tests/support/quick. The slow suites run Crawlyard as it ships."""
    marks = {mark.name for item in request.session.items for mark in item.iter_markers()}
    with pytest.MonkeyPatch.context() as patch:
        if quick := marks.isdisjoint(SLOW_SUITES):
            patch.setenv("PYTHONPATH", str(TESTS / "support/quick"), prepend=os.pathsep)
        yield quick


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def searxng():
    server = Searxng()
    yield server
    server.close()


@pytest.fixture(scope="session")
def model_server():
    server = ModelServer()
    yield server
    server.close()


@pytest.fixture(scope="session")
def proxies():
    servers = Proxies()
    yield servers
    servers.close()


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory, authority, searxng, model_server, proxies):
    folder = tmp_path_factory.mktemp("stack")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    settings = {
        "ca_bundle": folder / "ca.pem",
        "webhook_attempts": 3,
        "metrics_token": METRICS_TOKEN,
        "searxng_url": searxng.base_url,
        "proxies": proxies.setting,
        "llm_url": model_server.base_url,
        "llm_model": MODEL,
        "llm_key": KEY,
        "speech_models": SPEECH_MODEL,
        "max_document_bytes": 32 * 2**20,
    }
    with Instance(folder, **settings) as instance:
        instance.wake_scraper()
        yield instance
    assert "Traceback" not in instance.output, instance.output[-20_000:]
    assert "pr0xy" not in instance.output, "a proxy's password was logged"


@pytest.fixture(scope="module")
def stack(shared_stack, is_quick):
    """Shared by all tests that leave its servers alone. Each takes an organisation of its own."""
    yield shared_stack
    if is_quick:
        shared_stack.put_search_to_sleep()


@pytest.fixture(scope="module")
def admin(stack):
    with stack.admin() as client:
        yield client


@pytest.fixture
def org(admin):
    with admin.new_org() as client:
        yield client
        client.cancel_crawls()  # So that one left running takes no time from later tests.


@pytest.fixture
def new_site():
    sites = []

    def make(certificate=None):
        tls = None
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(tls)
        sites.append(Site(tls))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def anonymous(stack):
    with Client(stack.url) as client:
        yield client


@pytest.fixture
def long_crawl(org, site):
    """A running crawl, with some pages done and two minutes' worth still queued."""
    site.serve_pages(1000)
    site.delay = 0.5
    return org.start(site.url()).wait_for_pages(1)
