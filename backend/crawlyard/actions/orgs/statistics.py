"""Counts what an organisation holds and runs, and lists its crawls for a spreadsheet."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.roles import require_superuser
from crawlyard.clock import now
from crawlyard.domain.accounts.users import User
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.quotas import month_of
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.protocol.states import RUNNING, WAITING
from crawlyard.storage.mongo import Row


@dataclass(frozen=True)
class OrgCounts:
    """The counts that an organisation's own row does not keep."""

    profiles: int
    collections: int
    public_collections: int
    running_crawls: int
    waiting_crawls: int


@dataclass(frozen=True)
class CrawlRow:
    """A crawl, with the slug of its organisation and the address of whoever started it."""

    fields: Row
    org_slug: str
    user_email: str


@dataclass
class OrgStatistics:
    _collections: CollectionStore
    _items: ItemStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _actor_names: ActorNames

    async def counts(self, actor: Actor) -> OrgCounts:
        active = await self._items.active_by_state(actor.org_id)
        by_access = await self._collections.count_by_access(actor.org_id)
        return OrgCounts(
            profiles=await self._profiles.count(actor.org_id),
            collections=sum(by_access.values()),
            public_collections=by_access.get("public", 0),
            running_crawls=sum(active.get(state, 0) for state in RUNNING),
            waiting_crawls=sum(active.get(state, 0) for state in WAITING),
        )

    async def held_by_month(self, actor: Actor) -> dict[str, Row]:
        """Sums what is still held of the items begun in each of the last 12 months, in order."""
        today = now()
        latest = today.year * 12 + today.month - 1
        firsts = [
            datetime(it // 12, it % 12 + 1, 1, tzinfo=UTC) for it in range(latest - 11, latest + 1)
        ]
        held = await self._items.held_by_month(actor.org_id, firsts[0])
        return {month: held.get(month, {}) for month in map(month_of, firsts)}

    async def crawls(self, actor: Actor) -> AsyncIterator[list[CrawlRow]]:
        """Lists the organisation's crawls in batches, oldest first."""
        actor.require(Role.CRAWLER)
        return self._named(self._items.crawl_rows(actor.org_id), {actor.org_id: actor.org.slug})

    async def crawls_of_all_orgs(self, user: User) -> AsyncIterator[list[CrawlRow]]:
        require_superuser(user)
        slugs = await self._orgs.slugs_of_all_orgs()
        return self._named(self._items.crawl_rows_in_all_orgs(), slugs)

    async def _named(
        self, batches: AsyncIterator[list[Row]], slugs: Mapping[UUID, str]
    ) -> AsyncIterator[list[CrawlRow]]:
        orgs, emails = {str(it): slug for it, slug in slugs.items()}, dict[str, str]()
        async for rows in batches:
            if unknown := {row["user_id"] for row in rows} - emails.keys():
                found = await self._actor_names.actors(map(UUID, unknown))
                emails |= {str(it): name.email for it, name in found.items()}
            # An organisation that was just deleted has rows until they are purged.
            yield [
                CrawlRow(row, orgs[row["org_id"]], emails[row["user_id"]])
                for row in rows
                if row["org_id"] in orgs
            ]
