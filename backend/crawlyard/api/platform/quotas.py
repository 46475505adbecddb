"""Routes for an organisation's quotas, and for how much of them it uses."""

from crawlyard.actions.orgs.quotas import OrgQuotas
from crawlyard.actions.orgs.statistics import OrgStatistics
from crawlyard.api.access import Owner, SuperuserInOrg, Viewer
from crawlyard.api.platform.replies import Success, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.quotas import QuotaChange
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
    storage_used_jobs: int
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
async def set_quotas(body: QuotasIn, actor: SuperuserInOrg, quotas: Use[OrgQuotas]) -> Updated:
    """Changes the quotas that are sent, and keeps the others. 0 lifts one."""
    await quotas.change(actor, body, body.pause_on_quota)
    return Updated()


@router.post("/pause-on-quota")
async def set_pause_on_quota(body: PauseOnQuota, actor: Owner, quotas: Use[OrgQuotas]) -> Updated:
    await quotas.set_pause_on_quota(actor, body.pause_on_quota)
    return Updated()


@router.post("/recalculate-storage")
async def recalculate_storage(actor: Owner, quotas: Use[OrgQuotas]) -> Success:
    await quotas.recalculate_storage(actor)
    return Success()


@router.get("/metrics")
async def get_org_metrics(actor: Viewer, statistics: Use[OrgStatistics]) -> OrgMetrics:
    org, counts = actor.org, await statistics.counts(actor)
    return OrgMetrics(
        storage_used_bytes=org.bytes_stored,
        storage_used_crawls=org.bytes_stored_crawls,
        storage_used_seed_files=org.bytes_stored_seed_files,
        storage_used_profiles=org.bytes_stored_profiles,
        storage_used_jobs=org.bytes_stored_jobs,
        profile_count=counts.profiles,
        storage_quota_bytes=org.quotas.storage_quota,
        storage_used_uploads=org.bytes_stored_uploads,
        storage_used_thumbnails=org.bytes_stored_thumbnails,
        upload_count=org.successful_uploads,
        collections_count=counts.collections,
        public_collections_count=counts.public_collections,
        archived_item_count=org.successful_crawls + org.successful_uploads,
        crawl_count=org.successful_crawls,
        page_count=org.successful_pages,
        workflows_running_count=counts.running_crawls,
        max_concurrent_crawls=org.quotas.max_concurrent_crawls,
        workflows_queued_count=counts.waiting_crawls,
    )


@router.get("/metrics/monthly")
async def get_monthly_metrics(actor: Viewer, statistics: Use[OrgStatistics]) -> list[MonthHeld]:
    """What is still held of the items that began in each of the last 12 months, oldest first."""
    held = await statistics.held_by_month(actor)
    return [MonthHeld(month=month, **sums) for month, sums in held.items()]
