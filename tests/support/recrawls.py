"""A site that changes between crawls, and what must hold of every deduplicated crawl."""

import hashlib
import random
from uuid import UUID

from warcio.archiveiterator import ArchiveIterator

from tests.support.client import ok
from tests.support.site import Reply, page
from tests.support.waiting import eventually


def prose(seed, words=1500):
    """Text that compresses no better than real text, and begins with its seed."""
    chance = random.Random(seed)
    return f"{seed} " + " ".join(f"{chance.getrandbits(24):x}" for _ in range(words))


def article(seed, *links, extra=""):
    return page(*links, title=seed, extra=f"<p>{prose(seed)}</p>{extra}")


def picture(seed, size=20_000):
    return Reply(b"\x89PNG" + random.Random(seed).randbytes(size), mime="image/png")


def body_of(reply):
    return reply.body.encode() if isinstance(reply.body, str) else reply.body


class Changing:
    """Serves `replies` with ETags, and notes the status of each answer."""

    def __init__(self, site, replies=None):
        self.site, self.replies, self.statuses = site, replies or {}, {}
        self.url = site.url
        site.fallback = self._answer

    def bodies(self):
        return {self.url(path): body_of(it) for path, it in self.replies.items()}

    def _answer(self, handler):
        if (reply := self.replies.get(handler.path)) is None:
            return Reply("<title>Not found</title>", 404)
        headers = {"ETag": f'"{hashlib.md5(body_of(reply)).hexdigest()}"'} | reply.headers
        if headers["ETag"] and handler.headers["If-None-Match"] == headers["ETag"]:
            self.statuses[handler.path] = 304
            return Reply(status=304, mime=None, headers={"ETag": headers["ETag"]})
        self.statuses[handler.path] = reply.status
        return Reply(reply.body, reply.status, reply.mime, headers)


def workflow_of(org, url, dedupe="workflow", workflow=None, **config):
    return ok(org.add_workflow(url, config={"dedupe": dedupe, **config}, **workflow or {}))["id"]


def records_in(file):
    for name in file.members("archive/"):
        for record in ArchiveIterator(file.zip.open(name)):
            yield record, record.raw_stream.read()


def replayed(download):
    """Gives each URL's latest payload, with every revisit resolved within its own WACZ."""
    found = {}
    for file in download.files:
        originals = {}
        for record, payload in records_in(file):
            field = record.rec_headers.get_header
            url, date = field("WARC-Target-URI"), field("WARC-Date")
            if record.rec_type == "revisit":
                payload = originals[
                    field("WARC-Refers-To-Target-URI"), field("WARC-Refers-To-Date")
                ]
            elif record.rec_type not in ("response", "resource"):
                continue
            assert field("WARC-Payload-Digest") == f"sha256:{hashlib.sha256(payload).hexdigest()}"
            originals[url, date] = payload
            found[url] = max(found.get(url, ("", b"")), (date, payload))
    return {url: payload for url, (_, payload) in found.items()}


def revisits(download):
    """Gives the name of each revisit's profile, by URL."""
    return {
        it.rec_headers["WARC-Target-URI"]: it.rec_headers["WARC-Profile"].rpartition("/")[2]
        for file in download.files
        for it, _ in records_in(file)
        if it.rec_type == "revisit"
    }


def assert_holds(crawl, bodies):
    """The crawl's download has these payloads and no others, and every page its text."""
    download = crawl.download()
    assert {url: it for url, it in replayed(download).items() if url.startswith("http")} == bodies
    assert all(it["title"] in it["text"] for it in download.pages if it["status"] == 200)
    listed = ok(crawl.get("/replay.json"))["resources"]
    for resource, file in zip(listed, download.files, strict=False):
        assert resource["hash"] == hashlib.sha256(file.data).hexdigest()
    assert crawl.info()["fileSizeWithDeps"] == sum(len(it.data) for it in download.files)
    return download


def delete(*crawls):
    ok(crawls[0].org.post("/crawls/delete", json={"crawl_ids": [it.id for it in crawls]}))


def settled_size(stack, org, seconds=60):
    """Waits for the clearing up, and returns the bytes stored, which every total must match."""

    def is_idle():
        owned = {"org_id": UUID(org.id)}
        with stack.database() as database:
            clearing = {**owned, "kind": {"$in": ["trim_lender", "purge_item"]}}
            busy = database.runs.find_one({**owned, "needs_controller": True})
            return not (busy or database.tasks.find_one(clearing))

    eventually(is_idle, seconds)
    # A running crawl's snapshot is a passing copy, which is not charged.
    objects = stack.stored_objects(org.id)
    stored = sum(size for key, size in objects.items() if "/snapshots/" not in key)
    assert stored == org.info()["bytesStored"]
    assert stored == sum(it["fileSize"] for it in org.items("/crawls"))
    assert stored == sum(it["totalSize"] for it in org.items("/crawlconfigs"))
    return stored
