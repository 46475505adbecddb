"""Decides which files a scope's crawls may borrow from, and lists their contents in its index."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from crawlyard.actions.transactions import Transactions
from crawlyard.archive.untrusted import BadArchive
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.lenders import Lender, LenderStore
from crawlyard.domain.items.shared_parts import SharedPart, SharedPartStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.retrieval.originals import StoredOriginals, anonymous_identity
from crawlyard.storage.objects import ObjectMissing

ROWS_AT_ONCE = 1000


@dataclass
class DedupeIndex:
    _transactions: Transactions
    _files: FileStore
    _lenders: LenderStore
    _runs: RunStore
    _seed_lists: SeedListStore
    _shared_parts: SharedPartStore
    _stored_originals: StoredOriginals

    async def add_sealed(
        self, file: WaczFile, scope: str, news: Iterable[list[SharedPart]]
    ) -> None:
        """Lists what a file has brought. If this is cut short, `add_file` does it again."""
        for parts in news:
            await self._shared_parts.put(file.org_id, scope, parts, replace=True)
        await self._finish(file, scope)

    async def add_item(self, org_id: UUID, item_id: str, scope: str) -> None:
        for file in await self.missing_files(org_id, [item_id], scope):
            await self.add_file(file, scope)

    async def missing_files(
        self, org_id: UUID, item_ids: Collection[str], scope: str
    ) -> list[WaczFile]:
        """Lists the crawls' files that the index lacks, the latest first."""
        files = await self._files.of_items(org_id, item_ids)
        lenders = await self._lenders.by_id(org_id, [it.id for it in files])
        listed = {it.id for it in lenders if scope in it.scopes}
        return [it for it in reversed(files) if it.charged_to == "crawls" and it.id not in listed]

    async def add_file(self, file: WaczFile, scope: str) -> None:
        """Lists what a file of another scope holds, or of none. Rows that the scope has, stay."""
        org_id = file.org_id

        async def lend() -> Lender | None:
            if not await self._files.lock(file):
                return None
            await self._lenders.add(Lender.of(file))
            return await self._lenders.find(org_id, file.id)

        if (lender := await self._transactions.run(lend)) is None:
            return
        if lender.scopes:
            sources = [file.id, *file.borrows]
            async for parts in self._shared_parts.of_lenders(org_id, lender.scopes[0], sources):
                await self._shared_parts.put(org_id, scope, parts, replace=False)
        elif (run := await self._runs.find(org_id, file.run_id)) and await self._is_anonymous(run):
            found = self._stored_originals.of_file(file, anonymous_identity(run.proxy_id))
            # What cannot be read is captured and stored anew.
            with suppress(ObjectMissing, BadArchive), closing(found):
                while parts := await asyncio.to_thread(list, islice(found, ROWS_AT_ONCE)):
                    await self._shared_parts.put(org_id, scope, parts, replace=False)
        await self._finish(file, scope)

    async def keep_only(self, org_id: UUID, scope: str, item_ids: Collection[str]) -> None:
        """Takes all out of a scope's index that these items neither hold nor borrow."""
        files = await self._files.of_items(org_id, item_ids)
        needed = {it for file in files for it in (file.id, *file.borrows)}
        others = await self._lenders.ids_in(org_id, scope) - needed
        await self._shared_parts.delete_of_lenders(org_id, others, scope)
        await self._lenders.put_in(org_id, others, scope, inside=False)

    async def drop(self, org_id: UUID, scope: str) -> None:
        await self.keep_only(org_id, scope, [])

    async def _finish(self, file: WaczFile, scope: str) -> None:
        lenders = await self._lenders.by_id(file.org_id, [file.id, *file.borrows])
        new = [it.id for it in lenders if scope not in it.scopes]
        await self._lenders.put_in(file.org_id, new, scope, inside=True)
        # A lender that was freed meanwhile may have had its rows cleared before these came.
        if freed := {file.id, *file.borrows} - {it.id for it in lenders}:
            await self._shared_parts.delete_of_lenders(file.org_id, freed)

    async def _is_anonymous(self, run: Run) -> bool:
        """Otherwise nothing says with which login its records were fetched."""
        if run.profile_id or not run.seed_list_id or run.details.kind == "job":
            return False
        return not (await self._seed_lists.get(run.org_id, run.seed_list_id)).logins
