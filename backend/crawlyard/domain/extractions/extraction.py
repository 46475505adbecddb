"""Describes an extract job and the result for each of its URLs, and merges those results."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.errors import NotFound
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
        """Counts the result of one URL, which is then no longer pending."""
        if position == self.pending[0]:
            self.is_in_flight = False
        self.pending.remove(position)
        self.cancelled += result.status == "cancelled"
        self.completed += result.status == "completed"
        if not self.pending:
            self.request = None


def extraction_not_found() -> NotFound:
    return NotFound("not_found", "There is no such extract job, or it has expired.")


def merge(results: list[UrlResult]) -> tuple[Any, dict[str, list[str]]]:
    """Merges several URLs' data into one, and says for each key which URLs gave its value."""
    found = [it for it in results if it.status == "completed"]
    if found and all(isinstance(it.data, list) for it in found):
        return [entry for it in found for entry in it.data], {}
    objects = [it for it in found if isinstance(it.data, dict)]
    if not objects:
        return next((it.data for it in reversed(found) if it.data is not None), None), {}
    merged: dict[str, Any] = {}
    for result in objects:
        # That a later page does not mention a thing is no reason to forget it.
        merged |= {
            key: it for key, it in result.data.items() if it is not None or key not in merged
        }
    sources = {
        key: list(dict.fromkeys(it.url for it in objects if it.data.get(key) == value))
        for key, value in merged.items()
        if value is not None
    }
    return merged, sources
