"""Reads a file with the chosen tools, within our limits and the caller's."""

from dataclasses import replace
from pathlib import Path

from crawlyard.clock import Deadline
from crawlyard.content.file_formats import FileFormat
from crawlyard.documents.choice import Choice
from crawlyard.documents.orders import Order, Refused, too_costly
from crawlyard.documents.probes import Probes, order_for, unavailable
from crawlyard.documents.process import Ending, run_child
from crawlyard.documents.reading import Reading
from crawlyard.documents.registry import MAX_FRAMES, MAX_PAGES, MAX_TEXT_BYTES, Tool
from crawlyard.errors import CrawlyardError, Invalid, TimedOut, Unprocessable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.settings import Settings

MAX_DEATHS = 4
"""Of children, over one PDF's pages."""


class DocumentReader:
    def __init__(self, settings: Settings) -> None:
        self.probes = Probes(settings)
        self._settings = settings

    async def read(
        self,
        path: Path,
        kind: FileFormat,
        choices: list[Choice],
        options: ScrapeOptions,
        deadline: Deadline,
        *,
        in_background: bool = False,
    ) -> Document:
        parser = choices[0].parser
        reading = Reading(
            min(options.max_text_bytes or MAX_TEXT_BYTES, MAX_TEXT_BYTES),
            min(parser.max_pages or MAX_PAGES, MAX_PAGES),
        )
        reading.facts |= {"format": kind.name, "tool": ",".join(it.tool.name for it in choices)}
        for choice in choices:
            order = _order(order_for(choice.tool, self._settings), choice, path, kind, reading)
            try:
                await self._run(choice.tool, order, reading, deadline, in_background)
            except Invalid as error:
                if not (choice.fallback and error.code == "tool_unavailable"):
                    raise
                reading.facts["tool"] = choice.fallback.name
                order = replace(order, runner=choice.fallback.runner, first_page=reading.page + 1)
                await self._run(choice.fallback, order, reading, deadline, in_background)
                if reading.is_empty:
                    raise
                reading.warnings.append(str(error))
        if reading.facts["tool"] == "pdf-text" and reading.unread and not _was_cut(reading):
            reading.warnings.append("Pages without a text layer need OCR.")
        return reading.document(parser)

    async def _run(
        self, tool: Tool, order: Order, reading: Reading, deadline: Deadline, in_background: bool
    ) -> None:
        seconds = tool.seconds or await self._require(tool)
        own_deadline = Deadline(min(seconds, deadline.left))
        try:
            ending = await _persevere(order, reading, own_deadline, in_background)
        except Refused as refusal:
            if refusal.code == "tool_unavailable":
                self.probes.forget(tool)
            raise _as_error(tool, refusal) from None
        reading.facts["truncated"] |= ending in ("full", "died")
        reading.facts["deadline"] |= ending == "deadline"
        if not reading.is_empty or ending == "full":
            return
        if ending == "deadline":
            raise TimedOut("SCRAPE_TIMEOUT", "The time ran out before any text was read.")
        # A tool that has stopped working must not pass for a blank file, or for a costly one.
        if ending == "died" or tool.seconds:
            self.probes.forget(tool)
        await self._require(tool)
        if ending == "died":
            raise _as_error(tool, too_costly())

    async def _require(self, tool: Tool) -> float:
        """Gives its time ceiling."""
        state = await self.probes.state(tool)
        if state.problem:
            raise Invalid("tool_unavailable", state.problem)
        assert state.max_seconds is not None
        return state.max_seconds


def lacks_ocr(document: Document) -> bool:
    about = document["metadata"]
    return bool(about.get("pagesUnread") and not about["deadline"])


def _order(blank: Order, choice: Choice, path: Path, kind: FileFormat, reading: Reading) -> Order:
    return replace(
        blank,
        path=str(path),
        format=kind.name,
        last_page=reading.last_page,
        forces_ocr=choice.parser.mode == "ocr",
        language=choice.parser.language,
        model=choice.parser.model,
        frames=min(choice.parser.count, MAX_FRAMES),
    )


async def _persevere(
    order: Order, reading: Reading, deadline: Deadline, in_background: bool
) -> Ending:
    """A page that kills a child is tried again with caution, and then passed over."""
    for _ in range(MAX_DEATHS):
        order = replace(order, seconds=deadline.left)
        ending = await run_child(order, reading.take, in_background=in_background)
        if ending != "died" or order.format != "pdf" or "totalPages" not in reading.facts:
            break
        fatal = max(reading.page + 1, order.first_page)
        order = replace(order, first_page=fatal + order.is_cautious, is_cautious=True)
        reading.facts["truncated"] = True
    return ending


def _was_cut(reading: Reading) -> bool:
    return bool(reading.facts["truncated"] or reading.facts["deadline"])


def _as_error(tool: Tool, refusal: Refused) -> CrawlyardError:
    if refusal.code == "tool_unavailable":
        return Invalid(refusal.code, unavailable(tool, str(refusal)))
    kind = Unprocessable if refusal.code.startswith("document_") else Invalid
    return kind(refusal.code, str(refusal))
