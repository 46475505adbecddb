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

    def record_copy(self, url: str, date: datetime, content_type: str, content: bytes) -> None:
        """Archives what a player is to show for `url`, in place of a response of the same date."""

    def drop(self, response: Response | None = None) -> None:
        """Takes back a response that a later one has replaced, or with None all the records."""


class HeldRecords:
    """Collects a page's own records, until they are released into an archive or dropped."""

    def __init__(self) -> None:
        self.responses: list[Response] = []
        self._resources: list[tuple[str, datetime, str, bytes]] = []
        self._copies: list[tuple[str, datetime, str, bytes]] = []

    async def record(self, response: Response) -> None:
        response.digest = payload_digest(response.body.chunks())
        self.responses.append(response)

    def record_resource(self, uri: str, date: datetime, mime: str, content: bytes) -> None:
        self._resources.append((uri, date, mime, content))

    def record_copy(self, url: str, date: datetime, content_type: str, content: bytes) -> None:
        self._copies.append((url, date, content_type, content))

    def drop(self, response: Response | None = None) -> None:
        self.responses = [it for it in self.responses if response and it is not response]
        if response is None:
            self._resources, self._copies = [], []

    async def release(self, archive: Archive) -> None:
        for response in self.responses:
            await archive.record(response)
        for resource in self._resources:
            archive.record_resource(*resource)
        for copy in self._copies:
            archive.record_copy(*copy)
