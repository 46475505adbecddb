from datetime import UTC, datetime

from crawlyard.actions.orgs.storage_totals import StorageTotals
from crawlyard.actions.transactions import Transactions
from crawlyard.api.access import Owner, SuperuserInOrg, Viewer
from crawlyard.api.platform.replies import Success, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.clock import now
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.quotas import QuotaChange, month_of
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.protocol.states import RUNNING, WAITING
from crawlyard.protocol.wire import WireModel

router = public_router("quotas", "/orgs/{oid}")


class QuotasIn(QuotaChange):
    pause_on_quota: bool | None = None


class PauseOnQuota(WireModel):
    pause_on_quota: bool


class OrgMetrics(WireModel):
    storage_used_bytes: int
    storage_used_crawls: int
    storage_used_seed_files: int
    storage_used_uploads: int
    storage_used_thumbnails: int
    storage_used_profiles: int
    storage_quota_bytes: int
    archived_item_count: int
    crawl_count: int
    upload_count: int
    page_count: int
    profile_count: int
    workflows_running_count: int
    max_concurrent_crawls: int
    workflows_queued_count: int
    collections_count: int
    public_collections_count: int


class MonthHeld(WireModel):
    month: str
    items: int = 0
    pages: int = 0
    bytes: int = 0


@router.post("/quotas")
async def set_quotas(
    body: QuotasIn, actor: SuperuserInOrg, transactions: Use[Transactions], org_store: Use[OrgStore]
) -> Updated:
    """Changes the quotas that are sent, and keeps the others. 0 lifts one."""
    actor.audited.update(body.model_dump(exclude_none=True))

    async def write() -> None:
        await org_store.change_quotas(actor.org_id, body)
        if body.pause_on_quota is not None:
            await org_store.update(actor.org_id, pause_on_quota=body.pause_on_quota)

    await transactions.run(write)
    return Updated()


@router.post("/pause-on-quota")
async def set_pause_on_quota(body: PauseOnQuota, actor: Owner, org_store: Use[OrgStore]) -> Updated:
    actor.audited.update(body.model_dump())
    await org_store.update(actor.org_id, pause_on_quota=body.pause_on_quota)
    return Updated()


@router.post("/recalculate-storage")
async def recalculate_storage(actor: Owner, storage_totals: Use[StorageTotals]) -> Success:
    await storage_totals.recalculate_storage(actor.org_id)
    return Success()


@router.get("/metrics")
async def get_org_metrics(
    actor: Viewer,
    collection_store: Use[CollectionStore],
    item_store: Use[ItemStore],
    profile_store: Use[ProfileStore],
) -> OrgMetrics:
    org, active = actor.org, await item_store.active_by_state(actor.org_id)
    by_access = await collection_store.count_by_access(org.id)
    return OrgMetrics(
        storage_used_bytes=org.bytes_stored,
        storage_used_crawls=org.bytes_stored_crawls,
        storage_used_seed_files=org.bytes_stored_seed_files,
        storage_used_profiles=org.bytes_stored_profiles,
        profile_count=await profile_store.count(org.id),
        storage_quota_bytes=org.quotas.storage_quota,
        storage_used_uploads=org.bytes_stored_uploads,
        storage_used_thumbnails=org.bytes_stored_thumbnails,
        upload_count=org.successful_uploads,
        collections_count=sum(by_access.values()),
        public_collections_count=by_access.get("public", 0),
        archived_item_count=org.successful_crawls + org.successful_uploads,
        crawl_count=org.successful_crawls,
        page_count=org.successful_pages,
        workflows_running_count=sum(active.get(state, 0) for state in RUNNING),
        max_concurrent_crawls=org.quotas.max_concurrent_crawls,
        workflows_queued_count=sum(active.get(state, 0) for state in WAITING),
    )


@router.get("/metrics/monthly")
async def get_monthly_metrics(actor: Viewer, item_store: Use[ItemStore]) -> list[MonthHeld]:
    """What is still held of the items that began in each of the last 12 months, oldest first."""
    today = now()
    latest = today.year * 12 + today.month - 1
    firsts = [
        datetime(it // 12, it % 12 + 1, 1, tzinfo=UTC) for it in range(latest - 11, latest + 1)
    ]
    held = await item_store.held_by_month(actor.org_id, firsts[0])
    return [MonthHeld(month=it, **held.get(it, {})) for it in map(month_of, firsts)]
