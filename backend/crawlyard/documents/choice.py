"""Chooses the tools that read a file, from its format and a request's `parsers`."""

from dataclasses import dataclass

from crawlyard.content.file_formats import FileFormat
from crawlyard.documents.registry import TOOLS, Tool
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.scrape_options import Parser
from crawlyard.protocol.scraping import Document

_OF_PARSER = {"image": "ocr", "transcribe": "transcribe", "frames": "frames"}
_BY_DEFAULT = [Parser(type="pdf")]
_IF_THOROUGH = [Parser(type="pdf"), Parser(type="image"), Parser(type="transcribe")]


@dataclass(frozen=True)
class Choice:
    """A tool to run on a file, with the options that the caller gave for it."""

    tool: Tool
    parser: Parser
    fallback: Tool | None = None
    """For a machine without `tool`, where the caller did not name it."""


def choose(kind: FileFormat, parsers: list[Parser] | None, *, is_thorough: bool) -> list[Choice]:
    """The tools to run on a file, in order.

    OCR and transcription run unasked if `is_thorough`. Office files are always read.
    """
    if kind.family == "office":
        return [Choice(TOOLS["office-text"], Parser(type="pdf"))]
    if parsers is None:
        parsers = _IF_THOROUGH if is_thorough else _BY_DEFAULT
    choices = (_choice(it, is_thorough) for it in {it.type: it for it in parsers}.values())
    # The quick ones first, so that a deadline costs only the end of a transcript.
    return sorted(
        (it for it in choices if kind.family in it.tool.reads), key=lambda it: it.tool.is_slow
    )


def _choice(parser: Parser, is_thorough: bool) -> Choice:
    if parser.type != "pdf":
        return Choice(TOOLS[_OF_PARSER[parser.type]], parser)
    if parser.mode in ("auto", "ocr") or (parser.mode is None and parser.language):
        return Choice(TOOLS["pdf-ocr"], parser)
    if parser.mode is None and is_thorough:
        return Choice(TOOLS["pdf-ocr"], parser, TOOLS["pdf-text"])
    return Choice(TOOLS["pdf-text"], parser)


def are_slow(parsers: list[Parser] | None) -> bool:
    """Whether a job's parsers need a slow tool. In a job, none runs unasked."""
    return any(_choice(it, is_thorough=False).tool.is_slow for it in parsers or ())


def without_ocr(choices: list[Choice]) -> list[Choice] | None:
    """A quicker choice that gives a PDF the same text unless a page's layer is thin, or None."""
    parser = choices[0].parser
    if choices[0].tool.name != "pdf-ocr" or parser.mode == "ocr" or parser.language:
        return None
    return [Choice(TOOLS["pdf-text"], parser)]


def parsers_of(config: CrawlConfig | None) -> list[Parser]:
    """The parsers that stand for a workflow's options for documents."""
    if config is None:
        return _BY_DEFAULT
    parsers = list(_BY_DEFAULT)
    if config.ocr:
        language = config.ocr_language
        parsers = [Parser(type="pdf", mode="auto", language=language)]
        parsers.append(Parser(type="image", language=language))
    if config.transcribe:
        model, language = config.speech_model, config.speech_language
        parsers.append(Parser(type="transcribe", model=model, language=language))
    return parsers


def not_chosen(kind: FileFormat) -> Document:
    """The document for a file that no parser was asked to read."""
    said = (
        f"A file of type {kind.mime} is not turned into text unless a parser for it is asked for."
    )
    return {"metadata": {"format": kind.name}, "warning": said}
