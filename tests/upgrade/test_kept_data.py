"""What each release stored, opened by this code. `make_kept_data` says what that is."""

import json
import lzma
import shutil
import subprocess
from datetime import UTC, datetime
from uuid import UUID

import pytest

from crawlyard.domain.ownership import all_schemas
from tests.support.client import Client, Crawl, ok
from tests.support.instance import COMMAND, Instance
from tests.support.reports import checked_report
from tests.support.site import page
from tests.support.waiting import eventually
from tests.upgrade.kept_data import KEPT, kept_site, replies, url

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
LASTING_TASKS = ("expire_job", "expire_snapshot")
CHANGING_FIELDS = ("expireAt", "lastUsed")
RECOUNTED_FIELDS = ("pageCount", "uniquePageCount", "topPageHosts")
"""The first release counted failed pages in these."""


def differences(now, then, path=""):
    """Where a reply has lost or changed something. Later releases may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        if "done" in then and "failed" in now:
            now = now | {"done": now["done"] + now["failed"]}
        for name in then.keys() - CHANGING_FIELDS - set(RECOUNTED_FIELDS):
            yield from differences(now.get(name, "<missing>"), then[name], f"{path} {name}")
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for at, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{path} {at}")
    elif now != then:
        yield f"{path}: was {then!r:.300}, is {now!r:.300}"


def markdown_of(crawl):
    lines = map(json.loads, crawl.get("/markdown.jsonl").text.splitlines())
    return {it["metadata"]["url"]: it.get("markdown") or it["metadata"]["error"] for it in lines}


def encrypted_fields(value, path=()):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from encrypted_fields(inner, (*path, name))
    elif isinstance(value, list):
        for inner in value:
            yield from encrypted_fields(inner, path)
    elif isinstance(value, str) and value.startswith("gAAAAA"):  # As every Fernet token does.
        yield ".".join(path)


def check_declarations(database):
    """Each collection is declared, with the fields in which it has encrypted text."""
    declared = {it.name: it for it in all_schemas()}
    for name in database.list_collection_names():
        secret = tuple(f"{it}." for it in declared[name].encrypted)
        found = set(encrypted_fields(list(database[name].find())))
        assert {it for it in found if not f"{it}.".startswith(secret)} == set(), name


def check_settled(stack, admin, said):
    org = admin.within(said["settled"]["org"])
    eventually(lambda: not ok(org.get("/search", params={"q": "otter"}))["indexing"])
    for token, then in ((admin.token, said["to_admin"]), (said["settled"]["key"], said["to_key"])):
        lost = list(differences(replies(stack.url, token, then), then))
        assert not lost, "\n".join(lost)
    check_recounted(org)
    assert Client.log_in(stack.url, said["settled"]["member"]).within(org.id).items("/crawls")


def check_recounted(org):
    crawls = [Crawl(org, it["id"]) for it in org.items("/crawls") if it["fileCount"]]
    for crawl in crawls:
        checked_report(crawl)
    assert ok(org.get("/metrics"))["pageCount"] == 14
    eventually(lambda: org.items("/collections")[0]["uniquePageCount"] == 7)
    assert org.items("/collections")[0]["pageCount"] == 7

    def named_failures(crawl):
        return sum(it["count"] for it in crawl.info()["concerns"] if it["code"] == "failed_pages")

    failed = [it.info()["stats"]["failed"] for it in crawls]
    eventually(lambda: any(failed) and [named_failures(it) for it in crawls] == failed)


def check_busy(org, busy, held, database, site):
    """The runs and the tasks that were under way come to their ends."""
    slow = Crawl(org, busy["slow"])
    pictured = slow.pages(url=url("/slow/pictured"))[0]["id"]
    assert "lazy dog" in slow.get(f"/pages/{pictured}/markdown").text
    held.release()
    steps = [f"/slow/{it}" for it in ("", "pictured", "held", *range(20))]
    assert slow.wait().paths() == sorted(steps)
    texts = markdown_of(slow)
    assert "Served later" in texts.pop(url("/slow/held"))
    assert ["lazy dog" in it for it in texts.values()] == [True] * 22, texts

    with Client(org.server, busy["key"]) as key:
        for job in (org.server + it for it in busy["jobs"]):
            eventually(lambda job=job: ok(key.get(job))["status"] != "scraping")
            first, second = (it["markdown"] for it in ok(key.get(job))["data"])
            assert ("lazy dog" in first, "Served later" in second) == (True, True)
    patching = Crawl(org, busy["patching"])
    patching.wait_for_patch()
    assert patching.paths() == ["/added", "/one"]
    Crawl(org, busy["replayed"]).wait_for_qa(busy["qa"])
    assert org.items(f"/crawls/{busy['replayed']}/qa/{busy['qa']}/pages")[0]["qa"]["textMatch"] == 1
    eventually(lambda: org.workflow(busy["scheduled"])["lastCrawlState"] == "complete")

    eventually(lambda: not database.tasks.find_one({"kind": {"$nin": LASTING_TASKS}}))
    assert ok(org.get(f"/collections/{busy['collection']}"))["uniquePageCount"] == 1
    assert [it["success"] for it in org.items("/webhooks")] == [True]
    assert any(b"crawl.completed" in it.body for it in site.requests if it.path == "/hook")


def check_further_work(org, settled, kept, site):
    """What was settled can be resumed, patched, replayed, logged in with and uploaded."""
    paused, patched, rendered = (
        Crawl(org, settled[it]) for it in ("paused", "patched", "rendered")
    )
    ok(paused.post("/resume"))
    ok(patched.post("/patch", json={"urls": [url("/river/gone"), url("/river/otter")]}))
    qa = ok(rendered.post("/qa/start"))["started"]
    org.crawl(url("/members"), workflow={"profileid": settled["profile"]})
    assert paused.wait().paths() == ["/paused/", "/paused/later"]
    assert "lazy dog" in markdown_of(paused)[url("/paused/")]

    def sent(header, path):
        return next(it for it in site.requests if it.path == path).headers[header]

    assert sent("Cookie", "/members") == "member=kept"
    assert sent("Authorization", "/paused/later") == "Basic bWU6cGFzc3dvcmQ="  # me:password

    patched.wait_for_patch()
    texts = markdown_of(patched)
    for path, text in {"gone": "Served later", "otter": "Served later", "broken": "Mended"}.items():
        assert text in texts[url(f"/river/{path}")]
    rendered.wait_for_qa(qa)
    scores = [it["qa"]["textMatch"] for it in org.items(f"/crawls/{rendered.id}/qa/{qa}/pages")]
    assert scores == [1, 1]

    subprocess.run([*COMMAND, "verify", kept / "export.wacz"], check=True)
    upload = ok(org.upload((kept / "export.wacz").read_bytes()))["id"]
    assert len(org.items(f"/uploads/{upload}/pages")) == 2


def collections_naming(database, *owners):
    """Found by looking at every value, so that a wrong declaration cannot hide a row."""
    names = database.list_collection_names()
    dumps = {it: repr(list(database[it].find())) for it in names}
    return {name for name, dump in dumps.items() if any(it in dump for it in owners)}


def check_deletion(stack, admin, said, database):
    def await_tasks():
        database.tasks.update_many({}, {"$set": {"due": LONG_AGO}})
        eventually(lambda: not database.tasks.find_one())

    orgs = [admin.within(said[it]["org"]) for it in ("settled", "busy")]
    await_tasks()
    assert not database.jobs.find_one()
    assert not database.snapshots.find_one()

    # The settled organisation is emptied item by item, and the busy one goes with all it has.
    items = [it["id"] for it in orgs[0].items("/all-crawls")]
    runs = [it["_id"] for it in database.runs.find({"org_id": UUID(orgs[0].id)})]
    ok(orgs[0].post("/all-crawls/delete", json={"crawl_ids": items}))
    await_tasks()
    histories = {"audit_entries", "notifications", "replies"}
    assert collections_naming(database, *items, *runs, said["busy"]["deleted"]) <= histories
    assert stack.stored_objects(orgs[0].id) == {}

    for org in orgs:
        ok(admin.delete(f"/orgs/{org.id}"))
    await_tasks()
    gone = [*(it.id for it in orgs), said["busy"]["deleted_org"]]
    assert collections_naming(database, *gone) == {"former_members"}
    assert [stack.stored_objects(it) for it in gone] == [{}, {}, {}]


def files_of(stack):
    return [it for it in stack.data_dir.rglob("*") if it.is_file()]


@pytest.mark.large
@pytest.mark.parametrize("kept", sorted(KEPT.iterdir()), ids=lambda it: it.name)
def test_a_data_directory_opens_whole_and_its_work_goes_on(kept, tmp_path):
    said = json.loads(lzma.decompress((kept / "said.json.xz").read_bytes()))
    with kept_site() as (site, settings):
        stack = Instance(tmp_path, **settings)
        shutil.unpack_archive(kept / "data.tar.xz", stack.data_dir)
        before = b"".join(it.read_bytes() for it in files_of(stack))
        site.fallback, held = page(extra="Served later"), site.hold("/slow/held")
        with stack, stack.database() as database:
            # So that nothing depends on how today's date compares with that of the release.
            database.tasks.update_many(
                {"kind": {"$nin": LASTING_TASKS}}, {"$set": {"due": LONG_AGO}}
            )
            due = {"$set": {"next_run": LONG_AGO}}
            database.workflows.update_one({"_id": UUID(said["busy"]["scheduled"])}, due)
            admin = stack.admin()
            check_declarations(database)
            check_settled(stack, admin, said)
            check_further_work(admin.within(said["settled"]["org"]), said["settled"], kept, site)
            check_busy(admin.within(said["busy"]["org"]), said["busy"], held, database, site)
            check_deletion(stack, admin, said, database)
    assert "Traceback" not in stack.output, stack.output[-20_000:]

    # The key is the one that was there before, and not even the oplog has it any more.
    key_file = stack.data_dir / "secret.key"
    key = key_file.read_bytes().strip()
    assert key in before
    holders = {it.name for it in files_of(stack) if key in it.read_bytes()}
    # MongoDB has no way to clear the free blocks of its history store, but it soon reuses them.
    assert holders - {"WiredTigerHS.wt"} == {key_file.name}
    assert key_file.stat().st_mode & 0o777 == 0o600
