"""Carries a patch's results into its item, and finds the failures that it should try again."""

from collections import Counter
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.capture.resources import MAX_NESTING
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.runs.bookkeeping import Bookkeeping
from crawlyard.domain.runs.mending import Mending
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.states import SUCCESSFUL


async def crawl_run(platform: Platform, org_id: UUID, item_id: str) -> Run:
    run = await platform.runs.find(org_id, item_id)
    assert run is not None, "a crawl's run is kept for as long as its item"
    return run


async def mend_item(platform: Platform, patch: Run, books: Bookkeeping, size: int) -> None:
    """In the transaction that writes the patch's own ledger. Adds to `books.dropped_pages`."""
    org_id, item_id = patch.org_id, patch.item_id
    crawl = await crawl_run(platform, org_id, item_id)
    rows = books.new | books.changed
    fresh = {result.page.id: result for result in books.pages if result.page}
    mending = Mending(await platform.ledger.find(crawl, rows), crawl.counts.rows)
    for row in rows.values():
        if row.page_id is None or row.page_id in fresh:  # Otherwise an earlier commit brought it.
            mending.take(row)
    await platform.ledger.write(crawl, mending.new, mending.changed)
    await platform.runs.count(crawl, {"rows": len(mending.new), **mending.counts})
    books.dropped_pages += fresh.keys() - mending.pages.keys()

    commit = {"run_id": patch.id, "sequence": patch.sequence}
    pages = [
        {**page_fields(fresh[captured]), **commit, "_id": UUID(kept)}
        for captured, kept in mending.pages.items()
    ]
    gone = [UUID(it) for it in mending.gone_pages]
    before = await platform.captures.supersede(org_id, item_id, pages, gone)
    counts = Counter({"stats.found": mending.counts["found"], "stats.size": size})
    for sign, some in ((1, pages), (-1, before)):
        for page in some:
            counts["page_count"] += sign
            counts["error_page_count"] += sign * page["is_error"]
            counts["file_page_count"] += sign * page["is_file"]
    added = counts["stats.done"] = counts["page_count"]
    await platform.items.count(org_id, item_id, dict(counts))
    if added and crawl.state in SUCCESSFUL:
        await platform.orgs.count(org_id, {"successful_pages": added})


async def failures_to_retry(platform: Platform, patch: Run, after: int, count: int) -> list[Entry]:
    """A resource is fetched with the page that loads it, because a player gives a page the
    resources of its own time, and would go on showing the old capture its old errors."""
    crawl = await crawl_run(platform, patch.org_id, patch.item_id)
    failed = [row.entry for row in await platform.ledger.failures(crawl, after, after + count)]
    pages = {entry.url: entry for entry in failed if entry.kind == "page"}
    loaders = {entry.via for entry in failed if entry.kind == "resource" and entry.via}
    for _ in range(MAX_NESTING + 1):  # A font's is a stylesheet, whose own is the page.
        keys = [Entry(url, kind).key for url in loaders for kind in ("page", "resource")]
        rows = (await platform.ledger.find(crawl, keys)).values()
        pages |= {row.entry.url: row.entry for row in rows if row.page_id}
        loaders = {
            row.entry.via
            for row in rows
            if row.entry.kind == "resource" and row.entry.via and row.entry.url not in pages
        }
    return list(pages.values())
