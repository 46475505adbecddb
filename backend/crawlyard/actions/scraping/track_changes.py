"""Makes the changeTracking format, which compares a page's markdown with its last such scrape."""

import asyncio
import hashlib
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import orjson

from crawlyard.actions.scraping.checks import parse_target
from crawlyard.actions.scraping.questions import ModelSession
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import iso_millis
from crawlyard.content.unified_diff import MAX_LINES, unified_diff
from crawlyard.domain.tracking.store import TrackedPage, TrackingStore, tracking_key
from crawlyard.errors import Invalid
from crawlyard.protocol.model_calls import Question
from crawlyard.protocol.scrape_options import Format
from crawlyard.protocol.scraping import Document, timed_out, warn

MAX_CHARACTERS = 500_000
_GONE = (404, 410)


@dataclass
class ChangeTracking:
    _transactions: Transactions
    _tracking: TrackingStore

    async def track(
        self, session: ModelSession, tracking: Format, question: Question | None
    ) -> None:
        """Adds the verdict to the session's document. `question` is that of the json mode."""
        document, status = session.document, session.document["metadata"].get("statusCode") or 200
        if status in _GONE:
            text = None
        elif status >= 400:
            return warn(
                document, f"The site answered with status {status}, so nothing was compared."
            )
        elif problem := document["metadata"].get("error"):
            return warn(document, f"{problem}, so nothing was compared.")
        elif (text := document.get("markdown")) is None:
            return warn(document, "The page has no text, so nothing was compared.")
        verdict = await self._compare(session, tracking, question, text)
        document["changeTracking"] = verdict["changeTracking"]
        return warn(document, verdict.get("warning", ""))

    async def _compare(
        self, session: ModelSession, tracking: Format, question: Question | None, text: str | None
    ) -> Document:
        """Compares `text` with the stored one and replaces it, again if another scrape wins."""
        store, org_id, metadata = self._tracking, session.org_id, session.document["metadata"]
        key = tracking_key(org_id, _tracked_url(metadata), tracking.tag)
        page = await asyncio.to_thread(_tracked_page, key, org_id, text)
        while True:
            # Read first: a repeat of this step that ends later is then met below, or by `replace`.
            previous = await store.find(org_id, key)
            if session.is_batch and (
                kept := await store.verdict(org_id, key, metadata["scrapeId"])
            ):
                repeated: Document = await asyncio.to_thread(_unpack, kept)
                return repeated
            verdict = _verdict(previous, page)
            if previous and text is not None and previous.digest != page.digest:
                old = await asyncio.to_thread(_unpack, previous.packed_text)
                if "git-diff" in tracking.modes:
                    await _add_diff(verdict, old, text)
                if question:
                    verdict["changeTracking"]["json"] = await _changed_fields(
                        session, question, old, text
                    )
            if await self._record(session, previous, page, verdict):
                return verdict
            if not session.deadline.left:
                raise timed_out()

    async def _record(
        self,
        session: ModelSession,
        previous: TrackedPage | None,
        page: TrackedPage,
        verdict: Document,
    ) -> bool:
        """Stores `page`, unless another scrape has replaced `previous` meanwhile.

        A job may repeat a step after the page was scraped again, so its verdict is kept too.
        """
        store, scrape_id = self._tracking, session.document["metadata"].get("scrapeId", "")
        packed = await asyncio.to_thread(_pack, verdict) if session.is_batch else None

        async def write() -> bool:
            # A page that has never been there is to be new when it appears.
            if (previous or page.digest) and not await store.replace(previous, page):
                return False
            if packed:
                await store.keep_verdict(page.org_id, page.id, scrape_id, packed)
            return True

        return await self._transactions.run(write)


def _tracked_url(metadata: dict[str, Any]) -> str:
    """Returns the URL as requested, so that a new redirect is a change and not a new page."""
    url: str = metadata.get("sourceURL") or metadata["url"]
    with suppress(Invalid):
        return parse_target(url)
    return url


def _tracked_page(key: str, org_id: UUID, text: str | None) -> TrackedPage:
    digest = None if text is None else hashlib.sha256(text.encode()).hexdigest()
    packed = _pack((text or "")[:MAX_CHARACTERS])
    return TrackedPage(id=key, org_id=org_id, packed_text=packed, digest=digest)


def _verdict(previous: TrackedPage | None, page: TrackedPage) -> Document:
    if page.digest is None:
        status = "removed"
    elif previous is None:
        status = "new"
    else:
        status = "same" if previous.digest == page.digest else "changed"
    at = iso_millis(previous.scraped) if previous else None
    return {
        "changeTracking": {"previousScrapeAt": at, "changeStatus": status, "visibility": "visible"}
    }


async def _add_diff(verdict: Document, old: str, new: str) -> None:
    diff, is_whole = await asyncio.to_thread(unified_diff, old, new[:MAX_CHARACTERS])
    verdict["changeTracking"]["diff"] = diff
    if max(len(old), len(new)) >= MAX_CHARACTERS:
        warn(verdict, f"The diff is of the first {MAX_CHARACTERS} characters.")
    if not is_whole:
        warn(verdict, f"The diff ends after {MAX_LINES} lines.")


async def _changed_fields(
    session: ModelSession, question: Question, old: str, new: str
) -> dict[str, Any]:
    """Returns the fields whose values differ between the model's answers about the two texts.

    Both are read now, so each gets the same question and an unchanged page costs no tokens.
    """
    values: list[Any] = [
        await session.value(question, it) if it.strip() else {} for it in (old, new)
    ]
    before, after = (it if isinstance(it, dict) else {"value": it} for it in values)
    return {
        name: {"previous": before.get(name), "current": after.get(name)}
        for name in before | after
        if before.get(name) != after.get(name)
    }


def _pack(value: object) -> bytes:
    return zlib.compress(orjson.dumps(value))


def _unpack(packed: bytes) -> Any:
    return orjson.loads(zlib.decompress(packed))
