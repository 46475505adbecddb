"""Writes to a run's ledger, and keeps the counts that mirror it."""

from collections.abc import Sequence

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.mend_item import failures_to_retry, mend_item
from crawlyard.archive.cdxj import timestamp17
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.runs.bookkeeping import Bookkeeping
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.entries import Settled, Sighting
from crawlyard.protocol.replay import Original
from crawlyard.protocol.seeds import seed_entry

SEEDS_PER_STEP = 5000


async def write_ledger(
    platform: Platform,
    run: Run,
    settled: Sequence[Settled] = (),
    sightings: Sequence[Sighting] = (),
    size: int = 0,
) -> Bookkeeping:
    """`run` must come from a write in the same transaction."""
    books = await platform.ledger.apply(run, settled, sightings)
    await platform.runs.count(run, {**books.counts, "size": size, "unsealed_size": size})
    if run.kind == "patch":
        await mend_item(platform, run, books, size)
        return books
    pages = [page_fields(result) for result in books.pages]
    if run.subject_id:
        replayed = [result.page for result in books.pages if result.page]
        await platform.scores.add(run.org_id, run.subject_id, run.id, run.sequence, replayed)
    else:
        await platform.pages.add(run.org_id, run.item_id, run.sequence, run.counts.done, pages)
    await platform.items.count(
        run.org_id,
        run.item_id,
        {
            "stats.found": books.counts["found"],
            "stats.done": len(pages),
            "stats.size": size,
            "page_count": len(pages),
            "error_page_count": sum(page["is_error"] for page in pages),
            "file_page_count": sum(page["is_file"] for page in pages),
        },
    )
    return books


async def read_seeds(platform: Platform, run: Run, skip: int, count: int) -> list[str]:
    assert run.seed_list_id is not None, "only a profile's browser has none"
    return await platform.seed_lists.read(run.org_id, run.seed_list_id, skip, count)


async def load_some_seeds(platform: Platform, run: Run) -> None:
    count = min(SEEDS_PER_STEP, run.seed_count - run.seeds_loaded)
    if run.subject_id:
        entries = [
            Original(str(it.id), timestamp17(it.ts)[:14], it.lane, it.status).as_entry(
                it.url, it.depth
            )
            for it in await platform.scores.to_replay(
                run.org_id, run.subject_id, run.seeds_loaded, count
            )
        ]
    elif run.kind == "patch":
        entries = await failures_to_retry(platform, run, run.seeds_loaded, count)
    else:
        entries = [
            seed_entry(seed, run.config)
            for seed in await read_seeds(platform, run, run.seeds_loaded, count)
        ]
    sightings = [Sighting(entry) for entry in entries]

    async def write() -> None:
        if current := await platform.runs.advance_seeds(run, count):
            await write_ledger(platform, current, sightings=sightings)

    await platform.transaction(write)
