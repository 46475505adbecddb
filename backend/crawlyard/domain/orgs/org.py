from datetime import datetime
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import now
from crawlyard.storage.records import Record


class Org(Record):
    id: UUID = Field(default_factory=uuid4)
    name: str
    slug: str
    default: bool = False
    created: datetime = Field(default_factory=now)

    bytes_stored: int = 0
    bytes_stored_crawls: int = 0
    crawls_listed: int = 0
    """Crawls in any state. Counting them for each list would take longer than the list."""
