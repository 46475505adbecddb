"""Takes the behaviour files out of a git pack, in memory.

A small pack can unfold into gigabytes, so this runs in a sandbox. The format is described in
git's manual page gitformat-pack.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from crawlyard.capture.behaviour_files.source import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_TOTAL_BYTES,
    Unreachable,
    Unusable,
)

_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_DELTA_BY_OFFSET, _DELTA_BY_ID = 6, 7
_FOLDER, _FILES = b"40000", (b"100644", b"100755", b"100664")
"""The other modes are links and submodules, which are not followed."""


class _Object(NamedTuple):
    kind: bytes
    content: bytes


class _TreeEntry(NamedTuple):
    mode: bytes
    id: bytes


_Objects = dict[bytes, _Object]


def files_in(pack: bytes, tip: str, path: str) -> dict[str, bytes] | Unusable:
    """The `.js` and `.json` files at `path` by their names, or why there are none.

    The error is returned, because a sandbox passes on no exception.
    """
    files: dict[str, bytes] = {}
    try:
        objects = _read_objects(pack)
        for name, entry in _walk(objects, _entry_at(objects, bytes.fromhex(tip), path), path):
            blob = objects.get(entry.id)  # A server leaves out those that are too large.
            if blob is None or len(blob.content) > MAX_FILE_BYTES:
                if name.endswith(".json") and name != path:
                    continue  # Data, since no recording is that long.
                return Unusable(f"{name} is larger than {MAX_FILE_BYTES / 2**20:g} MiB")
            files[name] = blob.content
            if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_TOTAL_BYTES:
                return Unusable("it has too many scripts; name the behaviours' folder with path=")
    except Unusable as error:
        return error
    except (ValueError, LookupError, zlib.error, RecursionError):
        return Unreachable("the git server sent damaged data")
    return files


def _entry_at(objects: _Objects, tip: bytes, path: str) -> _TreeEntry:
    # A tag begins with `object <id>`, and a commit with `tree <id>`.
    while (found := objects[tip]).kind != b"tree":
        tip = bytes.fromhex(found.content.split(maxsplit=2)[1].decode())
    entry = _TreeEntry(_FOLDER, tip)
    for name in path.split("/") if path else ():
        inside = _read_tree(objects[entry.id].content) if entry.mode == _FOLDER else {}
        if name not in inside:
            raise Unreachable(f"the repository has no path {path}")
        entry = inside[name]
    return entry


def _walk(objects: _Objects, entry: _TreeEntry, path: str) -> Iterator[tuple[str, _TreeEntry]]:
    if entry.mode in _FILES and path.endswith((".js", ".json")):
        yield path, entry
    elif entry.mode == _FOLDER:
        for name, inner in sorted(_read_tree(objects[entry.id].content).items()):
            if not name.startswith(".") and name != "node_modules":
                yield from _walk(objects, inner, f"{path}/{name}" if path else name)


def _read_tree(content: bytes) -> dict[str, _TreeEntry]:
    entries, at = {}, 0
    while at < len(content):
        end = content.index(b"\0", at)
        mode, _, name = content[at:end].partition(b" ")
        at = end + 21
        entries[name.decode(errors="replace")] = _TreeEntry(mode, content[end + 1 : at])
    return entries


def _read_objects(pack: bytes) -> _Objects:
    """All of a pack's objects by id. Most are stored as changes to another, their base."""
    stream = BytesIO(pack)
    header = stream.read(12)
    if not header.startswith(b"PACK"):
        raise ValueError
    whole: list[tuple[int, _Object]] = []
    deltas: dict[int | bytes, list[tuple[int, bytes]]] = defaultdict(list)
    for _ in range(int.from_bytes(header[8:])):
        offset, first = stream.tell(), stream.read(1)[0]
        if first & 0x80:
            _read_size(stream)
        kind = first >> 4 & 7
        if kind in (_DELTA_BY_OFFSET, _DELTA_BY_ID):
            base = stream.read(20) if kind == _DELTA_BY_ID else offset - _read_distance(stream)
            deltas[base].append((offset, _inflate(stream)))
        else:
            whole.append((offset, _Object(_KINDS[kind], _inflate(stream))))
    objects = {}
    while whole:
        offset, found = whole.pop()
        hashed = b"%s %d\0%s" % (found.kind, len(found.content), found.content)
        object_id = hashlib.sha1(hashed, usedforsecurity=False).digest()
        objects[object_id] = found
        for at, delta in deltas.pop(offset, []) + deltas.pop(object_id, []):
            whole.append((at, _Object(found.kind, _apply_delta(found.content, delta))))
    return objects


def _inflate(stream: BytesIO) -> bytes:
    inflater, pieces = zlib.decompressobj(), []
    while not inflater.eof:
        if not (chunk := stream.read(4096)):
            raise ValueError
        pieces.append(inflater.decompress(chunk))
    stream.seek(stream.tell() - len(inflater.unused_data))
    return b"".join(pieces)


def _read_size(stream: BytesIO) -> int:
    size, shift, byte = 0, 0, 0x80
    while byte & 0x80:
        byte = stream.read(1)[0]
        size, shift = size | (byte & 0x7F) << shift, shift + 7
    return size


def _read_distance(stream: BytesIO) -> int:
    distance, byte = -1, 0x80
    while byte & 0x80:
        byte = stream.read(1)[0]
        distance = (distance + 1) << 7 | byte & 0x7F
    return distance


def _apply_delta(base: bytes, delta: bytes) -> bytes:
    stream, result = BytesIO(delta), bytearray()
    _read_size(stream)  # That of the base.
    size = _read_size(stream)
    while command := stream.read(1):
        if command[0] & 0x80:  # Its other bits say which bytes of a start and a length follow.
            fields = bytes(stream.read(1)[0] if command[0] >> bit & 1 else 0 for bit in range(7))
            start = int.from_bytes(fields[:4], "little")
            result += base[start : start + (int.from_bytes(fields[4:], "little") or 0x10000)]
        else:
            result += stream.read(command[0])
    if len(result) != size:
        raise ValueError
    return bytes(result)
