"""Replays a page from the archive alone, and scores how like its capture it looks."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from time import monotonic
from typing import TypeVar

import orjson
from pydantic.alias_generators import to_camel

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.browser.activity import Resource
from crawlyard.capture.browser.consent import accept_consent, asks_for_consent, hide_consent
from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart, Message
from crawlyard.capture.browser.page_records import record_name
from crawlyard.capture.browser.pictures import compact_view
from crawlyard.capture.browser.player import Player
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.browser.visit import (
    SCREENSHOT_WAIT_SECONDS,
    read_summary,
    sleep_unless_stopped,
)
from crawlyard.capture.response import NOTHING_TO_SHOW
from crawlyard.clock import now
from crawlyard.content.html import MAX_HTML_BYTES, RENDERED_TYPE, read_html
from crawlyard.content.likeness import image_likeness, text_likeness
from crawlyard.content.sandbox import Sandbox, TooCostly
from crawlyard.protocol.config import DEFAULT_PAGE_TIMEOUT, CrawlConfig
from crawlyard.protocol.entries import Kind, PageRecord, Scores
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.replay import Original
from crawlyard.worker.api_client import ApiClient
from crawlyard.worker.crawl import Visitor
from crawlyard.worker.equipment import Equipment
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.parcel import Parcel
from crawlyard.worker.replay_trial import ReplayTrial, Trial
from crawlyard.worker.storage_watch import StorageWatch
from crawlyard.worker.visits import Visit

CPU_SECONDS = 30
MEMORY_BYTES = 384 * 2**20

Result = TypeVar("Result")


@dataclass
class _Look:
    """A page as it was captured, or as it replays. None is what there is no record of."""

    text: str | None = None
    screenshot: bytes | None = None
    resources: dict[str, Resource] | None = None
    core_text: str | None = None
    """Without headers and footers, as crawls by the first release stored it."""
    info: Message = field(default_factory=dict)
    """The crawl's `pageinfo` record."""
    trial: Trial | None = None


async def replay_visitors(
    spec: RunSpec, equipment: Equipment, api: ApiClient, outbox: Outbox, stack: AsyncExitStack
) -> dict[Kind, Visitor]:
    assert equipment.tabs is not None
    sandbox = Sandbox(CPU_SECONDS, MEMORY_BYTES, preload=text_likeness.__module__)
    player = Player(spec.archives, spec.archive_labels, api.read_archive)
    equipment.tabs.prepare = player.prepare
    await stack.enter_async_context(sandbox)
    has_ended, config = equipment.fetcher.has_ended, spec.config
    tabs, storage = equipment.tabs, api.storage
    return {"page": ReplayVisitor(tabs, player, sandbox, outbox, storage, has_ended, config)}


class ReplayVisitor:
    """Shows each queued page in the player, and archives the scores with what it saw."""

    def __init__(
        self,
        tabs: Tabs,
        player: Player,
        sandbox: Sandbox,
        outbox: Outbox,
        storage: StorageWatch,
        has_ended: Callable[[], bool],
        config: CrawlConfig,
    ) -> None:
        self._config = config
        self._tabs = tabs
        self._player = player
        self._sandbox = sandbox
        self._outbox = outbox
        self._storage = storage
        self._has_ended = has_ended

    async def visit(self, visit: Visit) -> None:
        url, original = visit.entry.url, Original.of(visit.entry)
        record = PageRecord(
            original.page_id,
            url,
            now(),
            LoadState.EXTRACTED,
            original.status,
            "text/html",
            lane="browser",
        )
        began = monotonic()
        try:
            async with self._tabs.take() as tab:
                captured = await self._as_captured(tab, url, original)
                replayed = await self._as_replayed(tab, record, original, captured.info)
        except (BrowserFailed, CannotStart) as failure:
            if visit.attempt == 1 or self._storage.last_failure > began:
                visit.retry_in = 0
            else:
                self.fail(visit, str(failure))
            return
        if self._storage.last_failure > began:  # It would score the bucket, not the archive.
            visit.retry_in = 0
            return
        record.scores = await self._compare(captured, replayed)
        if replayed.screenshot:  # Only after the comparison, so that two errors never add up.
            replayed.screenshot = await asyncio.to_thread(compact_view, replayed.screenshot)
        self._archive(visit.own, record, replayed)
        visit.text = replayed.text or ""
        visit.settle("captured", page=record)

    def fail(self, visit: Visit, reason: str) -> None:
        url = visit.entry.url
        record = PageRecord(Original.of(visit.entry).page_id, url, now(), LoadState.FAILED)
        visit.settle("failed", reason, record)
        self._outbox.log(LogLine("error", "replay", f"Page not replayed: {reason}", {"url": url}))

    async def _as_captured(self, tab: Tab, url: str, original: Original) -> _Look:
        look, read = _Look(), partial(self._player.read, tab, timestamp=original.timestamp)
        if original.lane != "browser":
            status, content_type, markup = await read(url)
            reading = partial(read_html, markup[:MAX_HTML_BYTES], url, content_type)
            document = await self._unless_costly(reading)
            # If the page itself is missing, the player's own error page must not match itself.
            if status != original.status or document:
                look.text = document.text if document and status == original.status else ""
            return look
        found = {kind: await read(record_name(kind, url)) for kind in ("text", "view", "pageinfo")}
        text, look.screenshot, info = (it[2] if it[0] == 200 else None for it in found.values())
        look.text = None if text is None else text.decode(errors="replace")
        if info:
            look.info = orjson.loads(info)
            look.resources = {at: Resource(**it) for at, it in look.info["urls"].items()}
        return look

    async def _as_replayed(
        self, tab: Tab, record: PageRecord, original: Original, info: Message
    ) -> _Look:
        if original.status in NOTHING_TO_SHOW:
            return _Look()
        trying = ReplayTrial(tab, record.url, info, self._config, self._has_ended)
        show = partial(self._show, tab, record.url, original, info.get("consent"), trying)
        frame = await show()
        look = await self._first_look(tab, frame, record, original)
        activity = tab.activity  # A reload begins another.
        look.trial = await trying.run(frame, show)
        look.resources = self._player.resources(activity) | self._player.resources(tab.activity)
        return look

    async def _show(
        self, tab: Tab, url: str, original: Original, consent: str | None, trying: ReplayTrial
    ) -> str:
        """Brings a page to where the crawl took its text and screenshot, and returns its frame."""
        frame = await self._player.show(tab, url, original.timestamp)
        await tab.settle(DEFAULT_PAGE_TIMEOUT, bool, self._has_ended, load_only=True)
        delay = self._config.post_load_delay if original.lane == "browser" else 0
        await sleep_unless_stopped(delay or 0, self._has_ended)
        rest = partial(tab.settle, SCREENSHOT_WAIT_SECONDS, bool, self._has_ended)
        await rest()
        if consent and await asks_for_consent(tab, frame):
            if consent == "accept":
                await accept_consent(tab, frame, rest)
            trying.has_stuck_dialog |= await hide_consent(tab, frame)
        return frame

    async def _first_look(
        self, tab: Tab, frame: str, record: PageRecord, original: Original
    ) -> _Look:
        summary = await read_summary(tab, frame)
        record.title = summary["title"] or None
        screenshot = await tab.screenshot(frame) if original.lane == "browser" else None
        if original.lane != "browser" and (markup := await tab.ask("markup", frame=frame)):
            # Styles change where lines end, so both texts must be read without them.
            data = markup.encode(errors="replace")
            document = await self._unless_costly(
                partial(read_html, data, record.url, RENDERED_TYPE)
            )
            if document and _letters(document.text) == _letters(summary["text"]):
                return _Look(document.text, screenshot)
        core_text = summary["coreText"] if original.lane == "browser" else None
        return _Look(summary["text"], screenshot, core_text=core_text)

    async def _compare(self, captured: _Look, replayed: _Look) -> Scores:
        scores = Scores()
        if captured.text is not None and replayed.text is not None:
            for text in dict.fromkeys((replayed.text, replayed.core_text or replayed.text)):
                score = await self._unless_costly(partial(text_likeness, captured.text, text))
                if score is not None:
                    scores.text_match = max(score, scores.text_match or 0)
                if score in (None, 1):
                    break
        if captured.screenshot and replayed.screenshot:
            comparing = partial(image_likeness, captured.screenshot, replayed.screenshot)
            scores.screenshot_match = await self._unless_costly(comparing)
        if (trial := replayed.trial) and replayed.resources is not None:
            scores.behavior_match, scores.faults = trial.score, trial.worst_faults
            counts = _count("replay", replayed.resources.values())
            # A client that knows only these counts must not take a broken page for a sound one.
            counts["replayBad"] += sum(it.kind != "request" for it in trial.faults)
            if captured.resources is not None:
                counts = _count("crawl", captured.resources.values()) | counts
            scores.resource_counts = counts
        return scores

    async def _unless_costly(self, call: Callable[[], Result]) -> Result | None:
        with suppress(TooCostly):
            return await self._sandbox.run(call)
        return None

    def _archive(self, own: Parcel, record: PageRecord, replayed: _Look) -> None:
        assert record.scores is not None
        comparison = {
            to_camel(name): it for name, it in asdict(record.scores).items() if it is not None
        }
        info = {
            "pageid": record.id,
            "url": record.url,
            "urls": replayed.resources,
            "comparison": comparison,
        }
        for kind, mime, content in (
            ("text", "text/plain", (replayed.text or "").encode()),
            ("pageinfo", "application/json", orjson.dumps(info)),
            ("view", "image/png", replayed.screenshot),
        ):
            if content is not None:
                own.record_resource(record_name(kind, record.url), record.ts, mime, content)


def _count(side: str, resources: Iterable[Resource]) -> dict[str, int]:
    bad = [it.status >= 400 for it in resources]
    return {f"{side}Good": len(bad) - sum(bad), f"{side}Bad": sum(bad)}


def _letters(text: str) -> str:
    return "".join(text.split())
