"""Servers whose certificates come from an operator's own authority, which CA_BUNDLE names."""

import json
from uuid import uuid4

import pytest
import trustme

from crawlyard.clients.llm import LlmClient
from crawlyard.clients.scraper import ScraperAway, ScraperClient
from crawlyard.clients.search import ask_search
from crawlyard.clients.searxng import Searxng
from crawlyard.clock import Deadline
from crawlyard.errors import SetupError, Unavailable
from crawlyard.keys import Keys
from crawlyard.protocol.scraping import LoadCall
from crawlyard.protocol.search import SearchQuery
from crawlyard.settings import Settings, load_settings
from tests.support.client import ok
from tests.support.model_server import completion
from tests.support.searxng import results
from tests.support.site import Reply
from tests.support.waiting import eventually

UNTRUSTED = "certificate that is not trusted.*CRAWLYARD_CA_BUNDLE"


@pytest.fixture
def bundle(tmp_path, authority):
    """With a comment like those in the bundles of Red Hat and certifi."""
    path = tmp_path / "ca.pem"
    path.write_bytes("# Főtanúsítvány\n".encode() + authority.cert_pem.bytes())
    return path


@pytest.fixture
def server(new_site, authority, monkeypatch):
    """A proxy in the user's shell must see none of the calls to it."""
    proxy = new_site()
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url("", host="127.0.0.1"))
    monkeypatch.setenv("no_proxy", "")
    made = new_site(authority.issue_cert("127.0.0.1"))
    made.address = made.url("", host="127.0.0.1")
    yield made
    assert proxy.requests == []


async def test_the_language_model(server, bundle):
    async def ask(ca_bundle):
        client = LlmClient(Settings(llm_url=server.address, llm_model="any", ca_bundle=ca_bundle))
        try:
            return await client.complete([{"role": "user", "content": "Hi"}], None, Deadline(60))
        finally:
            await client.aclose()

    server.fallback = completion("Hello")
    assert (await ask(bundle)).text == "Hello"
    with pytest.raises(Unavailable, match=UNTRUSTED):
        await ask(None)


async def test_searxng(server, bundle):
    async def ask(ca_bundle):
        async with Searxng(server.address, ca_bundle) as searxng:
            return await searxng.page("kettles", 1, {})

    server.fallback = results("https://a.test/")
    assert [it.url for it in (await ask(bundle)).hits] == ["https://a.test/"]
    with pytest.raises(Unavailable, match=UNTRUSTED):
        await ask(None)


async def test_the_scraper(server, bundle):
    async def ask(ca_bundle):
        settings = Settings(scraper_url=server.address, scraper_token="t" * 16, ca_bundle=ca_bundle)
        client = ScraperClient(settings)
        try:
            return await client.ask(LoadCall(org_id=uuid4(), seconds=60))
        finally:
            await client.aclose()

    server.fallback = Reply('{"taken": 0}')
    assert await ask(bundle) == {"taken": 0}
    with pytest.raises(ScraperAway):
        await ask(None)


async def test_the_search_role(server, bundle):
    question = SearchQuery(org_id=uuid4(), text="kettles", page=1, page_size=1)
    server.fallback = Reply('{"hits": [], "total": 7, "indexing": false}')
    assert (await ask_search(server.address, Keys("k" * 32), question, bundle)).total == 7
    with pytest.raises(Unavailable):
        await ask_search(server.address, Keys("k" * 32), question, None)


def test_a_bundle_without_certificates_is_refused_at_start(bundle):
    assert load_settings(ca_bundle=bundle).ca_bundle == bundle
    bundle.write_text("Not a certificate")
    with pytest.raises(SetupError, match="CRAWLYARD_CA_BUNDLE is not valid: expected"):
        load_settings(ca_bundle=bundle)


@pytest.mark.parametrize(
    ("certificate", "problem"),
    [
        (lambda authority: authority.issue_cert("a.test"), None),
        (lambda authority: authority.issue_cert("b.test"), "Hostname mismatch"),
        (lambda _: trustme.CA().issue_cert("a.test"), "unable to get local issuer certificate"),
    ],
    ids=["trusted", "another host's", "another authority's"],
)
def test_webhooks(org, new_site, authority, certificate, problem):
    receiver = new_site(certificate(authority))
    receiver.fallback = Reply()
    ok(org.post("/event-webhook-urls", json={"collectionDeleted": receiver.url("/hook")}))
    collection = ok(org.post("/collections", json={"name": "Brief"}))["id"]
    ok(org.delete(f"/collections/{collection}"))
    (logged,) = eventually(lambda: [it for it in org.items("/webhooks") if it["attempts"]])
    events = [json.loads(it.body)["event"] for it in receiver.requests]
    if problem is None:
        assert (logged["success"], events) == (True, ["collectionDeleted"])
    else:
        assert (logged["success"], events) == (False, [])
        assert f"not trusted ({problem}" in logged["lastError"]
