"""Keeps a page's own records out of the archive until it is known to be no login form.

Replay shows the capture nearest in time, so a form that was archived could hide the real page.
"""

from datetime import datetime
from typing import Protocol

from crawlyard.archive.digests import payload_digest
from crawlyard.capture.response import Response


class Archive(Protocol):
    """Where a page's own records go."""

    async def record(self, response: Response) -> None: ...

    def record_resource(self, uri: str, date: datetime, mime: str, content: bytes) -> None: ...

    def drop(self, response: Response | None = None) -> None:
        """Takes back a response that a later one has replaced, or with None all the records."""


class HeldRecords:
    """Collects a page's own records, until they are released into an archive or dropped."""

    def __init__(self) -> None:
        self.responses: list[Response] = []
        self._resources: list[tuple[str, datetime, str, bytes]] = []

    async def record(self, response: Response) -> None:
        response.digest = payload_digest(response.body.chunks())
        self.responses.append(response)

    def record_resource(self, uri: str, date: datetime, mime: str, content: bytes) -> None:
        self._resources.append((uri, date, mime, content))

    def drop(self, response: Response | None = None) -> None:
        self.responses = [it for it in self.responses if response and it is not response]
        self._resources = self._resources if response else []

    async def release(self, archive: Archive) -> None:
        for response in self.responses:
            await archive.record(response)
        for resource in self._resources:
            archive.record_resource(*resource)
