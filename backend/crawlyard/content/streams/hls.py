"""Reads an HLS playlist, and writes the one that a player is to get in its place.

It works on lines, because ReplayWeb.page chooses by lines, and a copy should keep every tag that it
has no reason to touch.
"""

import re
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

from crawlyard.content.streams.manifest import (
    MAX_FILES,
    MAX_PIXELS,
    PROTECTED,
    TOO_LONG,
    Manifest,
    Piece,
    latest,
)
from crawlyard.urls.parse import resolve, resolve_all, without_fragment

MAX_PLAYLISTS = 200
TOO_MANY_TRACKS = f"Only the first {MAX_PLAYLISTS} tracks of its stream were archived"

_VARIANT = "#EXT-X-STREAM-INF:"
_END = "#EXT-X-ENDLIST"
_KEYS = ("#EXT-X-KEY:", "#EXT-X-SESSION-KEY:")
_OF_A_SEGMENT = ("#EXTINF:", "#EXT-X-PROGRAM-DATE-TIME:")
_OF_THE_WHOLE = ("#EXT-X-VERSION:", "#EXT-X-INDEPENDENT-SEGMENTS")
_ATTRIBUTE = re.compile(r'([A-Z0-9-]++)=(?:"([^"]*+)"|([^,]*+))')
_URI = re.compile(r'(?<=[:,\s]URI=")[^"]*+')
_VARIABLE = re.compile(r"\{\$([\w-]+)\}")
_NUMBER = re.compile(r":\s*(\d{1,20}(?:\.\d+)?)(?:@(\d{1,20}))?")
_KNOWN_TO_REPLAY = re.compile(r"#EXT-X-STREAM-INF:(?:.*,)?BANDWIDTH=\d")
_RESOLUTION = re.compile(r"RESOLUTION=(\d{1,9})x(\d{1,9})")
_PICTURE_CODEC = re.compile(r"\b(?:avc|hvc|hev|dvh|av01|vp0?[89])")
_RARE_CODEC = re.compile(r"\b(?:hvc|hev|dvh|[ae]c-[34])")


@dataclass(slots=True)
class _Variant:
    """One rendition in a master playlist."""

    tag: str
    first_line: int
    last_line: int

    @property
    def pixels(self) -> int:
        size = _RESOLUTION.search(self.tag)
        return int(size[1]) * int(size[2]) if size else 0

    @property
    def rank(self) -> tuple[bool, bool]:
        """Whether it has a picture, and whether every browser can decode it."""
        codecs = _attributes(self.tag).get("CODECS", "")
        has_picture = bool(self.pixels or not codecs or _PICTURE_CODEC.search(codecs))
        return has_picture, not _RARE_CODEC.search(codecs)


def read_hls(data: bytes, url: str, imported: dict[str, str]) -> Manifest:
    """Reads a master or a media playlist. `imported` are the variables of its master."""
    served = _lines(data)
    lines, variables = _with_variables_filled_in(served, url, imported)
    if _is_protected(lines):
        return Manifest(problem=PROTECTED, is_replayable=False)
    if any(line.startswith(_VARIANT) for line in lines):
        manifest, kept = _read_master(lines, url)
        manifest.variables = variables
    elif _END in lines or "#EXT-X-PLAYLIST-TYPE:VOD" in lines:
        manifest, kept = Manifest(files=_files(lines, url)), lines + [_END] * (_END not in lines)
        manifest.needs_copy = kept != lines
    else:
        tracks = {"": latest(_pieces(lines, url))}
        files = list(dict.fromkeys(it for piece in tracks[""] for it in piece.files))
        return Manifest(files=files, tracks=tracks, reduced=finish_hls(data, tracks))
    if len(manifest.files) > MAX_FILES:
        manifest.files, manifest.problem = manifest.files[:MAX_FILES], TOO_LONG
    manifest.needs_copy |= lines != served
    manifest.reduced = _joined(kept) if kept != served else None
    return manifest


def finish_hls(data: bytes, tracks: dict[str, list[Piece]]) -> bytes | None:
    """Writes a playlist with an end, of the segments that were kept of the live one in `data`."""
    if not (pieces := tracks[""]):
        return None
    lines = ["#EXTM3U", *(line for line in _lines(data) if line.startswith(_OF_THE_WHOLE))]
    lines += [
        f"#EXT-X-TARGETDURATION:{max(1, *(round(it.seconds + 0.001) for it in pieces))}",
        f"#EXT-X-MEDIA-SEQUENCE:{pieces[0].start}",  # A key without an IV depends on it.
        f"#EXT-X-DISCONTINUITY-SEQUENCE:{pieces[0].number}",
        "#EXT-X-PLAYLIST-TYPE:VOD",
    ]
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if before and before.number != piece.number:
            lines.append("#EXT-X-DISCONTINUITY")
        # Each piece has the key and the header that are in force, which need saying only once.
        said = [it for it in before.lines if _is_lasting(it)] if before else []
        lines += [it for it in piece.lines if it not in said]
    return _joined([*lines, _END])


def respell_hls(data: bytes, url: str, asked: dict[str, str]) -> bytes:
    """Writes a playlist with the URLs that were `asked` for in place of those that it lists."""

    def respelt(reference: str) -> str:
        return asked.get(resolve(url, without_fragment(reference)) or "", reference)

    def in_tag(line: str) -> str:
        return _URI.sub(lambda it: respelt(it[0]), line)

    return _joined([respelt(it) if _is_url(it) else in_tag(it) for it in _lines(data)])


def _read_master(lines: list[str], url: str) -> tuple[Manifest, list[str]]:
    """Chooses the variant. Returns what it loads, and the lines without the other variants."""
    variants = _variants(lines)
    if not variants:
        return Manifest(), lines
    # Replay would as soon take sound without a picture, or a codec that few browsers have.
    best = max(it.rank for it in variants)
    as_replay = _as_replay_chooses(variants)
    chosen = _as_replay_chooses([it for it in variants if it.rank == best])
    # It overlooks a variant that is written unusually, and takes the very next line for the URL.
    is_regular = all(
        _KNOWN_TO_REPLAY.match(it.tag) and it.last_line == it.first_line + 1 for it in variants
    )
    others = {at for it in variants if it is not chosen for at in (it.first_line, it.last_line)}
    references = [lines[chosen.last_line], *_alternatives(lines, chosen, variants)]
    playlists = resolve_all(url, map(without_fragment, references))
    shared = [it for it in lines if it.startswith((*_KEYS, "#EXT-X-SESSION-DATA:"))]
    manifest = Manifest(playlists[:MAX_PLAYLISTS], files=_files(shared, url))
    manifest.needs_copy = chosen is not as_replay or not is_regular
    manifest.problem = TOO_MANY_TRACKS if len(playlists) > MAX_PLAYLISTS else None
    return manifest, [line for at, line in enumerate(lines) if at not in others]


def _variants(lines: list[str]) -> list[_Variant]:
    variants, tag_at = [], None
    for at, line in enumerate(lines):
        if line.startswith(_VARIANT):
            tag_at = at
        elif _is_url(line) and tag_at is not None:
            variants.append(_Variant(lines[tag_at], tag_at, at))
            tag_at = None
    return variants


def _as_replay_chooses(variants: list[_Variant]) -> _Variant:
    """The largest within the limit, or else the smallest. Of equals, the first."""
    if fitting := [it for it in variants if it.pixels <= MAX_PIXELS]:
        return max(fitting, key=lambda it: it.pixels)
    return min(variants, key=lambda it: it.pixels)


def _alternatives(lines: list[str], chosen: _Variant, variants: list[_Variant]) -> list[str]:
    """The sound tracks, angles and subtitles that a player may offer with the chosen variant.

    Some players offer a group that no variant names, and the subtitles of every group.
    """
    named = {pair for it in variants for pair in _attributes(it.tag).items()}
    foreign = named - _attributes(chosen.tag).items()
    media = (_attributes(line) for line in lines if line.startswith("#EXT-X-MEDIA:"))
    return [
        it["URI"]
        for it in media
        if "URI" in it
        and (it.get("TYPE") == "SUBTITLES" or (it.get("TYPE"), it.get("GROUP-ID")) not in foreign)
    ]


def _files(lines: list[str], url: str) -> list[str]:
    """The keys, headers and segments that lines name. Ranges of one file give it once."""
    references, is_gap = [], False
    for line in lines:
        if line == "#EXT-X-GAP":
            is_gap = True
        elif _is_url(line):
            references += [] if is_gap else [line]
            is_gap = False
        elif line.startswith((*_KEYS, "#EXT-X-MAP:", "#EXT-X-SESSION-DATA:")):
            references += _URI.findall(line)
    return resolve_all(url, list(dict.fromkeys(map(without_fragment, references)))[: MAX_FILES + 1])


def _pieces(lines: list[str], url: str) -> list[Piece]:
    """The segments of a live playlist, each with lines that need none of the earlier ones."""
    pieces: list[Piece] = []
    lasting: dict[str, str] = {}
    own: list[str] = []
    sequence = breaks = offset = 0
    seconds = 0.0
    for line in lines:
        number = _NUMBER.search(line) if line.startswith("#") else None
        if _is_url(line):
            described = (*lasting.values(), *own, line)
            files = tuple(_files(list(described), url))
            pieces.append(
                Piece(sequence, sequence + 1, max(seconds, 0.1), files, breaks, described)
            )
            sequence, own = sequence + 1, []
        elif _is_lasting(line):
            tag = line.partition(":")[0]
            lasting.pop(tag, None)  # Their order says whether the header is encrypted too.
            lasting[tag] = line
        elif line == "#EXT-X-DISCONTINUITY":
            breaks += 1
        elif line == "#EXT-X-GAP" or line.startswith(_OF_A_SEGMENT):
            own.append(line)
            seconds = float(number[1]) if number and line.startswith("#EXTINF:") else seconds
        elif number and number[1].isdigit():
            if line.startswith("#EXT-X-MEDIA-SEQUENCE:"):
                sequence = int(number[1])
            elif line.startswith("#EXT-X-DISCONTINUITY-SEQUENCE:"):
                breaks = int(number[1])
            elif line.startswith("#EXT-X-BYTERANGE:"):
                offset = int(number[2] or offset)
                own.append(f"#EXT-X-BYTERANGE:{number[1]}@{offset}")
                offset += int(number[1])
    return pieces


def _is_protected(lines: list[str]) -> bool:
    """Whether it has keys, and only such as a licence server hands out."""
    keys = [_attributes(line) for line in lines if line.startswith(_KEYS)]
    keys = [it for it in keys if it.get("METHOD") != "NONE"]
    return bool(keys) and not any(
        it.get("KEYFORMAT", "identity") in ("identity", "org.w3.clearkey")
        and not it.get("URI", "").startswith("skd:")
        for it in keys
    )


def _with_variables_filled_in(
    lines: list[str], url: str, imported: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    pairs = (it.partition("=") for it in url.partition("?")[2].split("&"))
    query = {name: unquote(value) for name, _, value in pairs}
    filled, variables = [], dict[str, str]()
    fill = partial(_VARIABLE.sub, lambda it: variables.get(it[1], it[0]))
    for line in lines:
        if not line.startswith("#EXT-X-DEFINE:"):
            filled.append(fill(line) if variables else line)
            continue
        defined = _attributes(line)
        if "NAME" in defined:
            variables[defined["NAME"]] = defined.get("VALUE", "")
        for attribute, source in (("IMPORT", imported), ("QUERYPARAM", query)):
            if (name := defined.get(attribute, "")) in source:
                variables[name] = source[name]
    return filled, variables


def _attributes(line: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(line.partition(":")[2])
    return {name: quoted or plain.strip() for name, quoted, plain in found}


def _is_url(line: str) -> bool:
    return bool(line) and not line.startswith("#")


def _is_lasting(line: str) -> bool:
    return line.startswith(("#EXT-X-KEY:", "#EXT-X-MAP:"))


def _lines(data: bytes) -> list[str]:
    """A playlist is UTF-8 by its standard, and players read it so whatever its type says."""
    return [line.strip() for line in data.decode("utf-8-sig", "replace").strip().split("\n")]


def _joined(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
