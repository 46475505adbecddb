"""Removes what a worker uploaded after its run had been cleared up, and abandoned uploads.

It looks only under organisations that this database knows, and never at sealed files: a new or
restored database that is pointed at an old bucket must not delete archives.

On its round it also queues the reading of documents that an earlier release left unread.
"""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.uploads.older_uploads import OlderUploads
from crawlyard.clock import after
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages
from crawlyard.storage.objects import ObjectStore

SWEEP_SECONDS = 3600
ABANDONED_SECONDS = 24 * 3600


@dataclass
class Sweeper:
    _storages: Storages
    _orgs: OrgStore
    _runs: RunStore
    _older_uploads: OlderUploads

    async def sweep(self) -> None:
        for org_id in await self._orgs.slugs_of_all_orgs():
            await self._older_uploads.queue(org_id)
            for objects in self._storages:
                await self._sweep(org_id, objects)

    async def _sweep(self, org_id: UUID, objects: ObjectStore) -> None:
        prefix = object_keys.all_segments(org_id)
        async for keys in objects.keys(prefix):
            run_of = {key: key.removeprefix(prefix).partition("/")[0] for key in keys}
            active = await self._runs.active_among(org_id, set(run_of.values()))
            await objects.delete([key for key in keys if run_of[key] not in active])
        await objects.abort_uploads(object_keys.of_org(org_id), after(-ABANDONED_SECONDS))
