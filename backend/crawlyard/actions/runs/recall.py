"""Gives a deduplicated run's workers the earlier records of the URLs that they fetch."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from time import monotonic

from crawlyard.actions.files.dedupe_index import DedupeIndex
from crawlyard.actions.runs.worker_access import WorkerAccess
from crawlyard.domain.items import dedupe_scopes
from crawlyard.domain.items.lenders import LenderStore
from crawlyard.domain.items.shared_parts import SharedPart, SharedPartStore, record_name
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.credentials import RunClaim
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.keys import Keys
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.originals import INLINE_BYTES, MAX_URLS, OriginalsRequest, originals_reply
from crawlyard.retrieval.file_bytes import UNREADABLE, FileBytes
from crawlyard.retrieval.originals import anonymous_identity

REPLY_BYTES = 16 * 2**20
STEP_SECONDS = 2


@dataclass
class Recall:
    _keys: Keys
    _items: ItemStore
    _lenders: LenderStore
    _runs: RunStore
    _shared_parts: SharedPartStore
    _workflows: WorkflowStore
    _dedupe_index: DedupeIndex
    _file_bytes: FileBytes
    _worker_access: WorkerAccess

    async def index_some_sources(self, run: Run) -> None:
        """Takes a step towards an index of the earlier crawls that a run should draw on."""
        assert run.dedupe_scope is not None
        sources, until = await self._sources(run), monotonic() + STEP_SECONDS
        for file in await self._dedupe_index.missing_files(run.org_id, sources, run.dedupe_scope):
            await self._dedupe_index.add_file(file, run.dedupe_scope)
            if monotonic() > until:
                return
        await self._runs.update(run, has_indexed_sources=True)

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        """Gives the worker an identity, which differs for each login and each saved profile."""
        if run.dedupe_scope is None:
            return
        spec.identity = anonymous_identity(run.proxy_id)
        if spec.login or spec.logins or spec.extra_headers:
            profile = run.profile_id, spec.login and spec.login.version
            login = run.org_id, run.proxy_id, profile, spec.logins, spec.extra_headers
            spec.identity = self._keys.sign("dedupe-identity", ascii(login))
        spec.has_originals = await self._lenders.any_in(run.org_id, run.dedupe_scope)

    async def originals(self, claim: RunClaim, request: OriginalsRequest) -> bytes:
        """Describes the URLs' latest records, and sends along those that are small."""
        run, parts = await self._find(claim, request)
        if parts and request.read_ahead and run.dedupe_scope:
            size = min(request.read_ahead, REPLY_BYTES)
            after = await self._shared_parts.records_after(
                run.org_id, run.dedupe_scope, parts[-1], size
            )
            weights = accumulate(it.original.weight if it.original else 0 for it in after)
            parts += (it for it, weight in zip(after, weights, strict=True) if weight < size)
            parts = list({it.name: it for it in parts}.values())
        small, room = [], REPLY_BYTES
        for part in parts:
            if (length := sum(it.length for it in part.extents)) <= min(INLINE_BYTES, room):
                small.append(part)
                room -= length
        read = self._file_bytes.read_each
        records = await asyncio.to_thread(read, run.org_id, [it.extents for it in small])
        sent = {part.name: record for part, record in zip(small, records, strict=True)}
        found = ((it.original, sent.get(it.name, b"")) for it in parts)
        return originals_reply([(it, record) for it, record in found if it and record is not None])

    async def record(self, claim: RunClaim, request: OriginalsRequest) -> Iterator[bytes]:
        """Gives one URL's record, in chunks that block. It ends early if the record is gone."""
        run, parts = await self._find(claim, request)

        def chunks() -> Iterator[bytes]:
            with suppress(*UNREADABLE):
                yield from self._file_bytes.read_extents(run.org_id, parts[0].extents)

        return chunks() if parts else iter(())

    async def _find(
        self, claim: RunClaim, request: OriginalsRequest
    ) -> tuple[Run, list[SharedPart]]:
        run = await self._worker_access.open_run(claim)
        if run.dedupe_scope is None:
            return run, []
        names = [record_name(request.identity, it) for it in request.urls[:MAX_URLS]]
        found = await self._shared_parts.find(run.org_id, run.dedupe_scope, names)
        return run, [found[it] for it in names if it in found]

    async def _sources(self, run: Run) -> list[str]:
        """Names the crawls that may have been made in another scope, or in none."""
        item = await self._items.get(run.org_id, run.item_id)
        if item.dedupe_coll_id:
            members = await self._items.in_collection(run.org_id, item.dedupe_coll_id)
            return [it.id for it in members]
        sources = [previous.id] if (previous := await self._items.previous(item)) else []
        if run.dedupe_scope == dedupe_scopes.ORG:
            sources += await self._workflows.last_deduplicated_crawls(run.org_id)
        return sources
