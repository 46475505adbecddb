"""Firecrawl's own clients, pointed at an organisation."""

import asyncio
import inspect

import httpx
from firecrawl import AsyncFirecrawl, Firecrawl, V1FirecrawlApp

from tests.support.client import CRAWLER, ok
from tests.support.glances import may_have
from tests.support.site import Reply
from tests.support.waiting import eventually

FILLER = "The quick brown fox jumps over the lazy dog, and then it does so once more. " * 4


def article(title, *links, extra=""):
    """With enough text that no browser is called for."""
    anchors = "".join(f'<a href="{link}">link</a> ' for link in links)
    main = f"<main><h1>{title}</h1><p>{FILLER}</p>{extra}<p>{anchors}</p></main>"
    return Reply(f"<!doctype html><html lang=en><title>{title}</title><nav>Menu</nav>{main}")


class Scraping:
    """One API key, for each kind of client. `http` is for what no client would send or show."""

    def __init__(self, org, role=CRAWLER):
        self.org = org
        self.key = ok(org.post("/api-keys", json={"name": "scraping", "role": role}))["key"]
        self.sync = Firecrawl(api_key=self.key, api_url=org.server)
        self.v1 = V1FirecrawlApp(api_key=self.key, api_url=org.server)
        self.awaited = _Awaited(self)
        headers = {"Authorization": f"Bearer {self.key}"}
        self.http = httpx.Client(
            base_url=org.server, headers=headers, timeout=120, trust_env=False, verify=False
        )

    def new_async(self):
        return AsyncFirecrawl(api_key=self.key, api_url=self.org.server)

    def ended(self, path):
        """What a job's status route says once the job has ended."""
        where = {"_id": path.rpartition("/")[2], "status": {"$ne": "scraping"}}
        return eventually(
            lambda: (it := ok(self.http.get(path)))["status"] != "scraping" and it,
            sign=lambda: may_have(self.org.server, "jobs", where),
        )


class _Awaited:
    """The async client behind plain calls, so that one test serves both."""

    def __init__(self, scraping):
        self._scraping = scraping

    def __getattr__(self, name):
        async def call(*arguments, **options):
            client = self._scraping.new_async()
            inner = client._v2_client
            try:
                result = (getattr(client, name, None) or getattr(inner, name))(
                    *arguments, **options
                )
                return await result if inspect.isawaitable(result) else result
            finally:
                await inner.async_http_client.close()

        return lambda *arguments, **options: asyncio.run(call(*arguments, **options))


def failure(reply):
    body = reply.json()
    assert body["success"] is False, body
    assert body["error"]
    return reply.status_code, body["code"]
