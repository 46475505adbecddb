"""Writes to a run's ledger, and keeps the counts that mirror it."""

from collections.abc import Sequence

from crawlyard.actions.platform import Platform
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.runs.bookkeeping import Bookkeeping
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.entries import Settled, Sighting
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
    pages = [page_fields(result) for result in books.pages]
    await platform.pages.add(run.org_id, run.item_id, run.sequence, run.counts.done, pages)
    await platform.runs.count(run, {**books.counts, "size": size, "unsealed_size": size})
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


async def load_some_seeds(platform: Platform, run: Run) -> None:
    seeds = await platform.seed_lists.read(
        run.org_id, run.seed_list_id, run.seeds_loaded, SEEDS_PER_STEP
    )
    sightings = [Sighting(seed_entry(seed, run.config)) for seed in seeds]

    async def write() -> None:
        if current := await platform.runs.advance_seeds(run, len(seeds)):
            await write_ledger(platform, current, sightings=sightings)

    await platform.transaction(write)
