"""Says which record is wanted, from what a page's row knows about it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from crawlyard.archive.segment import Address
from crawlyard.capture.browser.page_records import record_name
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.pages.page import Page
from crawlyard.protocol.entries import RESPONSE
from crawlyard.urls.parse import without_fragment


@dataclass(frozen=True)
class Reference:
    """One record of an item. Without an address, the other fields find it in an index."""

    org_id: UUID
    item_id: str
    urls: Sequence[str]
    """The names under which an index may list it."""
    address: Address | None = None
    file_id: UUID | None = None
    run_id: str | None = None
    sequence: int | None = None
    """The run's commit that reported it. The record is in that commit or an earlier one."""
    near: datetime | None = None
    digest: str | None = None
    made_from: str | None = None
    """The URL of the response, at `near`, that it was made from, and so cannot be older than."""

    def may_be_in(self, file: WaczFile) -> bool:
        if self.file_id:
            return file.id == self.file_id
        is_later = self.sequence is not None and file.first_sequence > self.sequence
        return self.run_id in (None, file.run_id) and not is_later


def captured(page: Page, kind: str = RESPONSE) -> Reference | None:
    """Refers to a page's response, or to what a browser made of it. None if it has none."""
    if page.is_error:
        return None
    reference = Reference(
        page.org_id,
        page.item_id,
        _names(kind, page.url),
        file_id=page.file_id,
        run_id=page.run_id or page.item_id,
        sequence=page.sequence,
        near=page.ts,
        digest=page.digest if kind == RESPONSE else None,
        made_from=None if kind == RESPONSE or page.file_id else without_fragment(page.url),
    )
    return _addressed(reference, page.addresses, kind)


def framed(page: Page, url: str, *, is_known: bool) -> Reference:
    """Refers to the response that one of a page's frames got, which is the one nearest in time.

    Segments are slow to search in vain, so they are searched only if it `is_known` to be there.
    """
    run_id = None if page.file_id else page.run_id or page.item_id
    sequence = page.sequence if is_known else None
    return Reference(
        page.org_id, page.item_id, [url], run_id=run_id, sequence=sequence, near=page.ts
    )


def replayed(page: Page, qa_run_id: str, kind: str) -> Reference | None:
    """Refers to what a QA run made of a page. None if it made no such record."""
    if (scores := page.qa.get(qa_run_id)) is None:
        return None
    names = _names(kind, page.url)
    reference = Reference(page.org_id, qa_run_id, names, run_id=qa_run_id, sequence=scores.sequence)
    return _addressed(reference, scores.addresses, kind)


def file_listing(page: Page, files: Iterable[WaczFile]) -> WaczFile | None:
    """Finds the file whose page list has this page. None if it failed, or is not sealed yet."""

    def lists(file: WaczFile) -> bool:
        if page.file_id:
            return file.id == page.file_id
        return file.has_commit(page.run_id or page.item_id, page.sequence)

    return None if page.is_error else next(filter(lists, files), None)


def _names(kind: str, url: str) -> list[str]:
    if kind == RESPONSE:
        return [without_fragment(url)]
    # Other crawlers put the URL into the name as it is.
    return list(dict.fromkeys([record_name(kind, url), f"urn:{kind}:{url}"]))


def _addressed(
    reference: Reference, addresses: dict[str, Address] | None, kind: str
) -> Reference | None:
    if addresses is None:
        return reference
    if address := addresses.get(kind):
        return replace(reference, address=address)
    return None
