"""Sets an organisation's quotas, and counts anew the storage that is charged against them."""

from dataclasses import dataclass

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.extractions.store import ExtractionStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.intakes import IntakeStore
from crawlyard.domain.items.lenders import LenderStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.seed_files import SeedFileStore


@dataclass
class OrgQuotas:
    _collections: CollectionStore
    _extractions: ExtractionStore
    _files: FileStore
    _lenders: LenderStore
    _intakes: IntakeStore
    _jobs: JobStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _seed_files: SeedFileStore
    _audit: AuditLog

    async def change(
        self, actor: Actor, change: QuotaChange, pause_on_quota: bool | None = None
    ) -> None:
        actor.require(Role.SUPERUSER)
        details = change.model_dump(exclude_none=True)
        if pause_on_quota is not None:
            details["pauseOnQuota"] = pause_on_quota

        async def write() -> None:
            await self._orgs.change_quotas(actor.org_id, change)
            if pause_on_quota is not None:
                await self._orgs.update(actor.org_id, pause_on_quota=pause_on_quota)

        await self._audit.change(actor, "set_quotas", write, **details)

    async def set_pause_on_quota(self, actor: Actor, pause: bool) -> None:
        """Chooses whether a crawl that reaches a quota pauses or stops."""
        actor.require(Role.OWNER)

        async def write() -> None:
            await self._orgs.update(actor.org_id, pause_on_quota=pause)

        await self._audit.change(actor, "set_pause_on_quota", write, pauseOnQuota=pause)

    async def recalculate_storage(self, actor: Actor) -> None:
        actor.require(Role.OWNER)
        org_id = actor.org_id

        async def write() -> None:
            await self._orgs.lock(org_id)
            charges = await self._files.charges(org_id)
            inherited = await self._lenders.inherited_bytes(org_id)
            arriving = await self._intakes.total_charged(org_id)
            extracted = await self._extractions.total_charged(org_id)
            sizes = {
                "bytes_stored_crawls": charges.get("crawls", 0) + inherited,
                "bytes_stored_uploads": charges.get("uploads", 0) + arriving,
                "bytes_stored_seed_files": await self._seed_files.total_size(org_id),
                "bytes_stored_profiles": await self._profiles.total_size(org_id),
                "bytes_stored_thumbnails": await self._collections.thumbnail_bytes(org_id),
                "bytes_stored_jobs": await self._jobs.total_charged(org_id) + extracted,
            }
            await self._orgs.update(org_id, bytes_stored=sum(sizes.values()), **sizes)

        await self._audit.change(actor, "recalculate_storage", write)
