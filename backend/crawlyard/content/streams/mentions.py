"""Finds the manifests that markup names for a player, in attributes and in inline scripts.

These are guesses: a script may use such a string for anything.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawlyard.content.streams.manifest import is_named_as_manifest

_SIGNS = (b".m3u8", b".mpd", b"mpegurl", b"dash+xml", b"data-hls", b"data-dash")
_QUOTED = re.compile(r"""["'`]([^"'`<>\r\n]{4,8000}+)(?=["'`])""")
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(/)|$)")
_OBJECT = re.compile(r"\{[^{}]{0,8000}+\}")
_MANIFEST_TYPE = re.compile(r"mpegurl|dash\+xml", re.I)
_SOURCE = re.compile(r"""\b(?:src|file|url)\\*["']?\s*:\s*\\*["']([^"']++)""")
_FOR_A_STREAM = re.compile(r"data-(?:hls|dash)(?:-?(?:src|url|source|manifest))?")
_NO_URL = re.compile(r"""[{}<>"`]|^[*.\\]\w|\s[^/]*\s|^\w+=""")


def may_name_streams(data: bytes) -> bool:
    """A quick look that spares most pages the search."""
    lowered = data.lower()
    return any(sign in lowered for sign in _SIGNS)


def stream_references(root: LexborNode) -> Iterator[str]:
    """Yields what may be the URLs of manifests, as they are written."""
    for node in root.traverse():
        if node.tag == "script":
            yield from _in_code(node.text())
        attributes = node.attributes
        is_typed = _MANIFEST_TYPE.search(
            attributes.get("type") or attributes.get("data-type") or ""
        )
        for name, value in attributes.items():
            # A link is followed, or not, by the crawl's scope.
            if not value or name in ("href", "title", "alt", "download", "placeholder"):
                continue
            if "'" in value or '"' in value:
                yield from _in_code(value)
            elif _is_manifest(value := value.strip()) or (
                "/" in value and (_FOR_A_STREAM.fullmatch(name) or (is_typed and "src" in name))
            ):
                yield value


def _in_code(code: str) -> Iterator[str]:
    if not may_name_streams(code.encode(errors="replace")):
        return
    yield from filter(_is_manifest, map(_unescaped, _QUOTED.findall(code)))
    # A source whose URL has no telling name, as in {src: "/stream/7", type: "…mpegURL"}.
    for source in filter(_MANIFEST_TYPE.search, _OBJECT.findall(code)):
        yield from map(_unescaped, _SOURCE.findall(source))


def _is_manifest(text: str) -> bool:
    return is_named_as_manifest(text) and not _NO_URL.search(text)


def _unescaped(text: str) -> str:
    """Undoes a string's escapes, also those of JSON inside another string."""

    def character(found: re.Match[str]) -> str:
        code = int(found[1] or found[2] or "0", 16)
        return chr(code) if code and not 0xD800 <= code < 0xE000 else found[3] or ""

    return _ESCAPE.sub(character, text)
