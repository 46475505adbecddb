"""Remembers a driver's own failures to use object storage, to back off and to say why."""

from time import monotonic

import structlog

from crawlyard.storage.s3_client import describe

LONGEST_PAUSE_SECONDS = 15
log = structlog.get_logger()


class StorageFailures:
    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self.clear()

    def clear(self) -> None:
        self._cause: str | None = None
        self._count = 0
        self._retry_at = 0.0

    def add(self, error: Exception) -> None:
        if describe(error) != self._cause:
            log.error("object storage failed", run=self._run_id, error=repr(error))
        self._cause, self._count = describe(error), self._count + 1
        self._retry_at = monotonic() + min(self._count, LONGEST_PAUSE_SECONDS)

    @property
    def reason(self) -> str | None:
        """Says why sealing waits. It is None after one failure, which may have been chance."""
        return f"{self._cause}. Its archive is packed once that works." if self._count > 1 else None

    @property
    def seconds_to_wait(self) -> float:
        return max(0, self._retry_at - monotonic())
