"""The kept text of a WACZ's documents, for search."""

import asyncio
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from crawlyard.actions.pages.page_texts import PageText
from crawlyard.actions.platform import Platform
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.pages.texts import DocumentText

MAX_INDEXED_LENGTH = 2_000_000
AT_ONCE, WAIT_SECONDS = 10, 60


def document_texts(
    platform: Platform, file: WaczFile, loop: asyncio.AbstractEventLoop
) -> Iterator[PageText]:
    """Blocks, so it is for another thread than that of `loop`."""
    first = 0
    while True:
        asking = platform.document_texts.of_file(file.org_id, file.item_id, file.id, first, AT_ONCE)
        if not (texts := asyncio.run_coroutine_threadsafe(asking, loop).result(WAIT_SECONDS)):
            return
        yield from map(_page_text, texts)
        first = texts[-1].order + 1


def _page_text(kept: DocumentText) -> PageText:
    document = kept.document()
    metadata, text = document["metadata"], document["markdown"][:MAX_INDEXED_LENGTH]
    title = metadata.get("title") or unquote(urlsplit(kept.url).path.rpartition("/")[2])
    segments = [(it["startMs"], it["text"]) for it in metadata.get("segments", ())]
    return PageText(kept.url, title, kept.ts, 200, text, segments)
