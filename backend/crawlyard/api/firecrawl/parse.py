"""Routes that parse an uploaded file while the caller waits, and list the formats."""

from functools import partial
from typing import IO

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from crawlyard.actions.scraping.parsing import FileParsing
from crawlyard.api.file_bodies import form_files
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.content.file_formats import FORMATS
from crawlyard.documents.registry import TOOLS
from crawlyard.documents.sizes import too_large
from crawlyard.errors import Invalid
from crawlyard.protocol.scrape_options import ScrapeOptions

router = public_router("scrape")
FORM_BYTES = 2**16
"""What a form may have beside its file, before its length alone rules it out."""


@router.post("/parse")
async def parse_upload(request: Request, actor: Scraper, parsing: Use[FileParsing]) -> Response:
    return success(data=await parsing.parse(actor, partial(_receive, parsing, request)))


@router.get("/parse/formats")
async def list_formats(actor: Reader, parsing: Use[FileParsing]) -> Response:
    states = await parsing.tool_states(actor)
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
    return success(data={"formats": formats, "tools": tools, "maxFileBytes": parsing.byte_limit()})


async def _receive(
    parsing: FileParsing, request: Request, file: IO[bytes]
) -> tuple[str, ScrapeOptions]:
    """Writes the form's file, and returns its name and the options, which may come after it."""
    declared = int(request.headers.get("Content-Length", 0))
    name, given, limit = None, bytearray(), parsing.byte_limit()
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
                limit = parsing.byte_limit(_options(given))
            if declared - len(given) > limit + FORM_BYTES:
                raise too_large(f"about {declared - len(given)}", limit)
    if name is None:
        raise Invalid("invalid_request", "The form has no field named `file`.")
    return name, _options(given)


def _is_whole(given: bytearray) -> bool:
    """Says if all the options are there. Those after a small file may have only begun."""
    try:
        orjson.loads(given)
    except orjson.JSONDecodeError:
        return False
    return True


def _options(given: bytearray) -> ScrapeOptions:
    try:
        return ScrapeOptions.model_validate(orjson.loads(given.strip() or b"{}"))
    except orjson.JSONDecodeError:
        raise Invalid("invalid_request", "`options` is not JSON.") from None
    except ValidationError as error:
        problems = [{**it, "loc": ("body", "options", *it["loc"])} for it in error.errors()]
        raise RequestValidationError(problems) from None
