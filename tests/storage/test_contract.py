"""The whole life of a crawl, on each S3 server."""

import random
import subprocess
import sys
from contextlib import closing
from uuid import uuid4

import pytest

from crawlyard.clock import after
from crawlyard.storage.objects import ObjectCutShort, ObjectMissing, ObjectStore
from tests.support.archives import Download, assert_whole
from tests.support.client import ok
from tests.support.instance import environment
from tests.support.site import Reply, page
from tests.support.waiting import eventually

OUTSIDE = [pytest.param(it, marks=pytest.mark.outside) for it in ("garage", "minio", "seaweedfs")]
pytestmark = pytest.mark.parametrize("server", ["strict", *OUTSIDE], indirect=True)

DYING_WRITER = """
import asyncio, os, sys
from pathlib import Path
from crawlyard.storage.objects import ObjectStore

def chunks():
    yield from [bytes(2**20)] * 25
    os._exit(9)

objects = ObjectStore(sys.argv[1], Path(sys.argv[3]) if sys.argv[3] else None)
asyncio.run(objects.check())
objects.write(sys.argv[2], chunks())
"""


@pytest.fixture
async def objects(server, monkeypatch):
    for name, value in {"AWS_EC2_METADATA_DISABLED": "true", **server.environment}.items():
        monkeypatch.setenv(name, value)
    with closing(ObjectStore(server.url, server.settings.get("ca_bundle"))) as store:
        await store.check()
        yield store


def die_while_writing(server, key):
    argv = [sys.executable, "-c", DYING_WRITER, server.url, key]
    argv.append(server.settings.get("ca_bundle", ""))
    assert subprocess.run(argv, env=environment() | server.environment).returncode == 9
    assert server.unfinished(key)


def test_a_crawl_is_stored_downloaded_uploaded_and_deleted(server, org, site, tmp_path):
    large = random.Random(1).randbytes(19 * 2**20 + 7)
    site.serve({"/": page("/next", "/large"), "/next": page()})
    site.serve({"/large": Reply(large, mime="application/octet-stream")})
    crawl = org.crawl(site.url())
    assert_whole(crawl, site, ["/", "/large", "/next"], tmp_path)
    eventually(lambda: list(server.objects(org.id).values()) == [org.info()["bytesStored"]])

    whole = crawl.get("/download").content
    for first, last in ((0, 0), (8 * 2**20 - 5, 16 * 2**20 + 5), (len(whole) - 9, len(whole) - 1)):
        part = crawl.get("/download", headers={"Range": f"bytes={first}-{last}"})
        assert (part.status_code, part.content == whole[first : last + 1]) == (206, True)

    pieces = (whole[at : at + 999_983] for at in range(0, len(whole), 999_983))
    upload = ok(org.upload(pieces))["id"]
    again = Download(org.get(f"/uploads/{upload}/download").content)
    assert again.captures[site.url("/large")].body == large

    ok(org.post("/all-crawls/delete", json={"crawl_ids": [crawl.id, upload]}))
    eventually(lambda: server.objects(org.id) == {})
    assert server.objects(f"unfinished/{org.id}") == {}


def test_the_sweep_takes_a_segment_that_came_too_late(server, platform, org):
    late, foreign = f"{org.id}/segments/ended/{uuid4().hex}.0", f"{uuid4()}/segments/ended/1.0"
    for key in (late, foreign):
        server.s3.put_object(**server.at(key), Body=b"late")
    platform.role("controller").kill()  # The next one sweeps as it starts.
    eventually(lambda: late not in server.objects(org.id))
    assert foreign in server.objects(foreign)


def test_a_dead_writers_parts_go_with_their_organisation(server, org):
    die_while_writing(server, key := f"{org.id}/files/item/1/dead.wacz")
    ok(org.delete(f"{org.server}/api/orgs/{org.id}"))
    eventually(lambda: not server.unfinished(key) and not server.objects(f"unfinished/{org.id}"))


async def test_an_upload_is_abandoned_only_when_it_is_old_enough(server, objects):
    folder = f"{uuid4()}/"
    die_while_writing(server, key := f"{folder}files/dead.wacz")
    await objects.abort_uploads(f"{folder}public/")
    await objects.abort_uploads(folder, after(-3600))
    assert server.unfinished(key)
    await objects.abort_uploads(folder, after(60))
    assert not server.unfinished(key)


async def test_what_is_missing_is_told_from_an_outage(objects):
    key = f"{uuid4()}/é +%20 name"
    assert await objects.size(key) is None
    with pytest.raises(ObjectMissing):
        list(objects.read(key, 0, 1))
    await objects.delete([key])

    objects.write(key, [b"12345"])
    assert (await objects.size(key), await objects.listed_size(key)) == (5, 5)
    for start, stop in ((0, 6), (5, 6)):
        with pytest.raises(ObjectCutShort):
            list(objects.read(key, start, stop))
    await objects.delete([key])
    assert await objects.size(key) is None
