"""Charges a run's worker time, against a watermark so that no second is charged twice."""

import math

from crawlyard.actions.platform import Platform
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.workers import TimeUsed


async def meter(platform: Platform, run: Run, used: TimeUsed) -> None:
    # The last part of a second is charged at the end, so that no crawl is free.
    rounded = math.ceil(used.worker_seconds) if run.closed else int(used.worker_seconds)
    total = max(rounded, int(run.closed and run.has_committed))

    async def write() -> None:
        if await platform.runs.advance_meter(run, total):
            seconds = total - run.exec_seconds
            await platform.orgs.charge_exec_seconds(run.org_id, seconds, for_qa=run.kind == "qa")
            await platform.items.count(run.org_id, run.item_id, {"exec_seconds": seconds})
            if run.subject_id:
                await platform.items.count(
                    run.org_id, run.subject_id, {"qa_crawl_exec_seconds": seconds}
                )

    if total > run.exec_seconds:
        await platform.transaction(write)
