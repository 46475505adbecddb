"""Who may delete which item, what a read-only organisation may publish, and what is recorded."""

from uuid import uuid4

import pytest

from crawlyard.actions.collections.catalog import CollectionCatalog
from crawlyard.actions.collections.changes import CollectionChange, CollectionIn, PublicProfile
from crawlyard.actions.collections.gallery import GalleryService
from crawlyard.actions.collections.service import CollectionService
from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.items.contents import ItemContents
from crawlyard.actions.items.service import CrawlChange, ItemService
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.protocol.states import State
from crawlyard.storage.records import Window
from tests.support.tenant import refused

READ_ONLY = "org_set_to_read_only"


@pytest.fixture(autouse=True)
def no_page_totals(monkeypatch):
    """mongomock cannot run their pipeline, and these items have no pages."""

    async def describe(*_):
        return {}

    monkeypatch.setattr(PageSummaries, "describe", describe)


async def new_item(tenant, maker=None, kind="upload", **fields):
    user_id = (maker or tenant.admin).user_id
    own = {"id": uuid4().hex, "org_id": tenant.id, "user_id": user_id}
    item = Item(**own, type=kind, state=State.COMPLETE, **fields)
    await tenant[ItemStore].add(item)
    return item.id


async def new_collection(tenant, *item_ids, **fields):
    new = CollectionIn(name=uuid4().hex, crawlIds=list(item_ids), **fields)
    return await tenant[CollectionService].create(tenant.admin, new)


async def frozen_admin(tenant):
    await tenant.set_read_only()
    return await tenant.fresh(tenant.admin)


async def details_of(tenant, action):
    return [it.details for it in await tenant.audit_log(action)]


async def test_a_crawler_deletes_only_their_own_items_and_an_owner_anyones(tenant):
    crawler, owner = await tenant.new_member(Role.CRAWLER), await tenant.new_member(Role.OWNER)
    own, anothers = await new_item(tenant, crawler), await new_item(tenant, owner, "crawl")
    with refused("not_allowed"):
        await tenant[ItemService].delete_items(crawler, [own, anothers])
    assert len(await tenant[ItemStore].by_id(tenant.id, [own, anothers])) == 2
    assert (await tenant[ItemService].delete_items(crawler, [own])).count == 1
    others = [anothers, await new_item(tenant, crawler)]
    assert (await tenant[ItemService].delete_items(owner, others)).count == 2
    recorded = await details_of(tenant, "delete_items")
    assert sorted(it["crawl_ids"] for it in recorded) == sorted([[own], others])


async def test_a_deletion_takes_only_its_own_type_and_is_refused_if_that_is_none(tenant):
    items, admin = tenant[ItemService], tenant.admin
    crawl, upload = await new_item(tenant, kind="crawl"), await new_item(tenant)
    with refused("crawl_not_found"):
        await items.delete_crawls(admin, [upload])
    with refused("uploaded_crawl_not_found"):
        await items.delete_uploads(admin, [crawl])
    with refused("nothing_to_delete"):
        await items.delete_items(admin, [])
    assert [it.action for it in await tenant.audit_log()] == ["create_org"]
    assert (await items.delete_crawls(admin, [crawl, upload])).count == 1
    assert list(await tenant[ItemStore].by_id(tenant.id, [crawl, upload])) == [upload]


@pytest.mark.parametrize(
    ("stored", "change", "is_allowed"),
    [
        ({}, {"description": "For members"}, True),
        ({}, {"access": "unlisted"}, False),
        ({}, {"isPublic": True}, False),
        ({"access": "unlisted"}, {"access": "public"}, False),
        ({"access": "unlisted"}, {"caption": "News"}, False),
        ({"access": "unlisted"}, {"caption": "", "access": "unlisted"}, True),
        ({"access": "public"}, {"access": "unlisted"}, True),
        ({"access": "public"}, {"access": "private", "caption": "News"}, True),
        ({"access": "public"}, {"access": "public", "isPublic": False}, True),
        ({"access": "public"}, {"allowPublicDownload": False}, True),
        ({"access": "public", "allowPublicDownload": False}, {"allowPublicDownload": True}, False),
    ],
)
async def test_a_read_only_organisation_shows_visitors_nothing_new(
    tenant, stored, change, is_allowed
):
    collection_id = await new_collection(tenant, **stored)
    actor = await frozen_admin(tenant)
    updating = tenant[CollectionService].update(actor, collection_id, CollectionChange(**change))
    if is_allowed:
        await updating
    else:
        with refused(READ_ONLY):
            await updating
    assert len(await tenant.audit_log("update_collection")) == is_allowed


@pytest.mark.parametrize("kind", ARCHIVED)
@pytest.mark.parametrize("by_editing_the_item", [False, True])
async def test_a_read_only_organisation_moves_items_only_out_of_sight(
    tenant, kind, by_editing_the_item
):
    item_id = await new_item(tenant, kind=kind)
    public, private = (
        await new_collection(tenant, item_id, access="public"),
        await new_collection(tenant),
    )
    actor, collections = await frozen_admin(tenant), tenant[CollectionService]

    async def held_by():
        return set((await tenant[ItemStore].find(tenant.id, item_id)).collection_ids)

    async def toggle(collection_id):
        wanted = await held_by() ^ {collection_id}
        if by_editing_the_item:
            change = CrawlChange(collectionIds=list(wanted))
            await tenant[ItemService].update(actor, item_id, ARCHIVED, change)
        else:
            move = collections.add_items if collection_id in wanted else collections.remove_items
            await move(actor, collection_id, [item_id])

    for collection_id in (public, private):
        await toggle(collection_id)
        with refused(READ_ONLY):
            await toggle(collection_id)
    assert await held_by() == {private}


async def test_a_read_only_organisation_publishes_no_collection_home_page_or_gallery(tenant):
    collections, gallery = tenant[CollectionService], tenant[GalleryService]
    public = await new_collection(tenant, access="public")
    await gallery.set_profile(tenant.admin, PublicProfile(enablePublicProfile=True))
    actor = await frozen_admin(tenant)
    with refused(READ_ONLY):
        await collections.create(actor, CollectionIn(name="New", access="unlisted"))
    with refused(READ_ONLY):
        await collections.set_home_page(actor, public, None)
    with refused(READ_ONLY):
        await gallery.set_profile(actor, PublicProfile(publicDescription="News"))
    private = await collections.create(actor, CollectionIn(name="New"))
    await collections.set_home_page(actor, private, None)
    await gallery.set_profile(actor, PublicProfile(enablePublicProfile=False))
    with refused(READ_ONLY):
        await gallery.set_profile(
            await tenant.fresh(actor), PublicProfile(enablePublicProfile=True)
        )


async def test_visitors_get_no_tags_and_no_private_collection(tenant):
    item_id, gallery = await new_item(tenant, tags=["secret"]), tenant[GalleryService]
    public, private = (
        await new_collection(tenant, item_id, access="public"),
        await new_collection(tenant),
    )
    await gallery.set_profile(tenant.admin, PublicProfile(enablePublicProfile=True))
    for_members = await tenant[CollectionCatalog].get(tenant.admin, public)
    assert for_members.collection.tags == ["secret"]
    _, listed = await gallery.front_page(tenant.admin.org.slug, Window())
    views = [*listed.entries, await gallery.view(await gallery.by_id(tenant.id, public))]
    assert [(it.collection.id, it.collection.tags) for it in views] == [(public, [])] * 2
    with refused("collection_not_found"):
        await gallery.by_id(tenant.id, private)


async def test_only_the_superuser_reads_items_across_organisations(tenant):
    crawl_id, user = await new_item(tenant, kind="crawl"), await tenant.new_user()
    found = await tenant[ItemCatalog].crawl_in_any_org(tenant.superuser, crawl_id)
    assert found.org.id == tenant.id
    with refused("Not Allowed"):
        await tenant[ItemCatalog].crawl_in_any_org(user, crawl_id)
    with refused("Not Allowed"):
        await tenant[ItemCatalog].crawls_in_all_orgs(user, None, Window(), running_only=True)
    with refused("Not Allowed"):
        await tenant[ItemContents].details_in_any_org(user, crawl_id, ARCHIVED, partial=False)


async def test_changes_are_recorded_with_their_details(tenant):
    admin, collections, item_id = tenant.admin, tenant[CollectionService], await new_item(tenant)
    made = await collections.create(admin, CollectionIn(name="Mine"))
    await collections.update(admin, made, CollectionChange(isPublic=True, caption="Ours"))
    await collections.add_items(admin, made, [item_id])
    await collections.remove_items(admin, made, [item_id])
    await collections.delete(admin, made)
    await tenant[ItemService].update(admin, item_id, ARCHIVED, CrawlChange(tags=None, name="A"))
    await tenant[GalleryService].set_profile(admin, PublicProfile(publicDescription="Hello"))
    own = {"coll_id": str(made)}
    expected = {
        "create_collection": own | {"name": "Mine", "access": None},
        "update_collection": own | {"fields": ["access", "caption"], "access": "public"},
        "add_to_collection": own | {"crawl_ids": [item_id]},
        "remove_from_collection": own | {"crawl_ids": [item_id]},
        "delete_collection": own,
        "update_crawl": {"crawl_id": item_id, "fields": ["name", "tags"]},
        "set_public_profile": {"enabled": None},
    }
    for action, details in expected.items():
        assert await details_of(tenant, action) == [details]
