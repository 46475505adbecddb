"""Turns an entry of `customBehaviors` into the files that it stands for."""

import asyncio
import hashlib
import re
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

import orjson

from crawlyard.capture.behaviour_files.download import Downloader
from crawlyard.capture.behaviour_files.git_pack import files_in
from crawlyard.capture.behaviour_files.git_remote import fetch_snapshot
from crawlyard.capture.behaviour_files.recordings import Flow, flows_in, is_recording
from crawlyard.capture.behaviour_files.source import MAX_FILE_BYTES, Source, TooSlow, Unusable
from crawlyard.content.charset import decode
from crawlyard.content.sandbox import Sandbox, TooCostly

PACK_CPU_SECONDS, PACK_MEMORY_BYTES = 10, 256 * 2**20
# An editor adds these to a file that is also linted or imported as a module.
_PREAMBLE = re.compile(r"""^(?:["']use strict["'];?|export default (?=class\b))""", re.M)


@dataclass(frozen=True)
class BehaviourFile:
    """A class in JavaScript, or else the flows of a recording."""

    name: str
    """How the log and errors refer to it."""
    sha256: str
    size: int
    script: str | None = None
    flows: list[Flow] = field(default_factory=list)


async def load_files(downloader: Downloader, entry: str, seconds: float) -> list[BehaviourFile]:
    """Downloads a source within `seconds`, or raises Unusable."""
    try:
        source = Source.parse(entry)
    except ValueError as error:
        raise Unusable(str(error)) from None
    try:
        async with asyncio.timeout(seconds):
            if source.is_git:
                return await _load_repository(downloader, source, entry)
            download = await downloader.fetch(source.url, MAX_FILE_BYTES)
    except TimeoutError:
        raise TooSlow(f"it was not downloaded within {seconds:g} s") from None
    is_json = urlsplit(source.url).path.endswith(".json")
    return [_read_file(entry, download.content, is_json=is_json)]


async def _load_repository(
    downloader: Downloader, source: Source, entry: str
) -> list[BehaviourFile]:
    snapshot = await fetch_snapshot(downloader, source)
    try:
        async with Sandbox(PACK_CPU_SECONDS, PACK_MEMORY_BYTES, files_in.__module__) as sandbox:
            found = await sandbox.run(partial(files_in, snapshot.pack, snapshot.tip, source.path))
    except TooCostly:
        raise Unusable("the repository is too large to read") from None
    if isinstance(found, Unusable):
        raise found
    files = []
    for path, content in found.items():
        is_json = path.endswith(".json")
        try:
            # A repository has other JSON too, such as its package.json.
            if not is_json or (b'"steps"' in content and is_recording(_parse(_text(content)))):
                files.append(_read_file(f"{path} in {entry}", content, is_json=is_json))
        except Unusable as error:
            raise Unusable(f"{path}: {error}") from None
    if not files:
        raise Unusable("it has no .js file and no recording")
    return files


def _read_file(name: str, content: bytes, *, is_json: bool) -> BehaviourFile:
    text, digest = _text(content), hashlib.sha256(content).hexdigest()
    start = text.lstrip()[:1]
    if not start:
        raise Unusable("it is empty")
    if start == "<":
        raise Unusable("it is a web page; give the address of the raw file")
    if is_json or start == "{":
        return BehaviourFile(name, digest, len(content), flows=flows_in(_parse(text)))
    return BehaviourFile(name, digest, len(content), _PREAMBLE.sub("", text))


def _text(content: bytes) -> str:
    """Reads UTF-8, unless a byte order mark says otherwise. Servers often mislabel scripts."""
    return decode(content, "text/plain; charset=utf-8").text


def _parse(text: str) -> object:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Unusable(f"it is not valid JSON (line {error.lineno}: {error.msg})") from None
