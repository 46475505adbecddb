"""Plans the bytes of a download, and finds the plan again when the download resumes."""

import hashlib
from dataclasses import dataclass

from crawlyard.actions.actor import Actor
from crawlyard.actions.files.members import as_members
from crawlyard.actions.items.snapshots import KEEP_SECONDS, SnapshotService
from crawlyard.actions.runs.pack_segments import manifest_of, partial_manifest
from crawlyard.archive.multi_wacz import Piece, Span, lay_out
from crawlyard.clock import after, now
from crawlyard.domain.items.downloads import Download, DownloadStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.errors import Invalid


@dataclass
class DownloadService:
    _downloads: DownloadStore
    _files: FileStore
    _snapshots: SnapshotStore
    _snapshot_service: SnapshotService

    async def by_etag(self, actor: Actor, item_id: str, etag: str) -> Download | None:
        return await self._downloads.by_etag(actor.org_id, item_id, etag)

    async def latest(self, actor: Actor, item_id: str, prefer_single: bool) -> Download | None:
        """The download of this item that the actor began last."""
        return await self._downloads.latest(actor.org_id, item_id, actor.user_id, prefer_single)

    async def plan(
        self, actor: Actor, item_id: str, prefer_single: bool
    ) -> tuple[Download, list[WaczFile]]:
        """Lays out a new download, and gives it with the files that it is made of."""
        org, user_id = actor.org, actor.user_id
        held = await self._snapshot_service.holdings(org.id, item_id)
        item, files = held.item, held.files
        if not files:
            raise Invalid("no_crawl_resources", "This crawl has captured nothing.")
        marks = partial_manifest(item.state)
        pieces: list[Piece] = [Span(files[0].key, 0, files[0].size)]
        # A lone file goes unwrapped only if it then still says that the crawl is incomplete.
        if not prefer_single or len(files) > 1 or (marks and not files[0].marked_partial):
            details = {"type": item.type, "id": item.id, "organization": org.slug}
            inner = as_members({it.name: it for it in files})
            pieces = lay_out(inner, {**details, **manifest_of(item), **marks})
        etag = hashlib.sha256(repr(pieces).encode()).hexdigest()
        download = Download(
            id=f"{etag}/{user_id}/{prefer_single}",
            org_id=org.id,
            item_id=item_id,
            user_id=user_id,
            etag=etag,
            prefer_single=prefer_single,
            pieces=pieces,
            partial=bool(marks),
            snapshot_id=held.snapshot_id,
            asked=now(),
            expires=after(2 * KEEP_SECONDS),
        )
        await self._downloads.keep(download)
        return download, files

    async def files_of(self, download: Download) -> list[WaczFile] | None:
        """The files that a download is made of. None if one of them is no longer kept."""
        files = await self._files.of_item(download.org_id, download.item_id)
        if download.snapshot_id:
            files += await self._snapshots.of_item(download.org_id, download.item_id)
        keys = {it.key for it in download.pieces if isinstance(it, Span)}
        files = [it for it in files if it.key in keys]
        return files if len(files) == len(keys) else None
