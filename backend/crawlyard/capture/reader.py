"""Reads HTML in a sandbox: a few kilobytes of the wrong markup cost a parser gigabytes."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

from crawlyard.capture.response import Response
from crawlyard.content.framed_text import framed_text
from crawlyard.content.html import MAX_HTML_BYTES, Document, read_html
from crawlyard.content.sandbox import BatchingSandbox, Result, TooCostly

CPU_SECONDS = 6
MEMORY_BYTES = 384 * 2**20
SMALL_BYTES = 2**19
TOO_COSTLY = "Archived, but its markup is too costly to read for links"


class Sandboxed(Protocol):
    """Runs a call in a sandbox, and gives its result."""

    def __call__(self, call: Callable[[], Result], /) -> Awaitable[Result]: ...


def html_sandbox() -> BatchingSandbox:
    return BatchingSandbox(CPU_SECONDS, MEMORY_BYTES, preload=framed_text.__module__)


async def read_document(
    sandbox: BatchingSandbox,
    response: Response,
    keep_fragments: bool = False,
    link_selectors: Sequence[tuple[str, str]] = (),
    *,
    weighs_main: bool = False,
) -> Document | None:
    """Reads a response's HTML in the sandbox, or gives None if that costs too much."""
    data, problem = response.content_and_problem(MAX_HTML_BYTES)
    url, content_type = response.url, response.content_type
    read = partial(
        read_html, data, url, content_type, keep_fragments, link_selectors, weighs_main=weighs_main
    )
    run = sandbox.run_among_others if len(data) < SMALL_BYTES else sandbox.run
    document: Document | None = await read_within_limits(run, read)
    if document and problem:
        document.problem = problem
    return document


async def read_within_limits(run: Sandboxed, read: Callable[..., Result]) -> Result | None:
    """Calls `read` on the whole document, or else with `in_pieces`. None if both cost too much."""
    for call in (read, partial(read, in_pieces=True)):
        with suppress(TooCostly):
            return await run(call)
    return None
