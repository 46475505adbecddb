"""What the api asks the search role, and what it answers."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

KEY_PURPOSE = "search"


class SearchQuery(BaseModel):
    """Asks for one page of the hits for a text."""

    org_id: UUID
    text: str
    item_ids: list[str] | None = None
    """None is all of the organisation's."""
    page: int
    page_size: int


class Hit(BaseModel):
    url: str
    title: str
    crawl_id: str
    ts: datetime
    snippet: str = ""
    highlights: list[tuple[int, int]] = []
    offset_ms: int | None = None


class SearchReply(BaseModel):
    """One page of hits, and whether the index is still catching up."""

    hits: list[Hit]
    total: int
    indexing: bool
