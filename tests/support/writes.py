"""The kinds of write that the API takes, and a client that sends many of them at once."""

import asyncio
from dataclasses import dataclass
from itertools import cycle
from uuid import uuid4

import aiohttp

from tests.support.client import CRAWLER, new_address, ok
from tests.support.made_archives import Draft

SEED = "http://a.test:9/"


@dataclass
class Call:
    path: str
    body: dict | bytes | None = None
    method: str = "POST"
    key: str | None = None
    """An API key, in place of the organisation's own token."""


@dataclass
class Outcome:
    status: int
    body: dict
    retry_after: str | None


def send(org, calls, *, at_once=True, servers=None):
    """Gives each call's outcome. Several `servers` get the calls in turn."""

    async def send_all():
        async with new_session() as session:
            urls = cycle(servers or [org.server])
            sendings = [send_one(session, next(urls), org, call) for call in calls]
            return await asyncio.gather(*sendings) if at_once else [await it for it in sendings]

    return asyncio.run(send_all())


def new_session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


async def send_one(session, server, org, call):
    path = call.path if call.path.startswith("/v2/") else f"/api/orgs/{org.id}{call.path}"
    body = {"data" if isinstance(call.body, bytes) else "json": call.body}
    headers = {"Authorization": f"Bearer {call.key or org.token}"}
    async with session.request(call.method, server + path, headers=headers, **body) as reply:
        return Outcome(reply.status, await reply.json(), reply.headers.get("Retry-After"))


def new_collection():
    return Call("/collections", {"name": str(uuid4())})


def _new_workflow(**fields):
    config = {"seeds": [{"url": SEED}], "renderer": "http"}
    return Call("/crawlconfigs/", {"name": str(uuid4()), "config": config, **fields})


def _new_upload():
    return Call("/uploads/stream?filename=a.wacz", Draft().wacz(), "PUT")


def _ids(org, calls):
    return [it.body["id"] for it in send(org, calls)]


def _uploads(org, count):
    """Each takes a process to check, so those that the organisation has are used again."""
    ids = [it["id"] for it in org.items("/uploads")][:count]
    return ids + _ids(org, [_new_upload() for _ in range(count - len(ids))])


def _starts(org, count):
    org.set_quotas(maxConcurrentCrawls=1)
    workflows = _ids(org, [_new_workflow() for _ in range(count)])
    return [Call(f"/crawlconfigs/{it}/run") for it in workflows]


def _batches(org, count):
    org.set_quotas(maxConcurrentCrawls=1)
    return [Call("/v2/batch/scrape", {"urls": [SEED]}, key=org.new_key(CRAWLER).token)] * count


def _edits(org, count):
    path = f"/crawlconfigs/{ok(org.add_workflow(SEED))['id']}"
    return [Call(path, {"name": str(uuid4())}, "PATCH") for _ in range(count)]


def _additions(org, count):
    path = f"/collections/{org.collect()}/add"
    return [Call(path, {"crawlIds": [it]}) for it in _uploads(org, count)]


def _each(make):
    return lambda _, count: [make() for _ in range(count)]


KINDS = {
    "collections": _each(new_collection),
    "workflows": _each(_new_workflow),
    "edits of one workflow": _edits,
    "API keys": _each(lambda: Call("/api-keys", {"name": "key", "role": CRAWLER})),
    "invitations": _each(lambda: Call("/invite", {"email": new_address(), "role": CRAWLER})),
    "quotas": _each(lambda: Call("/quotas", {"maxPagesPerCrawl": 5})),
    "settings": _each(lambda: Call("/webhook-secret")),
    "seed files": _each(lambda: Call("/files/seedFile?filename=a.txt", SEED.encode(), "PUT")),
    "uploads": _each(_new_upload),
    "tags": lambda org, count: [
        Call(f"/uploads/{it}", {"tags": ["new"]}, "PATCH") for it in _uploads(org, count)
    ],
    "additions to one collection": _additions,
    "deletions": lambda org, count: [
        Call("/uploads/delete", {"crawl_ids": [it]}) for it in _uploads(org, count)
    ],
    "crawl starts": _starts,
    "batch scrapes": _batches,
}
"""Each prepares an organisation, and gives so many calls for it."""
