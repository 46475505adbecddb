"""The query parameters and the envelope that every list shares."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query

from crawlyard.protocol.wire import WireModel
from crawlyard.storage.records import Window

MAX_PAGE_SIZE = 10_000
Entry = TypeVar("Entry")


class Paged(WireModel, Generic[Entry]):
    items: list[Entry]
    total: int
    page: int
    page_size: int


def paged(entries: Iterable[Entry], total: int, window: Window) -> Paged[Entry]:
    return Paged(items=list(entries), total=total, page=window.page, page_size=window.size)


async def _paging(
    page: Annotated[int, Query(ge=1, le=10**7)] = 1,
    page_size: Annotated[int, Query(alias="pageSize", ge=1, le=MAX_PAGE_SIZE)] = 1000,
) -> Window:
    return Window(page, page_size)


Paging = Annotated[Window, Depends(_paging)]


async def _sorting(
    window: Paging,
    sort_by: Annotated[str | None, Query(alias="sortBy")] = None,
    direction: Annotated[int | None, Query(alias="sortDirection")] = None,
) -> Window:
    return replace(window, sort_by=sort_by, direction=direction)


Sorting = Annotated[Window, Depends(_sorting)]


def split_commas(values: Iterable[str] | str | None) -> list[str]:
    """A list in a query may be repeated, comma-separated, or both."""
    joined = values if isinstance(values, str) else ",".join(values or ())
    return [part.strip() for part in joined.split(",") if part.strip()]
