"""An uploaded file, while the caller waits."""

from tempfile import TemporaryFile
from typing import IO

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.scraping.parsing import FileParsing
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.file_bodies import form_files
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.content.file_formats import FORMATS
from crawlyard.documents.registry import TOOLS
from crawlyard.documents.sizes import check_size, size_limit, too_large
from crawlyard.errors import Invalid
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import warn
from crawlyard.settings import Settings

router = public_router("scrape")
FORM_BYTES = 2**16
"""What a form may have beside its file, before its length alone rules it out."""


@router.post("/parse")
async def parse_upload(
    request: Request,
    actor: Scraper,
    settings: Use[Settings],
    file_parsing: Use[FileParsing],
    scrapes: Use[Scrapes],
) -> Response:
    if refusal := actor.org.refusal_to_write():
        raise refusal
    with (
        file_parsing.capacity.place(actor.org_id),
        TemporaryFile(dir=settings.scratch_dir) as file,
    ):
        name, options = await _receive(settings, file_parsing, request, file)
        async with scrapes.metered_call(actor.org, options.timeout) as deadline:
            document = await file_parsing.parse_file(actor.org_id, file, name, options, deadline)
    warn(document, *options.warnings())
    return success(data=document)


@router.get("/parse/formats")
async def list_formats(
    actor: Reader, settings: Use[Settings], capabilities: Use[Capabilities]
) -> Response:
    states = await capabilities.tool_states(actor.org_id, TOOLS)
    working = [TOOLS[it.name] for it in states if it.available]
    formats = [
        {
            "format": it.name,
            "kind": "image" if it.family == "image" else "document",
            "extensions": [f".{name}" for name in it.extensions.split()],
            "mimeTypes": [it.mime],
            "available": any(it.family in tool.reads for tool in working),
            "tools": [tool.name for tool in TOOLS.values() if it.family in tool.reads],
        }
        for it in FORMATS
    ]
    tools = [it.model_dump(exclude_none=True) for it in states]
    most = settings.max_document_bytes
    return success(data={"formats": formats, "tools": tools, "maxFileBytes": most})


async def _receive(
    settings: Settings, file_parsing: FileParsing, request: Request, file: IO[bytes]
) -> tuple[str, ScrapeOptions]:
    """The options may come before the file or after it."""
    declared = int(request.headers.get("Content-Length", 0))
    name, given, limit = None, bytearray(), settings.max_document_bytes
    async for piece in form_files(request, "file", {"options": given}):
        if isinstance(piece, bytes):
            if (size := file.tell() + len(piece)) > limit + FORM_BYTES:
                raise too_large(f"at least {size}", limit)
            file.write(piece)
        elif name is not None:
            raise Invalid("invalid_request", "Send one file at a time.")
        else:
            name = piece.name[:500]
            if _is_whole(given):
                limit = size_limit(settings, _options(file_parsing, given))
            if declared - len(given) > limit + FORM_BYTES:
                raise too_large(f"about {declared - len(given)}", limit)
    if name is None:
        raise Invalid("invalid_request", "The form has no field named `file`.")
    options = _options(file_parsing, given)
    check_size(file.tell(), size_limit(settings, options))
    return name, options


def _is_whole(given: bytearray) -> bool:
    """Options that follow a small file may have begun to arrive with it."""
    try:
        orjson.loads(given)
    except orjson.JSONDecodeError:
        return False
    return True


def _options(file_parsing: FileParsing, given: bytearray) -> ScrapeOptions:
    try:
        options = ScrapeOptions.model_validate(orjson.loads(given.strip() or b"{}"))
    except orjson.JSONDecodeError:
        raise Invalid("invalid_request", "`options` is not JSON.") from None
    except ValidationError as error:
        problems = [{**it, "loc": ("body", "options", *it["loc"])} for it in error.errors()]
        raise RequestValidationError(problems) from None
    file_parsing.check_for_parsing(options)
    return options
