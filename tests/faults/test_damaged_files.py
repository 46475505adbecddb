"""The bucket loses or changes a WACZ after it was sealed."""

import asyncio
import hashlib
import io
import json
import random
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from uuid import UUID

import httpx
import pytest

from crawlyard.actions.files import checked_stream
from crawlyard.actions.files.damage import FileDamage
from crawlyard.archive.multi_wacz import Span
from crawlyard.cli.remote import Login, logged_in
from crawlyard.clock import now
from crawlyard.errors import SetupError
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import ObjectStore, ObjectStoreError
from tests.support.archives import Download
from tests.support.client import ok, refusal
from tests.support.damage import DAMAGE, damage_object, damaged, flip, keys_in
from tests.support.services import with_only
from tests.support.site import Reply, Site, page
from tests.support.waiting import eventually

LARGE = 6 * 2**20
"""More than the api reads before it answers."""


@pytest.fixture(scope="module")
def two_files(admin):
    """A small file and a large one. Each test leaves them whole."""
    site, org = Site(), admin.new_org()
    large = Reply(random.Random(1).randbytes(LARGE), mime="image/png")
    site.serve({"/": page(title="First"), "/more": page(extra="<img src=/large>"), "/large": large})
    crawl = org.crawl(site.url())
    crawl.patch(urls=[site.url("/more")])
    site.close()
    crawl.collection = org.collect(crawl.id)
    yield crawl
    org.close()


def files_of(stack, crawl):
    files = ok(crawl.get("/replay.json"))["resources"]
    keys = {it.rpartition("/")[2]: it for it in keys_in(stack, crawl.org, "files")}
    return [SimpleNamespace(**it, key=keys[it["name"]], url=stack.url + it["path"]) for it in files]


def marks(crawl):
    return [(it["name"], it["problem"]) for it in crawl.info()["damagedFiles"]]


def assert_names(reply, name):
    assert refusal(reply) == (500, "file_damaged")
    assert name in reply.json()["message"]


def received_before_the_break(client, url, **headers):
    with pytest.raises(httpx.RemoteProtocolError), client.stream("GET", url, headers=headers) as it:
        it.read()
    return it.num_bytes_downloaded, it.headers["ETag"]


def ways_to(crawl, file):
    return {
        "item": f"/crawls/{crawl.id}/download",
        "collection": f"/collections/{crawl.collection}/download",
        "link": file.url,
    }


@pytest.mark.parametrize("way", ["item", "collection", "link"])
@pytest.mark.parametrize("problem", DAMAGE)
def test_a_damaged_file_is_named_and_marked_until_it_is_restored(stack, two_files, problem, way):
    crawl, org = two_files, two_files.org
    file = files_of(stack, crawl)[0 if problem == "changed" else 1]
    url = ways_to(crawl, file)[way]
    whole = org.get(url).content
    with damaged(stack, file.key, problem):
        assert_names(org.get(url), file.name)
        assert marks(crawl) == [(file.name, problem)]
        assert org.items("/all-crawls")[0]["damagedFiles"] == crawl.info()["damagedFiles"]
        assert org.head(url).status_code == 500
        assert_names(org.get(file.url, headers={"Range": "bytes=0-9"}), file.name)
    assert org.get(url).content == whole
    assert marks(crawl) == []


@pytest.mark.parametrize(
    ("way", "headers"),
    [("item", {}), ("collection", {}), ("link", {}), ("link", {"Range": "bytes=0-"})],
)
def test_a_download_with_wrong_bytes_breaks_off_and_cannot_be_resumed(
    stack, two_files, way, headers
):
    crawl, org = two_files, two_files.org
    file = files_of(stack, crawl)[1]
    url = ways_to(crawl, file)[way]
    whole = org.get(url).content
    with damaged(stack, file.key, "changed"):
        count, etag = received_before_the_break(org, url, **headers)
        assert marks(crawl) == [(file.name, "changed")]
        rest = {"Range": f"bytes={count}-"}
        assert_names(org.get(url, headers=rest), file.name)
        assert_names(org.get(url, headers={**rest, "If-Range": etag}), file.name)
    # The client still holds the wrong bytes.
    assert refusal(org.get(url, headers=rest)) == (409, "download_expired")
    anew = org.get(url, headers={**rest, "If-Range": etag})
    assert (anew.status_code, anew.content) == (200, whole)
    resumed = org.get(url, headers={**rest, "If-Range": anew.headers["ETag"]})
    assert (resumed.status_code, resumed.content) == (206, whole[count:])


def test_a_resumed_download_is_checked_for_wrong_bytes_that_the_client_has(stack, two_files):
    org, url, file = (
        two_files.org,
        f"/crawls/{two_files.id}/download",
        files_of(stack, two_files)[1],
    )
    etag = org.head(url).headers["ETag"]
    with damaged(stack, file.key, "changed"), pytest.raises(httpx.HTTPError):
        org.get(url, headers={"Range": f"bytes={LARGE - 99}-", "If-Range": etag}).raise_for_status()
    assert marks(two_files) == [(file.name, "changed")]
    two_files.download()


async def test_bytes_trickle_while_a_resumed_download_is_checked(monkeypatch):
    monkeypatch.setattr(checked_stream, "KEEP_ALIVE_SECONDS", 0.01)
    data, may_go_on = b"0123456789", asyncio.Event()

    async def stream(_, start, stop):
        if start == 0:
            await may_go_on.wait()
        yield data[start:stop]

    stored = SimpleNamespace(stream=stream)
    damage = with_only(FileDamage, file_bytes=stored)
    streams = with_only(checked_stream.CheckedStreams, file_bytes=stored, file_damage=damage)
    file = SimpleNamespace(
        key="key",
        location=Location("default", "key"),
        size=10,
        sha256=hashlib.sha256(data).hexdigest(),
    )
    chunks = streams.stream([Span("key", 5, 10)], {"key": file}, True)
    assert [await anext(chunks), await anext(chunks)] == [b"5", b"6"]
    may_go_on.set()
    assert b"".join([it async for it in chunks]) == b"789"


async def test_the_command_line_gives_up_and_names_the_file(stack, two_files):
    org, file = two_files.org, files_of(stack, two_files)[1]
    with damaged(stack, file.key, "changed"), pytest.raises(SetupError, match=file.name):
        async with logged_in(Login(stack.url, token=org.token, org=org.id)) as remote:
            await remote.download(f"/crawls/{two_files.id}/download", io.BytesIO())
    assert marks(two_files) == [(file.name, "changed")]
    two_files.download()


def test_the_mark_goes_without_a_download(stack, two_files):
    file = files_of(stack, two_files)[0]
    with damaged(stack, file.key, "missing"):
        assert_names(two_files.get("/download"), file.name)
    with stack.database() as database:
        due = {"org_id": UUID(two_files.org.id), "kind": "recheck_file"}
        database.tasks.update_many(due, {"$set": {"due": now()}})
    eventually(lambda: not marks(two_files))


@pytest.mark.parametrize("problem", ["missing", "cut_short"])
def test_other_readers_name_the_file(stack, two_files, problem):
    crawl, file = two_files, files_of(stack, two_files)[0]
    with damaged(stack, file.key, problem):
        assert_names(crawl.get(f"/pages/{crawl.pages()[0]['id']}/markdown"), file.name)
        assert marks(crawl) == [(file.name, problem)]
        first, second = map(json.loads, crawl.get("/markdown.jsonl").text.splitlines())
        assert file.name in first["metadata"]["error"]
        assert "error" not in second["metadata"]
        assert_names(crawl.post("/qa/start"), file.name)
    crawl.download()


def test_a_changed_record_is_not_taken_for_one_that_was_never_captured(stack, org, site):
    crawl = org.crawl(site.serve({"/": page(extra=random.Random(1).randbytes(40_000).hex())}))
    [file] = files_of(stack, crawl)
    damage_object(stack, file.key, lambda data: flip(data, 20_000))
    assert_names(crawl.get(f"/pages/{crawl.pages()[0]['id']}/markdown"), file.name)
    assert_names(crawl.get("/download", params={"preferSingleWACZ": True}), file.name)


def public_download(org, crawl):
    collection = org.collect(crawl.id, access="public", allowPublicDownload=True)
    slug = ok(org.get(f"/collections/{collection}"))["slug"]
    return f"/public/orgs/{org.info()['slug']}/collections/{slug}/download"


def test_a_damaged_public_copy_is_made_again(stack, org, site, anonymous):
    crawl = org.crawl(site.serve({"/": page()}))
    [file], url = files_of(stack, crawl), public_download(org, crawl)
    for damage in DAMAGE.values():
        assert site.url() in Download(anonymous.get(url).content).captures
        [key] = keys_in(stack, org, "public")
        damage_object(stack, key, damage)
        assert_names(anonymous.get(url), file.name)
    assert marks(crawl) == []


def test_no_public_copy_is_made_of_wrong_bytes(stack, org, site, anonymous):
    crawl = org.crawl(site.serve({"/": page()}))
    [file] = files_of(stack, crawl)
    with damaged(stack, file.key, "changed"):
        url = public_download(org, crawl)
        assert_names(anonymous.get(url), file.name)
        assert (marks(crawl), keys_in(stack, org, "public")) == ([(file.name, "changed")], [])
    crawl.download()
    assert site.url() in Download(anonymous.get(url).content).captures


def test_a_damaged_snapshot_is_taken_again(stack, org, site):
    site.serve({"/": page("/next")})
    site.hold("/next")
    crawl = org.start(site.url()).wait_for_pages(1)
    for damage in DAMAGE.values():
        assert site.url() in crawl.download().captures
        name = ok(crawl.get("/replay.json", params={"partial": True}))["resources"][0]["name"]
        for key in keys_in(stack, org, "snapshots"):
            damage_object(stack, key, damage)
        assert_names(crawl.get("/download"), name)
    assert marks(crawl) == []


async def test_a_server_that_answers_404_to_everything_marks_no_file(site, monkeypatch):
    objects = ObjectStore(site.url("/bucket", "key:secret@127.0.0.1"))
    monkeypatch.setattr(
        BaseHTTPRequestHandler, "do_HEAD", lambda it: it.begin(None, 0, 404), raising=False
    )
    with closing(objects), pytest.raises(ObjectStoreError, match="ListObjects"):
        await with_only(FileDamage, storages=Storages(default=objects)).check_file(
            SimpleNamespace(
                key="file", location=Location("default", "file"), object_size=1, borrows=[]
            )
        )
