"""Makes the database's row for a page of an uploaded WACZ."""

from uuid import uuid4

from crawlyard.archive.load_state import LoadState
from crawlyard.archive.page_lists import PAGE_TYPES, ListedPage
from crawlyard.storage.mongo import Row


def page_row(page: ListedPage) -> Row:
    is_error = page.load_state == LoadState.FAILED
    # That is how a crawl lists a file that was served as HTML.
    is_unparsed = page.load_state == LoadState.LOADED and not page.title and page.status == 200
    return {
        "_id": uuid4(),  # Not the list's own: the same file can be uploaded twice.
        "url": page.url,
        "title": page.title,
        "ts": page.ts,
        "load_state": page.load_state,
        "status": page.status,
        "mime": page.mime,
        "depth": page.depth,
        "is_seed": page.is_seed,
        "is_file": is_unparsed or (not is_error and page.mime not in (None, *PAGE_TYPES)),
        "is_error": is_error,
        "is_failed": page.is_failed,
        "size": page.size,
        "digest": None,
        "lane": "upload",
        "problem": None,
        "note_count": 0,
    }
