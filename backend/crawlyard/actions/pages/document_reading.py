"""Reads the documents in a sealed WACZ, some at a step, and keeps their text."""

import asyncio
from dataclasses import dataclass

from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import HEAD_BYTES, sniff
from crawlyard.documents.choice import choose, parsers_of
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.doubts import PageDoubts
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.pages.texts import DocumentText, DocumentTextStore
from crawlyard.domain.tasks.payloads import ReadDocuments, ReadDocumentsSlowly, ReviewCrawl
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.errors import CrawlyardError, FileDamaged, Unavailable
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.parsing import NOT_PULLED, PATIENCE_SECONDS, ParseCall
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import captured
from crawlyard.settings import Settings

PAGES_PER_STEP, STEP_SECONDS, OUTAGE_SECONDS = 100, 5, 5
DAMAGE_SECONDS = 600
"""An operator may yet restore the file."""
_MAY_PASS, MAX_RETRIES = ("tool_unavailable", NOT_PULLED), 5
"""With the task's back-off, these are tried again for about six minutes."""
_LAYER_ONLY = ScrapeOptions(parsers=parsers_of(None))


@dataclass
class DocumentReading:
    _settings: Settings
    _transactions: Transactions
    _document_texts: DocumentTextStore
    _doubts: PageDoubts
    _files: FileStore
    _items: ItemStore
    _log: LogStore
    _pages: PageStore
    _tasks: TaskStore
    _page_documents: PageDocuments
    _readers: CaptureReaders

    async def with_reading_queued(self, item: Item, file: WaczFile) -> WaczFile:
        """Queues the reading of a new file's documents, if it has any, and marks its row so.

        Call it in the transaction that records the file.
        """
        config = item.config
        is_wanted = config and (
            config.document_text is not False or config.ocr or config.transcribe
        )
        if not (config and is_wanted and item.type == "crawl" and item.file_page_count):
            return file
        if self._settings.scraper_url is None:
            return file
        # Apart, so that hours of recordings hold up no text layer.
        payload = ReadDocumentsSlowly if config.ocr or config.transcribe else ReadDocuments
        await self._tasks.add(file.org_id, payload(id=file.id))
        return file.model_copy(update={"texts": "pending"})

    async def read_documents(self, task: Task[ReadDocuments]) -> float | None:
        """Takes one step of the task. Returns the seconds until the next, or None at the end."""
        file = await self._files.find(task.org, task.details.id)
        item = await self._items.find(task.org, file.item_id) if file else None
        if file is None or item is None or file.texts != "pending":
            return None
        commits = range(file.first_sequence, file.last_sequence + 1)
        pages = await self._pages.files_in_commits(
            file.org_id, item.id, file.run_id, commits, file.next_text, PAGES_PER_STEP
        )
        if not pages:
            await self._files.advance_texts(file, None)
            return None
        options, turn = ScrapeOptions(parsers=parsers_of(item.config)), Deadline(STEP_SECONDS)
        with self._readers.open() as reader:
            for page in pages:
                try:
                    outcome = await self._read(reader, page, options, task.errors < MAX_RETRIES)
                except Unavailable as error:
                    if error.code in _MAY_PASS:
                        raise
                    return OUTAGE_SECONDS
                except FileDamaged:
                    return DAMAGE_SECONDS
                if outcome or page is pages[-1] or not turn.left:
                    if not await self._record(file, page, outcome) or not turn.left:
                        break
                    file.next_text = page.order + 1
        return 0

    async def _read(
        self, reader: CaptureReader, page: Page, options: ScrapeOptions, may_retry: bool
    ) -> DocumentText | LogLine | None:
        """Reads one captured file. Gives its text, a warning, or None if it is no document."""
        start = await reader.read(captured(page), HEAD_BYTES)
        kind = sniff(start.payload) if start else None
        if kind is None or not choose(kind, options.parsers, is_thorough=False):
            return None
        call = ParseCall(
            org_id=page.org_id,
            seconds=PATIENCE_SECONDS,
            is_batch=True,
            options=options,
            is_thorough=False,
        )
        try:
            document = await self._page_documents.read_file(reader, page, kind, call)
        except CrawlyardError as error:
            is_outage = isinstance(error, Unavailable | FileDamaged)
            if may_retry if error.code in _MAY_PASS else is_outage:
                raise
            if error.code == "tool_unavailable" and kind.family == "pdf" and options != _LAYER_ONLY:
                return await self._read(reader, page, _LAYER_ONLY, may_retry)
            details = {"page": page.url, "code": error.code}
            return LogLine(
                "warn", "documents", f"A file was captured but not read. {error}", details
            )
        return await asyncio.to_thread(DocumentText.of, page, document)

    async def _record(
        self, file: WaczFile, page: Page, outcome: DocumentText | LogLine | None
    ) -> bool:
        """Keeps what came of a page. False if another controller has taken this step."""
        is_partial = isinstance(outcome, DocumentText) and await asyncio.to_thread(
            _is_partial, outcome
        )

        async def write() -> bool:
            if not await self._files.advance_texts(file, page.order + 1):
                return False
            if isinstance(outcome, DocumentText):
                await self._document_texts.add(page, file.id, outcome)
            elif outcome:
                await self._log.add(file.org_id, file.item_id, file.last_sequence, [outcome])
            if is_partial != page.has_partial_text:
                await self._doubts.mark_partial_text(page, is_partial)
                await self._tasks.add(file.org_id, ReviewCrawl(item_id=file.item_id))
            return True

        return await self._transactions.run(write)


def _is_partial(text: DocumentText) -> bool:
    """Whether a limit on size, time or pages kept some of the document from being read."""
    metadata = text.document()["metadata"]
    return any(map(metadata.get, ("truncated", "deadline", "pagesBeyondCap")))
