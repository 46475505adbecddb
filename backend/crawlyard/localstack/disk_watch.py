"""Says when the data directory's disk is full. The servers on it would only crash or refuse."""

import asyncio
import shutil
from pathlib import Path

import structlog

FULL_BYTES = 16 * 2**20
CHECK_SECONDS = 5


async def watch_disk(folder: Path) -> None:
    """Until cancelled."""
    log, was_full = structlog.get_logger(), False
    while True:
        is_full = shutil.disk_usage(folder).free < FULL_BYTES
        if is_full and not was_full:
            log.error(f"The disk of {folder} is full. Crawls go on once it has room.")
        was_full = is_full
        await asyncio.sleep(CHECK_SECONDS)
