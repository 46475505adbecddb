"""Recognises a response as a manifest, and reads it in the sandbox."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from crawlyard.capture.held import Archive
from crawlyard.capture.reader import Sandboxed
from crawlyard.capture.response import Response
from crawlyard.content.sandbox import TooCostly
from crawlyard.content.streams.manifest import (
    MANIFEST_HEAD_BYTES,
    MAX_MANIFEST_BYTES,
    UNREADABLE,
    Kind,
    Manifest,
    kind_of,
)
from crawlyard.content.streams.reader import read_manifest

_NEVER_A_MANIFEST = ("image/", "font/", "text/css", "text/javascript", "application/javascript")


@dataclass(slots=True)
class Reading:
    """A manifest as it was served at one moment."""

    url: str
    """Where its redirects ended, against which its references are resolved."""
    date: datetime
    kind: Kind
    digest: str
    manifest: Manifest
    data: bytes
    archive: Archive | None = None
    """Where its response is, if it is a page of its own."""
    has_copy: bool = False
    """Whether the archive already has what a player is to get in its place."""


def manifest_kind(response: Response) -> Kind | None:
    if response.status != 200 or response.mime.startswith(_NEVER_A_MANIFEST):
        return None
    return None if response.exchange.truncated else kind_of(response.content(MANIFEST_HEAD_BYTES))


async def read(run: Sandboxed, response: Response, imported: dict[str, str]) -> Reading | None:
    """Reads a response, or gives None if it is no manifest."""
    if not (kind := manifest_kind(response)):
        return None
    data, problem = response.content_and_problem(MAX_MANIFEST_BYTES)
    date, manifest = response.exchange.started, None
    with suppress(TooCostly):
        call = partial(read_manifest, kind, data, response.url, imported, date.timestamp())
        manifest = None if problem else await run(call)
    manifest = manifest or Manifest(problem=UNREADABLE, is_replayable=False)
    return Reading(response.url, date, kind, response.digest, manifest, data)
