"""Records and releases an item's WACZ files, with every total that they count towards."""

from dataclasses import dataclass

from crawlyard.actions.files.lending import Lending
from crawlyard.domain.items.downloads import DownloadStore
from crawlyard.domain.items.files import Account, FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.workflows.store import WorkflowStore


@dataclass
class StoredFiles:
    """Both of its methods belong in a transaction."""

    _downloads: DownloadStore
    _files: FileStore
    _items: ItemStore
    _orgs: OrgStore
    _snapshots: SnapshotStore
    _workflows: WorkflowStore
    _lending: Lending

    async def record(self, item: Item, *files: WaczFile, charged_to: Account | None) -> None:
        """Adds files that are in storage to an item, and charges the organisation for them."""
        size = sum(file.object_size for file in files)
        for file in files:
            await self._files.add(file.model_copy(update={"charged_to": charged_to}))
        await self._items.count(item.org_id, item.id, {"file_size": size, "file_count": len(files)})
        if charged_to:
            await self._orgs.charge_bytes(item.org_id, charged_to, size)
        if item.workflow_id:
            await self._workflows.count(item.org_id, item.workflow_id, total_size=size)

    async def release(self, item: Item) -> None:
        """Puts an item's files out of reach, and refunds what each was charged.

        Their objects stay, for the caller's task to delete. What others borrow passes to them.
        """
        files = await self._files.of_item(item.org_id, item.id)
        for account, size in (await self._files.charges(item.org_id, item.id)).items():
            await self._orgs.charge_bytes(item.org_id, account, -size)
        for store in (self._files, self._snapshots, self._downloads):
            await store.delete_of_item(item.org_id, item.id)
        if item.workflow_id:
            size = sum(file.object_size for file in files)
            await self._workflows.count(item.org_id, item.workflow_id, total_size=-size)
        if item.type == "crawl" and files:
            await self._lending.hand_on(item, files)
