"""Enforces the limit on a document's size, which is the operator's or the caller's lower one."""

from collections.abc import Iterable
from typing import IO

from crawlyard.errors import TooLarge
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.settings import Settings


def size_limit(settings: Settings, options: ScrapeOptions) -> int:
    return min(options.max_file_bytes or settings.max_document_bytes, settings.max_document_bytes)


def too_large(size: str, limit: int) -> TooLarge:
    return TooLarge("document_too_large", f"The file has {size} bytes, and the limit is {limit}.")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise too_large(str(size), limit)


def copy_within(chunks: Iterable[bytes], file: IO[bytes], limit: int) -> None:
    """Writes chunks to a file, and raises once they pass `limit`. It blocks."""
    for chunk in chunks:
        if (size := file.tell() + len(chunk)) > limit:
            raise too_large(f"at least {size}", limit)
        file.write(chunk)
