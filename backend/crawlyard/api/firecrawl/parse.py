"""Routes that parse an uploaded file while the caller waits, and list the formats."""

from functools import partial
from typing import IO, Literal

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from crawlyard.actions.scraping.parsing import FileParsing
from crawlyard.api.file_bodies import form_files
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.document import PageReply
from crawlyard.api.firecrawl.replies import WHILE_WAITING, Reply, scrape_router, success
from crawlyard.api.services import Use
from crawlyard.content.file_formats import FORMATS
from crawlyard.documents.registry import TOOLS
from crawlyard.documents.sizes import too_large
from crawlyard.errors import Invalid
from crawlyard.protocol.parsing import ToolState
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.wire import WireModel

router = scrape_router()
FORM_BYTES = 2**16
"""What a form may have beside its file, before its length alone rules it out."""
_FORM = {
    "schema": {
        "type": "object",
        "required": ["file"],
        "properties": {
            "file": {"type": "string", "format": "binary"},
            "options": {"$ref": f"#/components/schemas/{ScrapeOptions.__name__}"},
        },
    },
    "encoding": {"options": {"contentType": "application/json"}},
}
"""The route reads its form as a stream, so the framework cannot describe it."""


class ParsedFormat(WireModel):
    format: str
    kind: Literal["document", "image"]
    extensions: list[str]
    mime_types: list[str]
    available: bool
    tools: list[str]


class ParsingMeans(WireModel):
    formats: list[ParsedFormat]
    tools: list[ToolState]
    max_file_bytes: int


class ParsedFormats(Reply):
    data: ParsingMeans


@router.post(
    "/parse",
    response_model=PageReply,
    responses=WHILE_WAITING,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
)
async def parse_upload(request: Request, actor: Scraper, parsing: Use[FileParsing]) -> Response:
    return success(PageReply(data=await parsing.parse(actor, partial(_receive, parsing, request))))


@router.get("/parse/formats", response_model=ParsedFormats)
async def list_formats(actor: Reader, parsing: Use[FileParsing]) -> Response:
    states = await parsing.tool_states(actor)
    working = [TOOLS[it.name] for it in states if it.available]
    formats = [
        ParsedFormat(
            format=it.name,
            kind="image" if it.family == "image" else "document",
            extensions=[f".{name}" for name in it.extensions.split()],
            mime_types=[it.mime],
            available=any(it.family in tool.reads for tool in working),
            tools=[tool.name for tool in TOOLS.values() if it.family in tool.reads],
        )
        for it in FORMATS
    ]
    means = ParsingMeans(formats=formats, tools=states, max_file_bytes=parsing.byte_limit())
    return success(ParsedFormats(data=means))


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
