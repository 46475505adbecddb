"""Finds and lists items, each with what a list shows of it from other collections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crawlyard.actions.actor import Actor
from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.files.links import DamagedFile, FileLinks
from crawlyard.actions.roles import require_superuser
from crawlyard.domain.accounts.users import User
from crawlyard.domain.items.item import Item, ItemTypes, Stats
from crawlyard.domain.items.store import ItemFilter, ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.states import ACTIVE, SUCCESSFUL, State
from crawlyard.storage.records import Listing, Window


@dataclass(slots=True)
class ItemSummary:
    item: Item
    org: Org | None
    """None while the organisation is being deleted."""
    user_name: str
    profile_name: str | None
    active_qa_stats: Stats | None
    active_patch: Run | None
    damaged_files: list[DamagedFile]


@dataclass(frozen=True)
class SearchValues:
    """The values that items have, which a search box offers."""

    names: list[str]
    descriptions: list[str]
    first_seeds: list[str]


@dataclass
class ItemCatalog:
    _items: ItemStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _actor_names: ActorNames
    _file_links: FileLinks

    async def get(self, actor: Actor, item_id: str, types: ItemTypes) -> Item:
        return await self._items.get(actor.org_id, item_id, types=types)

    async def crawl(self, actor: Actor, crawl_id: str) -> ItemSummary:
        item = await self._items.get(actor.org_id, crawl_id, "crawl_not_found")
        return (await self.summarise([item], actor.org))[0]

    async def crawl_in_any_org(self, user: User, crawl_id: str) -> ItemSummary:
        require_superuser(user)
        item = await self._items.get_in_all_orgs(crawl_id, "crawl_not_found")
        return (await self.summarise([item]))[0]

    async def upload(self, actor: Actor, upload_id: str) -> ItemSummary:
        actor.require(Role.CRAWLER)
        item = await self._items.get(actor.org_id, upload_id, types=("upload",))
        return (await self.summarise([item], actor.org))[0]

    async def check_may_steer(self, actor: Actor, crawl_id: str) -> None:
        actor.require(Role.CRAWLER)
        await self._items.get(actor.org_id, crawl_id)

    async def crawls(
        self, actor: Actor, wanted: ItemFilter, window: Window
    ) -> Listing[ItemSummary]:
        found = await self._items.crawls(actor.org_id, wanted, window, actor.org.crawls_listed)
        return Listing(await self.summarise(found.entries, actor.org), found.total)

    async def crawls_in_all_orgs(
        self, user: User, wanted: ItemFilter, window: Window, *, running_only: bool
    ) -> Listing[ItemSummary]:
        """Lists every organisation's crawls. States in the filter override `running_only`."""
        require_superuser(user)
        if running_only and not wanted.states:
            wanted = replace(wanted, states=ACTIVE)
        found = await self._items.crawls_in_all_orgs(wanted, window)
        return Listing(await self.summarise(found.entries), found.total)

    async def archived(
        self, actor: Actor, types: ItemTypes, wanted: ItemFilter, window: Window
    ) -> Listing[ItemSummary]:
        """Lists crawls, uploads or both, by default in the order in which they finished."""
        found = await self._items.archived(actor.org_id, types, wanted, window)
        return Listing(await self.summarise(found.entries, actor.org), found.total)

    async def tag_counts(
        self, actor: Actor, types: ItemTypes, *, only_successful: bool
    ) -> dict[str, int]:
        states = SUCCESSFUL if only_successful else list(State)
        return await self._items.tag_counts(actor.org_id, types, states)

    async def search_values(self, actor: Actor, types: ItemTypes) -> SearchValues:
        fields = ("name", "description", "first_seed")
        return SearchValues(*[await self._items.distinct(actor.org_id, types, it) for it in fields])

    async def summarise(self, items: Sequence[Item], org: Org | None = None) -> list[ItemSummary]:
        """Adds to items that the caller may see, with one query for each collection at most.

        Pass `org` if all the items are known to be its.
        """
        names = await self._actor_names.actors(item.user_id for item in items)
        orgs = {org.id: org} if org else await self._orgs.by_id({item.org_id for item in items})
        profiles = await self._profiles.names(orgs, {item.profile_id for item in items})
        qa_stats = await self._items.active_qa_stats(items)
        patching = {it.active_patch_id: it.org_id for it in items if it.active_patch_id}
        patches = {run.item_id: run for run in await self._runs.by_id(patching)}
        damaged = await self._file_links.damaged_files(items)
        return [
            ItemSummary(
                item=item,
                org=org or orgs.get(item.org_id),
                user_name=names[item.user_id].name,
                profile_name=profiles.get(item.profile_id),
                active_qa_stats=qa_stats.get(item.active_qa_id),
                active_patch=patches.get(item.id),
                damaged_files=damaged[item.id],
            )
            for item in items
        ]
