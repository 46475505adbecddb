"""Reads HTML in a sandbox: a few kilobytes of the wrong markup cost a parser gigabytes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from crawlyard.capture.response import Response
from crawlyard.content.batching_sandbox import BatchingSandbox
from crawlyard.content.html import MAX_HTML_BYTES, Document, read_html
from crawlyard.content.sandbox import TooCostly

CPU_SECONDS = 6
MEMORY_BYTES = 384 * 2**20
SMALL_BYTES = 2**19


def html_sandbox() -> BatchingSandbox:
    return BatchingSandbox(CPU_SECONDS, MEMORY_BYTES, preload=read_html.__module__)


async def read_document(
    sandbox: BatchingSandbox,
    response: Response,
    keep_fragments: bool = False,
    link_selectors: Sequence[tuple[str, str]] = (),
) -> Document | None:
    """None if it is too costly even in pieces."""
    data, url, content_type = response.content(MAX_HTML_BYTES), response.url, response.content_type
    read = partial(read_html, data, url, content_type, keep_fragments, link_selectors)
    with suppress(TooCostly):
        return await (sandbox.run_among_others if len(data) < SMALL_BYTES else sandbox.run)(read)
    with suppress(TooCostly):
        return await sandbox.run(partial(read, in_pieces=True))
    return None
