from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.protocol.model_calls import Usage
from crawlyard.protocol.wire import WireModel
from crawlyard.storage.records import Record

Status = Literal["processing", "cancelling", "completed", "failed", "cancelled"]


class UrlResult(WireModel):
    url: str
    status: Literal["processing", "completed", "failed", "cancelled"]
    data: Any = None
    error: str | None = None
    warning: str | None = None
    llm_usage: Usage | None = None
    llm_input_hash: str | None = None
    basis: list[dict[str, Any]] | None = None
    basis_warnings: list[dict[str, str]] | None = None


class Extraction(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    expires: datetime
    request: str | None
    """Encrypted, and kept only as long as there is work to do."""
    urls: list[str]
    """As they are shown, without logins."""
    shows_sources: bool
    warnings: list[str]

    pending: list[int]
    """The positions in `urls` that have no result yet."""
    is_in_flight: bool = False
    """Whether the first of those has been started."""
    is_cancelling: bool = False
    cancelled: int = 0
    completed: int = 0

    @property
    def status(self) -> Status:
        if self.pending:
            return "cancelling" if self.is_cancelling else "processing"
        if self.cancelled:
            return "cancelled"
        return "completed" if self.completed else "failed"

    def settle(self, position: int, result: UrlResult) -> None:
        if position == self.pending[0]:
            self.is_in_flight = False
        self.pending.remove(position)
        self.cancelled += result.status == "cancelled"
        self.completed += result.status == "completed"
        if not self.pending:
            self.request = None
