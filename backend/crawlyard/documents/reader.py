"""Reads a file with the chosen tools, within our limits and the caller's."""

from dataclasses import replace
from pathlib import Path

from crawlyard.clock import Deadline
from crawlyard.content.file_formats import FileFormat
from crawlyard.documents.builder import DocumentBuilder
from crawlyard.documents.child_protocol import ToolRefused, ToolRequest, too_costly
from crawlyard.documents.choice import Choice
from crawlyard.documents.probes import Probes, request_for, unavailable
from crawlyard.documents.process import Ending, run_child
from crawlyard.documents.registry import MAX_FRAMES, MAX_PAGES, MAX_TEXT_BYTES, Tool
from crawlyard.errors import CrawlyardError, Invalid, TimedOut, Unprocessable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.settings import Settings

MAX_DEATHS = 4
"""Of children, over one PDF's pages."""


class DocumentReader:
    """Runs tools on a file, one after the other, and makes a Document of what they send."""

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
        builder = DocumentBuilder(
            min(options.max_text_bytes or MAX_TEXT_BYTES, MAX_TEXT_BYTES),
            min(parser.max_pages or MAX_PAGES, MAX_PAGES),
        )
        builder.facts |= {"format": kind.name, "tool": ",".join(it.tool.name for it in choices)}
        for choice in choices:
            request = _request(
                request_for(choice.tool, self._settings), choice, path, kind, builder
            )
            try:
                await self._run(choice.tool, request, builder, deadline, in_background)
            except Invalid as error:
                if not (choice.fallback and error.code == "tool_unavailable"):
                    raise
                builder.facts["tool"] = choice.fallback.name
                request = replace(
                    request, runner=choice.fallback.runner, first_page=builder.page + 1
                )
                await self._run(choice.fallback, request, builder, deadline, in_background)
                if builder.is_empty:
                    raise
                builder.warnings.append(str(error))
        if builder.facts["tool"] == "pdf-text" and builder.unread and not _was_cut(builder):
            builder.warnings.append("Pages without a text layer need OCR.")
        return builder.document(parser)

    async def _run(
        self,
        tool: Tool,
        request: ToolRequest,
        builder: DocumentBuilder,
        deadline: Deadline,
        in_background: bool,
    ) -> None:
        seconds = tool.seconds or await self._require(tool)
        own_deadline = Deadline(min(seconds, deadline.left))
        try:
            ending = await _run_past_fatal_pages(request, builder, own_deadline, in_background)
        except ToolRefused as refusal:
            if refusal.code == "tool_unavailable":
                self.probes.forget(tool)
            raise _as_error(tool, refusal) from None
        builder.facts["truncated"] |= ending in ("full", "died")
        builder.facts["deadline"] |= ending == "deadline"
        if not builder.is_empty or ending == "full":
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
        """Raises unless the tool works, and gives the seconds that it may take."""
        state = await self.probes.state(tool)
        if state.problem:
            raise Invalid("tool_unavailable", state.problem)
        assert state.max_seconds is not None
        return state.max_seconds


def lacks_ocr(document: Document) -> bool:
    """Whether pages were left unread for want of OCR, and not of time."""
    about = document["metadata"]
    return bool(about.get("pagesUnread") and not about["deadline"])


def _request(
    blank: ToolRequest, choice: Choice, path: Path, kind: FileFormat, builder: DocumentBuilder
) -> ToolRequest:
    return replace(
        blank,
        path=str(path),
        format=kind.name,
        last_page=builder.last_page,
        forces_ocr=choice.parser.mode == "ocr",
        language=choice.parser.language,
        model=choice.parser.model,
        frames=min(choice.parser.count, MAX_FRAMES),
    )


async def _run_past_fatal_pages(
    request: ToolRequest, builder: DocumentBuilder, deadline: Deadline, in_background: bool
) -> Ending:
    """Runs a tool.

    A PDF's page that kills the child is tried again with caution, and then passed over.
    """
    for _ in range(MAX_DEATHS):
        request = replace(request, seconds=deadline.left)
        ending = await run_child(request, builder.take, in_background=in_background)
        if ending != "died" or request.format != "pdf" or "totalPages" not in builder.facts:
            break
        fatal = max(builder.page + 1, request.first_page)
        request = replace(request, first_page=fatal + request.is_cautious, is_cautious=True)
        builder.facts["truncated"] = True
    return ending


def _was_cut(builder: DocumentBuilder) -> bool:
    return bool(builder.facts["truncated"] or builder.facts["deadline"])


def _as_error(tool: Tool, refusal: ToolRefused) -> CrawlyardError:
    if refusal.code == "tool_unavailable":
        return Invalid(refusal.code, unavailable(tool, str(refusal)))
    kind = Unprocessable if refusal.code.startswith("document_") else Invalid
    return kind(refusal.code, str(refusal))
