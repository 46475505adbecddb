"""Records which crawls borrow bytes from which, and hands those on when a crawl is deleted."""

from dataclasses import dataclass
from uuid import UUID, uuid5

from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import DedupeStats, Item
from crawlyard.domain.items.lenders import Lender, LenderStore
from crawlyard.domain.items.requirements import Requirements
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import TrimLender
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.store import WorkflowStore


class LenderChanged(Exception):
    """A file was packed against bytes that may have been freed since, so it must be packed anew."""


@dataclass
class Lending:
    """All of its methods belong in a transaction."""

    _files: FileStore
    _items: ItemStore
    _lenders: LenderStore
    _orgs: OrgStore
    _requirements: Requirements
    _tasks: TaskStore
    _workflows: WorkflowStore

    async def record(
        self, file: WaczFile, generations: dict[UUID, int], stats: DedupeStats
    ) -> None:
        """Notes what a new file borrows, and lets later ones borrow from it."""
        org_id, item_id = file.org_id, file.item_id
        if not await self._lenders.use(org_id, generations):
            raise LenderChanged
        await self._lenders.add(Lender.of(file))
        owners = {it.item_id for it in await self._lenders.by_id(org_id, file.borrows)}
        await self._requirements.add(org_id, [item_id], owners - {item_id})
        counts = {f"dedupe_stats.{name}": count for name, count in stats}
        await self._items.count(org_id, item_id, counts)

    async def hand_on(self, item: Item, files: list[WaczFile]) -> None:
        """Gives what others need of an item to the earliest of them, once its files' rows are gone.

        Each heir is charged for a whole object, until a task has trimmed that.
        """
        org_id = item.org_id
        held = await self._lenders.counting_towards(org_id, item.id)
        borrowed = await self._lenders.by_id(org_id, {it for file in files for it in file.borrows})
        if held or borrowed:
            await self._requirements.remove(org_id, item.id)
        spare = {it.id: it for it in (*held, *(it for it in borrowed if it.state != "file"))}
        await self._lenders.use(org_id, {it.id: it.generation for it in spare.values()})
        for lender in held:
            if lender.state == "inherited":
                await self.charge(org_id, item.id, -lender.size)
            if borrowers := await self._files.items_borrowing(org_id, lender.id):
                heir = borrowers[0]
                await self._lenders.update(lender, state="inherited", item_id=heir)
                await self.charge(org_id, heir, lender.size)
                await self._requirements.add(org_id, borrowers[1:], [heir])
            else:
                freed = {"state": "freed", "scopes": [], "generation": lender.generation + 1}
                await self._lenders.update(lender, **freed)
        for lender in spare.values():  # A task that has not begun yet will see this change too.
            subject = uuid5(lender.id, str(lender.trims))
            await self._tasks.add_once(org_id, TrimLender(id=lender.id), subject)

    async def charge(self, org_id: UUID, heir_id: str, size: int) -> None:
        """Counts inherited bytes towards a crawl, its workflow and its organisation."""
        heir = await self._items.get(org_id, heir_id)
        await self._items.count(org_id, heir_id, {"file_size": size, "inherited_size": size})
        await self._orgs.charge_bytes(org_id, "crawls", size)
        if heir.workflow_id:
            await self._workflows.count(org_id, heir.workflow_id, total_size=size)
