"""Builds a worker's objects, and runs it until it is told to stop."""

import asyncio
import signal
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog

from crawlyard.capture.fetcher import Fetcher, FetchSettings
from crawlyard.capture.http_lane import HttpLane
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.reader import html_sandbox
from crawlyard.capture.resources import ResourceLoader
from crawlyard.capture.robots import Robots
from crawlyard.content.sandbox import Sandbox
from crawlyard.egress.connector import guarded_connector
from crawlyard.frontier.connection import QueueConnection, QueueLost
from crawlyard.frontier.queue import Frontier
from crawlyard.protocol.config import DEFAULT_PAGE_TIMEOUT
from crawlyard.protocol.entries import Kind, Settled
from crawlyard.protocol.messages import RunSpec
from crawlyard.worker.api_client import ApiClient, Dismissed, PlatformAway
from crawlyard.worker.crawl import Crawl, Visitor
from crawlyard.worker.heartbeat import Orders, Pulse
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.pages import PageVisitor
from crawlyard.worker.rules import Rules
from crawlyard.worker.sitemaps import SitemapVisitor

log = structlog.get_logger()


async def run_worker(name: str, api_url: str, token: str, scratch_parent: Path | None) -> int:
    """Returns the exit status: 0 unless something other than the platform made it stop."""
    status = 0
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(
            TemporaryDirectory(prefix=f"{name}-", dir=scratch_parent, ignore_cleanup_errors=True)
        )
        api = ApiClient(api_url, token)
        stack.push_async_callback(api.close)
        try:
            sandbox = await stack.enter_async_context(html_sandbox())
            await _work(name, await api.spec(), api, sandbox, Path(scratch), stack)
        except* Dismissed:
            log.debug("dismissed", worker=name)
        except* (PlatformAway, OSError) as errors:
            log.error("giving up", worker=name, reason=str(errors.exceptions[0]))
            status = 1
    return status


async def _work(
    name: str, spec: RunSpec, api: ApiClient, sandbox: Sandbox, scratch: Path, stack: AsyncExitStack
) -> None:
    connection = QueueConnection(spec.redis_url, spec.run_id, spec.epoch)
    frontier = Frontier(await stack.enter_async_context(connection))

    async def release(settled: Sequence[Settled], freed: int) -> None:
        with suppress(QueueLost):  # The ledger has them, and the next queue is built from it.
            await frontier.release(name, settled, freed)
        orders.changed.set()

    outbox = Outbox(scratch, api, release)
    orders = Orders(outbox)
    rules = Rules(spec.config, spec.first_seeds, outbox.log)
    pulse = Pulse(name, api, frontier, rules, outbox, orders)
    fetcher = Fetcher(
        await guarded_connector(spec.egress), pulse.politeness, _fetch_settings(spec, scratch)
    )
    stack.push_async_callback(fetcher.close)
    visitors = _visitors(Navigator(fetcher, outbox), sandbox, frontier, rules, outbox)
    crawl = Crawl(name, spec, frontier, visitors, fetcher, outbox, orders)

    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop_signal, orders.give, "suspend")
    await pulse.beat()
    async with asyncio.TaskGroup() as tasks:
        background = [tasks.create_task(it) for it in (pulse.beat_forever(), outbox.send_forever())]
        with suppress(QueueLost):
            await crawl.run()
        await outbox.flush()
        for task in background:
            task.cancel()
    with suppress(QueueLost):
        await frontier.reclaim(name, died=False)
    await pulse.leave()


def _fetch_settings(spec: RunSpec, scratch: Path) -> FetchSettings:
    return FetchSettings(
        scratch=scratch,
        timeout=spec.config.page_load_timeout or DEFAULT_PAGE_TIMEOUT,
        max_bytes=spec.max_file_bytes,
        user_agent=spec.config.user_agent,
        language=spec.config.lang,
        logins=spec.logins,
    )


def _visitors(
    navigator: Navigator, sandbox: Sandbox, frontier: Frontier, rules: Rules, outbox: Outbox
) -> dict[Kind, Visitor]:
    robots = Robots(navigator, enforced=bool(rules.config.use_robots))
    links = LinkJudge(rules, robots, outbox.log)
    resources = ResourceLoader(navigator, robots, sandbox, frontier.committed_resources)
    lane = HttpLane(navigator, resources, sandbox, rules.config.link_selectors)
    return {
        "page": PageVisitor(lane, robots, rules, links, outbox.log),
        "sitemap": SitemapVisitor(navigator, robots, rules, links, outbox.log),
    }
