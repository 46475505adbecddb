"""`crawlyard parse`: one file's text, read on this machine with no server."""

import math
from contextlib import aclosing
from pathlib import Path

from pydantic import ValidationError

from crawlyard.cli.document_output import write_document
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import HEAD_BYTES, FileFormat, sniff
from crawlyard.documents.choice import choose
from crawlyard.documents.reader import DocumentReader
from crawlyard.documents.sizes import check_size
from crawlyard.errors import SetupError
from crawlyard.logs import configure_logging
from crawlyard.protocol.scrape_options import Parser, ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.settings import Settings, load_settings


def parsers_for(
    ocr: str | None,
    language: str | None,
    model: str | None,
    frames: int | None,
    max_pages: int | None,
) -> list[Parser]:
    mode = {"never": "fast", "always": "ocr"}.get(ocr or "", ocr)
    paged = {"language": language, "max_pages": max_pages}
    spoken = {"type": "transcribe", "language": language, "model": model}
    parsers = [
        {"type": "pdf", "mode": mode, **paged},
        {"type": "image", **paged},
        {"type": "frames", "count": frames} if frames else spoken,
    ]
    try:
        return [Parser.model_validate(it) for it in parsers]
    except ValidationError as error:
        problem = error.errors()[0]
        said = " ".join([*map(str, problem["loc"]), problem["msg"].removeprefix("Value error, ")])
        raise SetupError(f"The options cannot be used: {said}.") from None


def run_parse(
    file: Path, parsers: list[Parser], timeout: int | None, output: Path | None, *, as_json: bool
) -> None:
    settings = load_settings()
    configure_logging("parse", "error")
    kind = _format_of(file, settings)
    if any(it.type == "frames" for it in parsers) and (kind.family != "video" or not as_json):
        raise SetupError("--frames needs a video, and --json to hold the stills.")
    if output and output.exists() and output.samefile(file):
        raise SetupError(f"Cannot write {output}: it is the file to be read.")

    async def read() -> Document:
        reader, deadline = DocumentReader(settings), Deadline(timeout or math.inf)
        choices = choose(kind, parsers, is_thorough=True)
        async with aclosing(reader.probes):
            document = await reader.read(file, kind, choices, ScrapeOptions(), deadline)
        document["metadata"]["sourceFilename"] = file.name
        return document

    write_document(read, "markdown", output, as_json=as_json)


def _format_of(file: Path, settings: Settings) -> FileFormat:
    try:
        if file.exists() and not file.is_file():
            raise SetupError(f"Cannot read {file}: it is a directory, a pipe or a device.")
        check_size(file.stat().st_size, settings.max_document_bytes)
        with file.open("rb") as opened:
            kind = sniff(opened.read(HEAD_BYTES))
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    if kind is None:
        raise SetupError(f"{file} is not a PDF, an office file, an image or a recording.")
    return kind
