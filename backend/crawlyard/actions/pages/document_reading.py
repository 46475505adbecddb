"""Reads the documents in a sealed WACZ, some at a step, and keeps their text.

An upload's scans get a second pass, so that its other documents need not wait for OCR. What a job
has read with OCR or transcribed is taken over from the job, and not read again.
"""

import asyncio
from dataclasses import dataclass
from typing import Literal, TypeVar

from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import HEAD_BYTES, FileFormat, sniff
from crawlyard.documents.choice import are_slow, choose, parsers_of
from crawlyard.documents.reader import lacks_ocr
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.store import JobStore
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
from crawlyard.protocol.scraping import Document
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import captured
from crawlyard.settings import Settings

PAGES_PER_STEP, STEP_SECONDS, OUTAGE_SECONDS, JOB_SECONDS = 100, 5, 5, 1
DAMAGE_SECONDS = 600
"""An operator may yet restore the file."""
_MAY_PASS, MAX_RETRIES = ("tool_unavailable", NOT_PULLED), 5
"""With the task's back-off, these are tried again for about six minutes."""
_LAYER_ONLY = ScrapeOptions(parsers=parsers_of(None))
Reading = TypeVar("Reading", bound=ReadDocuments)
Outcome = DocumentText | LogLine | Literal["scan"] | None
"""A text, a warning, a file that is left for the pass over scans, or one that is no document."""


@dataclass
class DocumentReading:
    _settings: Settings
    _transactions: Transactions
    _document_texts: DocumentTextStore
    _doubts: PageDoubts
    _files: FileStore
    _items: ItemStore
    _jobs: JobStore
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

    async def keep_slow_text(self, page: Page, document: Document) -> None:
        """Keeps what OCR or transcription has made of a job's page, for search and the archive."""
        about = document["metadata"]
        is_slow = about.get("pagesOcred") or about.get("tool") == "ocr" or about.get("segments")
        if not (is_slow and document.get("markdown")):
            return
        plain: Document = {
            name: it for name, it in document.items() if name in ("markdown", "warning")
        }
        plain["metadata"] = {name: it for name, it in about.items() if name != "frames"}
        text = await asyncio.to_thread(DocumentText.of, page, plain)
        if await self._items.find(page.org_id, page.item_id):  # It may have gone meanwhile.
            await self._document_texts.add(page, None, text)

    async def read_documents(self, task: Task[Reading]) -> float | None:
        """Takes one step of the task. Returns the seconds until the next, or None at the end."""
        file = await self._files.find(task.org, task.details.id)
        item = await self._items.find(task.org, file.item_id) if file else None
        if file is None or item is None or "pending" not in (file.texts, file.scans):
            return None
        if await self._job_is_reading(item):
            return JOB_SECONDS
        if not (pages := await self._next_pages(item, file)):
            return await self._end_pass(task.details, file)
        turn, may_retry = Deadline(STEP_SECONDS), task.errors < MAX_RETRIES
        with self._readers.open() as reader:
            for page in pages:
                try:
                    outcome = await self._outcome(reader, item, file, page, may_retry)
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

    async def _job_is_reading(self, item: Item) -> bool:
        """Whether the item's job may yet have slow text to hand over."""
        job = await self._jobs.find(item.org_id, item.id) if item.job_kind else None
        if job and job.kind == "scrape":
            return not job.kept  # Its call keeps it last.
        return bool(job and job.is_active and are_slow(self._jobs.secrets(job).options.parsers))

    async def _next_pages(self, item: Item, file: WaczFile) -> list[Page]:
        owner, window = (file.org_id, item.id), (file.next_text, PAGES_PER_STEP)
        if item.type == "upload":
            return await self._pages.files_in_upload(*owner, file.id, *window)
        commits = range(file.first_sequence, file.last_sequence + 1)
        return await self._pages.files_in_commits(*owner, file.run_id, commits, *window)

    async def _end_pass(self, payload: ReadDocuments, file: WaczFile) -> float | None:
        """Ends a pass, and leaves the scans that it has met to a slow task."""
        has_scans = file.scans == "pending" and not file.is_at_scans
        is_slow = isinstance(payload, ReadDocumentsSlowly)

        async def write() -> None:
            if await self._files.advance_texts(file, None) and has_scans and not is_slow:
                await self._tasks.add(file.org_id, ReadDocumentsSlowly(id=file.id))

        await self._transactions.run(write)
        return 0 if has_scans and is_slow else None

    async def _outcome(
        self, reader: CaptureReader, item: Item, file: WaczFile, page: Page, may_retry: bool
    ) -> Outcome:
        """Does for one captured file what the pass that is under way calls for."""
        if (item.job_kind or file.is_at_scans) and (
            kept := await self._document_texts.of_page(page)
        ):
            return await asyncio.to_thread(DocumentText.of, page, kept) if item.job_kind else None
        start = await reader.read(captured(page), HEAD_BYTES)
        kind = sniff(start.payload) if start else None
        options = ScrapeOptions(parsers=parsers_of(item.document_config))
        if kind is None or not choose(kind, options.parsers, is_thorough=False):
            return None
        if file.is_at_scans and kind.family == "office":  # It has failed before.
            return None
        leaves_scans = item.ocr_language is not None and not file.is_at_scans
        if leaves_scans and kind.family == "image":
            return "scan"
        read = await self._read(
            reader, page, kind, _LAYER_ONLY if leaves_scans else options, may_retry
        )
        if isinstance(read, LogLine):
            return read
        if leaves_scans and lacks_ocr(read):
            return "scan"
        if page.title and page.title != page.url:  # Search has found it by that so far.
            read["metadata"]["title"] = page.title
        return await asyncio.to_thread(DocumentText.of, page, read)

    async def _read(
        self,
        reader: CaptureReader,
        page: Page,
        kind: FileFormat,
        options: ScrapeOptions,
        may_retry: bool,
    ) -> Document | LogLine:
        """Has one captured file read, or gives a warning that says why it cannot be."""
        call = ParseCall(
            org_id=page.org_id,
            seconds=PATIENCE_SECONDS,
            is_batch=True,
            options=options,
            is_thorough=False,
        )
        try:
            return await self._page_documents.read_file(reader, page, kind, call)
        except CrawlyardError as error:
            is_outage = isinstance(error, Unavailable | FileDamaged)
            if may_retry if error.code in _MAY_PASS else is_outage:
                raise
            if error.code == "tool_unavailable" and kind.family == "pdf" and options != _LAYER_ONLY:
                return await self._read(reader, page, kind, _LAYER_ONLY, may_retry)
            details = {"page": page.url, "code": error.code}
            return LogLine(
                "warn", "documents", f"A file was captured but not read. {error}", details
            )

    async def _record(self, file: WaczFile, page: Page, outcome: Outcome) -> bool:
        """Keeps what came of a page. False if another controller has taken this step."""
        is_partial = isinstance(outcome, DocumentText) and await asyncio.to_thread(
            _is_partial, outcome
        )

        async def write() -> bool:
            if not await self._files.advance_texts(
                file, page.order + 1, has_scans=outcome == "scan"
            ):
                return False
            if isinstance(outcome, DocumentText):
                await self._document_texts.add(page, file.id, outcome, is_scan=file.is_at_scans)
            elif isinstance(outcome, LogLine):
                await self._log.add(file.org_id, file.item_id, file.last_sequence, [outcome])
            if outcome and is_partial != page.has_partial_text:
                await self._doubts.mark_partial_text(page, is_partial)
                await self._tasks.add(file.org_id, ReviewCrawl(item_id=file.item_id))
            return True

        return await self._transactions.run(write)


def _is_partial(text: DocumentText) -> bool:
    """Whether a limit on size, time or pages kept some of the document from being read."""
    metadata = text.document()["metadata"]
    return any(map(metadata.get, ("truncated", "deadline", "pagesBeyondCap")))
