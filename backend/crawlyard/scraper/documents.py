"""Gives each document a scratch file and a turn, and has it read."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import aiohttp

from crawlyard.capacity import Capacity
from crawlyard.clients.tls import certificate_problem, trusting_connector
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import HEAD_BYTES, sniff
from crawlyard.documents.choice import Choice, choose, not_chosen, without_ocr
from crawlyard.documents.reader import DocumentReader, lacks_ocr
from crawlyard.documents.registry import TOOLS
from crawlyard.documents.sizes import check_size, copy_within, size_limit
from crawlyard.errors import Invalid, Unavailable
from crawlyard.protocol.parsing import NOT_PULLED, TICKET_PATH, ParseCall, Ticket, ToolsCall
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Call, Document, warn
from crawlyard.settings import Settings

AT_ONCE, IN_LINE = 2, 16
MARGIN_SECONDS = 0.3
"""A tool is stopped this long before the deadline, so that its text so far can be sent."""
_OF_MARKUP = ("html", "rawHtml", "links", "images")


class Documents:
    """Answers calls about PDFs, scans, office files and recordings, a few at a time."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings = settings
        self._scratch = scratch
        self._reader = DocumentReader(settings)
        self._line = Capacity(IN_LINE, "documents")
        # So that no slow tool holds up a text layer, nor hours of recordings a job's scans.
        self._for_callers = {it: asyncio.Semaphore(AT_ONCE) for it in ("quick", "slow")}
        self._for_batches = {it: asyncio.Semaphore(1) for it in ("quick", "slow", "speech")}

    async def aclose(self) -> None:
        await self._reader.probes.aclose()

    def size_limit(self, options: ScrapeOptions) -> int:
        return size_limit(self._settings, options)

    async def tools(self, call: ToolsCall, _: bytes) -> list[dict[str, object]]:
        """Says for each named tool whether it works here, and within which limits."""
        states = [await self._reader.probes.state(TOOLS[it]) for it in call.names]
        return [it.model_dump(exclude_none=True) for it in states]

    async def answer(self, call: ParseCall, data: bytes) -> Document:
        """Reads a file that came with the call, or that its ticket fetches."""

        async def fill(file: IO[bytes]) -> None:
            check_size(call.ticket.size if call.ticket else len(data), limit)
            if call.ticket:
                await self._pull(call.ticket, file)
            file.write(data)

        limit = self.size_limit(call.options)
        deadline, seconds = Deadline(call.seconds), call.reading_seconds or call.seconds
        return await self._read(call, call.options, deadline, fill, call.is_thorough, seconds)

    async def read_body(
        self, call: Call, options: ScrapeOptions, deadline: Deadline, body: Iterator[bytes]
    ) -> Document:
        """Reads a file that a scrape has fetched."""

        async def fill(file: IO[bytes]) -> None:
            await asyncio.to_thread(copy_within, body, file, self.size_limit(options))

        return await self._read(
            call, options, deadline, fill, is_thorough=True, reading_seconds=deadline.left
        )

    async def _read(
        self,
        call: Call,
        options: ScrapeOptions,
        deadline: Deadline,
        fill: Callable[[IO[bytes]], Awaitable[None]],
        is_thorough: bool,
        reading_seconds: float,
    ) -> Document:
        with (
            nullcontext() if call.is_batch else self._line.place(call.org_id),
            NamedTemporaryFile(prefix="document-", dir=self._scratch) as file,
        ):
            await fill(file)
            file.seek(0)
            if (kind := sniff(file.read(HEAD_BYTES))) is None:
                raise Invalid("unsupported_format", "The file is in no format that can be read.")
            if not (choices := choose(kind, options.parsers, is_thorough=is_thorough)):
                return not_chosen(kind)

            async def in_turn(chosen: list[Choice]) -> Document:
                async with self._places(call, chosen):
                    early = Deadline(min(deadline.left - MARGIN_SECONDS, reading_seconds))
                    return await self._reader.read(
                        Path(file.name), kind, chosen, options, early, in_background=call.is_batch
                    )

            # Most PDFs need no OCR, and then need not wait for it.
            quick = without_ocr(choices) if self._places(call, choices).locked() else None
            document = await in_turn(quick) if quick else None
            if document is None or lacks_ocr(document):
                document = await in_turn(choices)
        if lacking := [it.type for it in options.formats if it.type in _OF_MARKUP]:
            warn(document, f"The file is not HTML, so it has no {' or '.join(lacking)}.")
        return document

    def _places(self, call: Call, choices: list[Choice]) -> asyncio.Semaphore:
        if call.is_batch and any(it.tool.name == "transcribe" for it in choices):
            return self._for_batches["speech"]
        places = self._for_batches if call.is_batch else self._for_callers
        return places["slow" if any(it.tool.is_slow for it in choices) else "quick"]

    async def _pull(self, ticket: Ticket, file: IO[bytes]) -> None:
        url = self._settings.internal_url.rstrip("/") + TICKET_PATH
        timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=60)
        headers = {"Authorization": f"Bearer {ticket.secret}"}
        try:
            async with (
                aiohttp.ClientSession(
                    connector=trusting_connector(self._settings.ca_bundle),
                    timeout=timeout,
                    raise_for_status=True,
                ) as session,
                session.post(url, headers=headers, allow_redirects=False) as reply,
            ):
                while file.tell() <= ticket.size and (chunk := await reply.content.readany()):
                    file.write(chunk)
        except aiohttp.ClientError as error:
            problem = certificate_problem(error)
            raise _not_pulled(f"it {problem}" if problem else type(error).__name__) from None
        if file.tell() != ticket.size:
            raise _not_pulled(f"it does not have the {ticket.size} bytes that were declared")


def _not_pulled(why: str) -> Unavailable:
    message = f"The scraper could not pull the file from the api at CRAWLYARD_INTERNAL_URL: {why}."
    return Unavailable(NOT_PULLED, message)
