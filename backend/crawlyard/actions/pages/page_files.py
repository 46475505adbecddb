from collections.abc import Iterable

from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.pages.page import Page


def file_holding(page: Page, files: Iterable[WaczFile]) -> WaczFile | None:
    """None for a page that has no record, or is not sealed yet."""

    def holds(file: WaczFile) -> bool:
        if page.file_id:
            return file.id == page.file_id
        same_run = file.run_id == (page.run_id or page.item_id)
        return same_run and file.first_sequence <= page.sequence <= file.last_sequence

    return None if page.is_error else next(filter(holds, files), None)
