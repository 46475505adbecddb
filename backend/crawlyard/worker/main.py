"""Builds a worker's objects, and runs it until it is told to stop."""

import asyncio
import shutil
import signal
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import structlog

from crawlyard.capture.reader import html_sandbox
from crawlyard.content.sandbox import BatchingSandbox
from crawlyard.errors import is_disk_full
from crawlyard.frontier.connection import QueueConnection, QueueLost
from crawlyard.frontier.queue import Frontier
from crawlyard.frontier.relay import Relay
from crawlyard.protocol.entries import Settled
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.messages import (
    DISK_FULL_STATUS,
    PLATFORM_AWAY_STATUS,
    STORAGE_AWAY_STATUS,
    RunSpec,
)
from crawlyard.worker.api_client import ApiClient, Dismissed, PlatformAway
from crawlyard.worker.crawl import CrawlLoop
from crawlyard.worker.equipment import equip
from crawlyard.worker.heartbeat import HeartbeatLoop, Orders, StorageAway
from crawlyard.worker.originals import Originals
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.profile_browser import ProfileBrowser
from crawlyard.worker.rules import Rules
from crawlyard.worker.site_behaviours import load_site_behaviours
from crawlyard.worker.visitors import crawl_visitors

LEAST_FREE_BYTES = 256 * 2**20
"""With this much, it was one large file that filled the disk."""
log = structlog.get_logger()


async def run_worker(name: str, api_url: str, token: str, scratch_parent: Path | None) -> int:
    """Does the work of the token's run, and returns the worker's exit status."""
    status = 0
    try:
        await _run(name, api_url, token, scratch_parent)
    except* Dismissed:
        log.debug("dismissed", worker=name)
    except* StorageAway as errors:
        log.error("giving up", worker=name, reason=str(errors.exceptions[0]))
        status = STORAGE_AWAY_STATUS
    except* (PlatformAway, OSError) as errors:
        log.error("giving up", worker=name, reason=str(errors.exceptions[0]))
        status = PLATFORM_AWAY_STATUS if errors.subgroup(PlatformAway) else 1
        if errors.subgroup(is_disk_full) and _free_bytes(scratch_parent) < LEAST_FREE_BYTES:
            status = DISK_FULL_STATUS
    return status


def _free_bytes(folder: Path | None) -> int:
    return shutil.disk_usage(folder or gettempdir()).free


async def _run(name: str, api_url: str, token: str, scratch_parent: Path | None) -> None:
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(
            TemporaryDirectory(prefix=f"{name}-", dir=scratch_parent, ignore_cleanup_errors=True)
        )
        api = ApiClient(api_url, token)
        stack.push_async_callback(api.close)
        sandbox = await stack.enter_async_context(html_sandbox())
        await _work(name, await api.spec(), api, sandbox, Path(scratch), stack)


async def _work(
    name: str,
    spec: RunSpec,
    api: ApiClient,
    sandbox: BatchingSandbox,
    scratch: Path,
    stack: AsyncExitStack,
) -> None:
    """Connects the worker's parts, and carries out the activity that the spec names."""
    connection = QueueConnection(spec.redis_url, spec.run_id, spec.epoch)
    frontier = Frontier(await stack.enter_async_context(connection))

    async def release(settled: Sequence[Settled], freed: int) -> None:
        with suppress(QueueLost):  # The ledger has them, and the next queue is built from it.
            await frontier.release(name, settled, freed)
        orders.changed.set()

    originals = None
    if spec.identity:
        originals = Originals(api, spec.identity, scratch, has_any=spec.has_originals)
        stack.callback(originals.close)
    outbox = Outbox(scratch, api, release, originals)
    orders = Orders(outbox)
    rules = Rules(spec.config, spec.first_seeds, outbox.log)
    heartbeats = HeartbeatLoop(name, api, frontier, rules, outbox, orders)
    equipment = await equip(spec, heartbeats.politeness, scratch, stack, outbox.log)
    heartbeats.sessions, heartbeats.on_file_limit = (
        equipment.sessions,
        equipment.fetcher.limit_files_to,
    )
    if corrupt := equipment.sessions.restore(spec.sessions):
        outbox.log(LogLine("warn", "state", f"Skipped {corrupt} stored sessions that were corrupt"))

    async def work() -> None:
        if spec.activity == "remote_control":
            browser = ProfileBrowser(spec, equipment, Relay(connection), orders, sandbox.run)
            return await browser.run()
        if spec.activity == "replay":
            from crawlyard.worker.replay import replay_visitors  # Slow to import.

            visitors = await replay_visitors(spec, equipment, api, outbox, stack)
        else:
            for_sites = await load_site_behaviours(
                spec, equipment, connection, heartbeats, outbox.log
            )
            visitors = crawl_visitors(
                spec, equipment, sandbox, frontier, rules, outbox, heartbeats, for_sites
            )
        return await CrawlLoop(
            name, spec, frontier, visitors, equipment.fetcher, outbox, orders
        ).run()

    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop_signal, orders.give, "suspend")
    await heartbeats.beat()
    async with asyncio.TaskGroup() as tasks:
        loops = (heartbeats.beat_forever(), outbox.send_forever())
        background = [tasks.create_task(it) for it in loops]
        with suppress(QueueLost):
            await work()
        await outbox.flush()
        for task in background:
            task.cancel()
    with suppress(QueueLost):
        await frontier.reclaim(name, died=False)
    await heartbeats.leave()
