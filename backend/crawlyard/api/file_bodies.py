"""Reads files from a request as they arrive. Starlette's own form parser spools them to disk."""

import asyncio
from collections.abc import AsyncIterator, Mapping

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from crawlyard.actions.uploads.objects import FileStart, Pieces
from crawlyard.actions.uploads.service import upload_failed

IDLE_SECONDS = 300
MAX_OTHER_BYTES = 16 * 2**20
"""Of a form, outside its files. No quota counts them."""


async def raw_file(request: Request, name: str) -> Pieces:
    yield FileStart(name)
    async for chunk in _chunks(request):
        yield chunk


async def form_files(
    request: Request, field: str, values: Mapping[str, bytearray] | None = None
) -> Pieces:
    """The other fields that `values` names are gathered there."""
    kind, options = parse_options_header(request.headers.get("Content-Type"))
    if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise upload_failed("the body is not multipart/form-data with a boundary")
    try:
        form, other = _Form(options[b"boundary"], field, values or {}), 0
        async for chunk in _chunks(request):
            pieces = form.feed(chunk)
            other += len(chunk) - sum(len(it) for it in pieces if isinstance(it, bytes))
            if other > MAX_OTHER_BYTES:
                raise upload_failed(f"the form has too much outside the field named {field}")
            for piece in pieces:
                yield piece
    except FormParserError as error:
        raise upload_failed(f"the form is malformed ({error!s:.200})") from None
    if not form.ended:
        raise upload_failed("the form is cut short: its closing boundary is missing")


async def hang_up(request: Request) -> None:
    """Only once the body has been read."""
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    more = True
    while more:
        try:
            async with asyncio.timeout(IDLE_SECONDS):
                message = await request.receive()
        except TimeoutError:
            raise upload_failed(f"nothing arrived for {IDLE_SECONDS} seconds") from None
        if message["type"] == "http.disconnect":
            raise upload_failed("the client hung up")
        more = message.get("more_body", False)
        if body := message.get("body"):
            yield body


class _Form:
    def __init__(self, boundary: bytes, field: str, values: Mapping[str, bytearray]) -> None:
        self.ended = False
        self._field = field.encode()
        self._pieces: list[FileStart | bytes] = []
        self._name, self._value = bytearray(), bytearray()
        self._disposition = b""
        self._wanted = False
        self._values = {name.encode(): it for name, it in values.items()}
        self._gathering: bytearray | None = None
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._take,
                "on_end": self._end,
            },
        )

    def feed(self, chunk: bytes) -> list[FileStart | bytes]:
        self._parser.write(chunk)
        pieces, self._pieces = self._pieces, []
        return pieces

    def _end_header(self) -> None:
        if self._name.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._name.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._disposition = b""
        self._wanted = options.get(b"name") == self._field
        self._gathering = self._values.get(options.get(b"name", b""))
        if self._wanted:
            name = options.get(b"filename") or b"upload"
            self._pieces.append(FileStart(name.decode(errors="replace")))

    def _take(self, data: bytes, start: int, end: int) -> None:
        if self._wanted:
            self._pieces.append(bytes(data[start:end]))
        elif self._gathering is not None:
            self._gathering += data[start:end]

    def _end(self) -> None:
        self.ended = True
