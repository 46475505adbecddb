"""A collection's deduplication index follows its members and workflows, whatever overtakes what."""

import json
from collections import defaultdict
from uuid import uuid4

import pytest

from crawlyard.actions.collections import index_building
from crawlyard.actions.collections.catalog import CollectionCatalog
from crawlyard.actions.collections.changes import CollectionIn
from crawlyard.actions.collections.index_building import IndexBuilding
from crawlyard.actions.collections.index_counting import repeats_in
from crawlyard.actions.collections.index_service import IndexService
from crawlyard.actions.collections.service import CollectionService
from crawlyard.actions.crawls.start import CrawlStarts
from crawlyard.actions.files.dedupe_index import DedupeIndex
from crawlyard.actions.workflows.defaults import CrawlingDefaults, WorkflowDefaults
from crawlyard.actions.workflows.drafts import WorkflowDraft
from crawlyard.actions.workflows.service import WorkflowService
from crawlyard.archive.cdxj import lines_for
from crawlyard.archive.digests import payload_digest
from crawlyard.archive.index import parse_entry
from crawlyard.clock import after
from crawlyard.domain.collections.index_counts import COUNTED_CRAWLS, IndexCountStore
from crawlyard.domain.items.item import DedupeStats, Item
from crawlyard.domain.items.store import ItemFilter, ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.domain.tasks.payloads import BuildDedupeIndex, DropDedupeIndex
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Forbidden, Invalid, NotFound
from crawlyard.protocol.states import State
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Window
from tests.support.tenant import Tenant, refused


class Indexed:
    """Stands for the payloads' index, which needs a bucket. `before` overtakes a call."""

    def __init__(self):
        self.items, self.before = set(), defaultdict(list)

    async def _overtake(self, call):
        while self.before[call]:
            await self.before[call].pop(0)()

    async def add_item(self, org_id, item_id, scope):
        await self._overtake("add_item")
        self.items.add(item_id)

    async def keep_only(self, org_id, scope, item_ids):
        self.items &= set(item_ids)

    async def drop(self, org_id, scope):
        await self._overtake("drop")
        self.items.clear()


class Shelf:
    """A collection, and what a member or a controller does with it."""

    def __init__(self, tenant, collection_id):
        self.tenant, self.id = tenant, collection_id

    async def add(self, **fields):
        tenant = self.tenant
        own = {"id": uuid4().hex, "org_id": tenant.id, "user_id": tenant.admin.user_id}
        await tenant[ItemStore].add(item := Item(**own, state=State.COMPLETE, **fields))
        await tenant[CollectionService].add_items(tenant.admin, self.id, [item.id])
        return item.id

    async def remove(self, item_id):
        await self.tenant[CollectionService].remove_items(self.tenant.admin, self.id, [item_id])

    async def shown(self):
        return (await self.tenant[CollectionCatalog].get(self.tenant.admin, self.id)).collection

    async def index(self):
        return (await self.shown()).dedupe_index

    async def create_index(self):
        await self.tenant[IndexService].create(self.tenant.admin, self.id)

    async def purge_index(self):
        await self.tenant[IndexService].purge(await self.tenant.fresh(self.tenant.admin), self.id)

    async def delete_index(self, from_workflows=False):
        indexes = self.tenant[IndexService]
        await indexes.delete(self.tenant.admin, self.id, from_workflows=from_workflows)

    async def do_tasks(self):
        """Does each task to its end, and then once more, as after a controller's death."""
        tasks, building = self.tenant[TaskStore], self.tenant[IndexBuilding]
        handlers = {DropDedupeIndex: building.drop_index, BuildDedupeIndex: building.build_index}
        for payload, handler in handlers.items():
            while task := await tasks.claim_in_all_orgs(payload):
                while await handler(task) is not None:
                    pass
                assert await handler(task) is None
                await tasks.finish(task)


@pytest.fixture(autouse=True)
def indexed(monkeypatch):
    async def describe(*_):  # mongomock cannot run its pipeline.
        return {}

    monkeypatch.setattr(PageSummaries, "describe", describe)
    fake = Indexed()
    for name in ("add_item", "keep_only", "drop"):
        monkeypatch.setattr(DedupeIndex, name, getattr(fake, name))
    return fake


@pytest.fixture
async def shelf(tenant):
    made = await tenant[CollectionService].create(tenant.admin, CollectionIn(name="Shelf"))
    return Shelf(tenant, made)


async def stored(tenant, workflow):
    return await tenant[WorkflowStore].get(tenant.id, workflow.id)


async def test_a_removed_crawl_counts_until_a_purge(shelf, indexed):
    first = await shelf.add(file_size=100)
    await shelf.add(type="upload", file_size=7)
    await shelf.create_index()
    with refused("dedupe_index_not_ready", Invalid):
        await shelf.purge_index()
    await shelf.do_tasks()
    second = await shelf.add(file_size=10, dedupe_stats=DedupeStats(conserved_size=90))
    index = await shelf.index()
    assert (index.state, index.stats.update_progress) == ("importing", 0.5)
    assert (await shelf.shown()).total_size == 207
    await shelf.do_tasks()
    await shelf.remove(first)
    index = await shelf.index()
    assert (index.state, indexed.items) == ("ready", {first, second})
    assert (index.stats.total_crawls, index.stats.total_crawl_size) == (2, 110)
    assert (index.stats.removed_crawls, index.stats.removed_crawl_size) == (1, 100)

    await shelf.purge_index()
    assert (await shelf.index()).state == "purging"
    await shelf.do_tasks()
    index = await shelf.index()
    assert (index.state, indexed.items) == ("ready", {second})
    stats = index.stats
    assert (stats.total_crawls, stats.removed_crawls, stats.conserved_size) == (1, 0, 90)
    assert await shelf.tenant[Database][COUNTED_CRAWLS].count({}) == 1


async def test_a_crawl_that_joins_while_the_task_works_is_not_missed(shelf, indexed, monkeypatch):
    monkeypatch.setattr(index_building, "STEP_SECONDS", 0)
    await shelf.add()
    await shelf.add()
    await shelf.create_index()
    indexed.before["add_item"].append(shelf.add)
    await shelf.do_tasks()
    index = await shelf.index()
    assert (index.state, index.stats.total_crawls, len(indexed.items)) == ("ready", 3, 3)


async def test_an_index_that_is_deleted_while_it_is_built_leaves_nothing(shelf, indexed):
    await shelf.add()
    await shelf.create_index()
    indexed.before["add_item"] += [shelf.delete_index, shelf.do_tasks]
    await shelf.do_tasks()
    assert (await shelf.index(), indexed.items) == (None, set())
    assert await shelf.tenant[Database][COUNTED_CRAWLS].count({}) == 0


async def test_an_index_that_is_made_again_while_it_is_dropped_is_whole(shelf, indexed):
    item_id = await shelf.add()
    await shelf.create_index()
    await shelf.do_tasks()
    await shelf.delete_index()
    indexed.before["drop"] += [shelf.create_index, shelf.do_tasks]
    await shelf.do_tasks()
    assert ((await shelf.index()).state, indexed.items) == ("ready", {item_id})


async def test_refusals_and_audit_entries(tenant, shelf):
    for call in (shelf.purge_index, shelf.delete_index):
        with refused("no_dedupe_index", NotFound):
            await call()
    await shelf.create_index()
    with refused("index_already_exists", Invalid):
        await shelf.create_index()
    with refused("not_allowed_while_dedupe_index_exists", Invalid):
        await tenant[CollectionService].delete(tenant.admin, shelf.id)
    await shelf.do_tasks()
    await shelf.purge_index()
    await shelf.delete_index()
    for action in ("create", "purge", "delete"):
        [entry] = await tenant.audit_log(f"{action}_dedupe_index")
        assert entry.details["coll_id"] == str(shelf.id)
    await tenant.set_read_only()
    with refused("org_set_to_read_only", Forbidden):
        await shelf.purge_index()


async def test_an_index_that_a_crawl_uses_is_neither_purged_nor_deleted(tenant, shelf):
    await tenant.new_workflow(dedupe_coll_id=shelf.id, run_now=True)
    await shelf.do_tasks()
    assert (await shelf.index()).state == "crawling"
    with refused("dedupe_index_not_ready", Invalid):
        await shelf.purge_index()
    with refused("dedupe_index_is_in_use", Invalid):
        await shelf.delete_index()


async def test_a_workflow_joins_the_collection_and_gives_it_an_index(tenant, shelf):
    async def change(**fields):
        await tenant[WorkflowService].update(tenant.admin, workflow.id, WorkflowDraft(fields))
        now = await stored(tenant, workflow)
        return now.dedupe_coll_id, now.auto_add_collections

    workflow = await tenant.new_workflow()
    assert await change(dedupe_coll_id=shelf.id) == (shelf.id, [shelf.id])
    assert await shelf.index()
    assert await change(auto_add_collections=[]) == (shelf.id, [shelf.id])
    assert await change(dedupe_coll_id=None) == (None, [shelf.id])
    await change(dedupe_coll_id=shelf.id)
    await shelf.delete_index(from_workflows=True)
    assert await change() == (None, [shelf.id])

    other = await Tenant.create(tenant.wiring)
    with refused("invalid_collection_id", Invalid):
        await other.new_workflow(dedupe_coll_id=shelf.id)
    with refused("invalid_collection_id", Invalid):
        await other[WorkflowDefaults].change(other.admin, CrawlingDefaults(dedupeCollId=shelf.id))


async def test_a_scheduled_crawl_makes_a_deleted_index_again(tenant, shelf):
    workflow = await tenant.new_workflow(dedupe_coll_id=shelf.id, schedule="@daily")
    await shelf.delete_index()
    await tenant[WorkflowStore].update(tenant.id, workflow.id, next_run=after(-1))
    await tenant[CrawlStarts].fire_schedule(await stored(tenant, workflow))
    assert await shelf.index()


async def test_defaults_apply_until_their_collection_is_deleted(tenant, shelf):
    defaults = CrawlingDefaults(dedupeCollId=shelf.id, dedupe="org")
    await tenant[WorkflowDefaults].change(tenant.admin, defaults)
    made = await stored(tenant, await tenant.new_workflow())
    assert (made.dedupe_coll_id, made.auto_add_collections) == (shelf.id, [shelf.id])
    assert made.config.dedupe == "org"
    without = await tenant.new_workflow(dedupe_coll_id=None)
    assert (await stored(tenant, without)).dedupe_coll_id is None

    await shelf.delete_index()
    await tenant[CollectionService].delete(tenant.admin, shelf.id)
    assert (await stored(tenant, made)).dedupe_coll_id is None
    assert (await tenant.org()).crawling_defaults["dedupeCollId"] is None


async def test_a_stored_default_that_names_no_collection_is_passed_over(tenant):
    await tenant[OrgStore].update(tenant.id, crawling_defaults={"dedupeCollId": str(uuid4())})
    assert (await stored(tenant, await tenant.new_workflow())).dedupe_coll_id is None


async def test_items_are_filtered_by_what_they_require(tenant, shelf):
    old = await shelf.add(required_by_crawls=["new"])
    new = await shelf.add(requires_crawls=["old"], dedupe_coll_id=shelf.id)
    for wanted, expected in [
        ({"dedupe_coll_id": shelf.id}, [new]),
        ({"requires_crawls": ["old", "other"]}, [new]),
        ({"required_by_crawls": ["new"]}, [old]),
        ({"has_requires_crawls": True}, [new]),
        ({"has_requires_crawls": False}, [old]),
        ({"has_required_by_crawls": True, "requires_crawls": ["old"]}, []),
    ]:
        found = await tenant[ItemStore].crawls(tenant.id, ItemFilter(**wanted), Window(), 9)
        assert ([it.id for it in found.entries], found.total) == (expected, len(expected))


async def test_a_digest_is_new_to_one_file_however_often_it_is_counted(tenant):
    add, index_id, first = tenant[IndexCountStore].add_digests, uuid4(), uuid4()
    assert await add(tenant.id, index_id, first, ["a"]) == {"a"}
    assert await add(tenant.id, index_id, first, ["a", "b"]) == {"a", "b"}
    assert await add(tenant.id, index_id, uuid4(), ["b", "c"]) == {"c"}
    assert await add(tenant.id, uuid4(), uuid4(), ["a"]) == {"a"}


def test_each_response_counts_once_and_no_copy_counts():
    empty = payload_digest([])
    records = [
        ("http://a.test/two/keys/", "a", {}),
        ("http://a.test/again", "a", {}),
        ("http://a.test/seen", "b", {"mime": "warc/revisit"}),
        ("http://a.test/seen", "b", {"carried": True}),
        ("http://a.test/again", "c", {"readable": True}),
        ("urn:text:http://a.test/", "d", {}),
        ("http://a.test/moved", empty, {"status": 301}),
    ]
    lines = []
    for number, (url, digest, more) in enumerate(records):
        entry = {"url": url, "ts": "2026", "digest": digest, "mime": "text/html", "status": 200}
        written = lines_for(entry | {"offset": number * 50, "length": 50}, "data.warc.gz", 0)
        for key, time, fields in (it.split(b" ", 2) for it in written):
            marked = json.dumps(json.loads(fields) | more).encode()
            lines.append(parse_entry(b" ".join([key, time, marked])))
    assert len(lines) > len(records)
    found = {it.digest: (it.urls, it.stored_size) for it in repeats_in(lines, None)}
    assert found == {"a": (2, 100), "b": (1, 0), empty: (1, 0)}
