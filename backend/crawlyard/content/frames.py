"""Puts the markup of a page's frames in their places, so that they are read as part of the page.

It does no I/O. A caller gives it the frames that it has, is told which others are wanted, and
calls again with those. A frame that a browser has shown carries its markup in an attribute.
"""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlyard.content.charset import decode_plain
from crawlyard.content.composing import shadow_root
from crawlyard.content.forwarding import first_due, parse_refresh
from crawlyard.content.html import RENDERED_TYPE, Source, encoding_of_urls, parsed_pieces
from crawlyard.content.marks import FRAME, FRAME_MARKUP, FRAME_URL
from crawlyard.content.visible_frames import is_in_article, visible_frames
from crawlyard.urls.parse import resolve, without_fragment
from crawlyard.urls.suffixes import registrable_domain

MAX_FRAMES = 20
MAX_DEPTH = 3
MAX_FRAME_BYTES = 4 * 2**20
"""Of all of a page's frames together."""
LITTLE_TEXT = 200
MAX_WARNINGS = 5
Frames = Mapping[str, Source | None]
"""What each frame's URL led to, or None if it could not be read."""

_FRAME_TAG = re.compile(rb"<(?i:i?frame|object|embed)[\s/>]|<\0?[iIfF]\0")
_URL_ATTRIBUTES = ("href", "src", "data-src", "data-lazy-src", "data-original", "poster")
_URL_LISTS = ("srcset", "data-srcset")
_WITH_URLS = ",".join(f"[{it}]" for it in (*_URL_ATTRIBUTES, *_URL_LISTS))
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?=,?(?:\s|$))([^,]*)")


@dataclass
class Framed:
    """A page with its frames in place. It is complete once no more are `wanted`."""

    page: Source
    wanted: list[str] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    """Of the frames that it includes. One whose markup is in the page has none."""
    unrendered: list[Source] = field(default_factory=list)
    """The frames that it includes as they were served, without running their scripts."""
    warnings: list[str] = field(default_factory=list)
    has_frames: bool = False


def may_have_frames(data: bytes) -> bool:
    """A quick test, which spares most pages a second parse."""
    return _FRAME_TAG.search(data) is not None


def is_own_frame(page_url: str, url: str) -> bool:
    """Whether a frame is of the page's own site, and so not an advertisement or a widget."""
    page, frame = urlsplit(page_url), urlsplit(url)
    hosts = {page.hostname or "", frame.hostname or ""}
    sites = hosts if len(hosts) == 1 else {registrable_domain(it) or it for it in hosts}
    return len(sites) == 1 and page.port == frame.port


def inline_frames(page: Source, frames: Frames, excluded: Sequence[str] = ()) -> Framed:
    """Replaces each visible frame of the page's own site with a <div> that holds its body.

    Frames that match one of the `excluded` selectors are left out.
    """
    if not may_have_frames(page.data):
        return Framed(page)
    inliner = _Inliner(Framed(page), frames, excluded)
    markup, framed = inliner.markup_of(page, []), inliner.framed
    if framed.has_frames:
        framed.page = Source(page.url, RENDERED_TYPE, markup.encode(errors="replace"))
    framed.wanted, framed.urls = [list(dict.fromkeys(it)) for it in (framed.wanted, framed.urls)]
    framed.warnings = list(dict.fromkeys(framed.warnings))[:MAX_WARNINGS]
    return framed


def keep_frames(
    frames: dict[str, Source | None], wanted: Sequence[str], found: Sequence[Source | None]
) -> None:
    """Adds to `frames` what was found for each wanted URL, but no more bytes than can be used."""
    room = MAX_FRAME_BYTES - sum(len(it.data) for it in frames.values() if it)
    for url, source in zip(wanted, found, strict=True):
        frames[url] = source if source and len(source.data) <= room else None
        room -= len(kept.data) if (kept := frames[url]) else 0


class _Inliner:
    """Walks a page and its frames, within the limits that they share."""

    def __init__(self, framed: Framed, frames: Frames, excluded: Sequence[str]) -> None:
        self.framed = framed
        self._frames = frames
        self._excluded = excluded
        self._count = 0
        self._bytes = 0
        self._token = secrets.token_hex(8)

    def markup_of(self, source: Source, around: list[str], *, is_part: bool = False) -> str:
        """The whole page, or the body of a frame that is inside the documents `around`.

        A frame that `is_part` of a page's content may not claim to be the main content.
        """
        trees, encoding = parsed_pieces(source.data, source.content_type, in_pieces=False)
        tree, declared = next(trees), None
        if node := tree.css_first("base[href]"):
            declared = resolve(source.url, node.attrs.get("href") or "")
        base, encoding = declared or source.url, encoding_of_urls(encoding)
        size, inside = _text_size(tree), [*around, without_fragment(source.url)]
        if around and (target := _forwards_to(tree, base, size)):
            return self._fetched(target, inside, is_part=is_part) or ""
        excluded = {it.mem_id for selector in self._excluded for it in tree.css(selector)}
        bodies: list[str] = []
        for node in list(visible_frames(tree.root, excluded)):
            is_inner_part = is_part or size >= LITTLE_TEXT or is_in_article(node)
            body = self._body_of(node, base, encoding, inside, is_part=is_inner_part)
            if body is not None:
                names = "".join(
                    f' {it}="{escape(value)}"'
                    for it in ("id", "class")
                    if (value := node.attrs.get(it))
                )
                node.replace_with(f"{self._token}-{len(bodies)}-")
                bodies.append(f"<div {FRAME}{names}>{body}</div>")
                self.framed.has_frames = True
        if around:
            _prepare_as_frame(tree.root, base, encoding, is_part=is_part)
        if tree.body is None:  # A frameset, in which a parser would take no <div>.
            head = tree.head.html if tree.head else ""
            language = escape((tree.root and tree.root.attrs.get("lang")) or "")
            start = "" if around else f'<!doctype html><html lang="{language}">{head}<body>'
            return start + "".join(bodies)
        markup = (tree.body.inner_html if around else tree.html) or ""
        return re.sub(rf"{self._token}-(\d+)-", lambda it: bodies[int(it[1])], markup)

    def _body_of(
        self, node: LexborNode, base: str, encoding: str, around: list[str], *, is_part: bool
    ) -> str | None:
        attributes = node.attributes
        shown_url, markup = attributes.get(FRAME_URL), attributes.get(FRAME_MARKUP)
        url = resolve(base, shown_url) if shown_url else None
        if url and not self._is_own(url, is_part=is_part):
            return None
        if inline := markup or (None if url else attributes.get("srcdoc")):
            source = Source(url or base, RENDERED_TYPE, inline.encode(errors="replace"))
            if not self._has_room(source.url, around):
                return None
            self.framed.urls += [without_fragment(url)] if url else []
            self.framed.unrendered += [] if markup else [source]
            return self._within_bytes(source, around, is_part=is_part)
        if url:  # The browser tried, and had nothing to show.
            self._warn(f"The frame {url[:200]} could not be read, so its text is missing.")
            return None
        written = (attributes.get(it) or "" for it in ("src", "data", "data-src"))
        urls = (resolve(base, it, encoding) for it in written if it.strip())
        url = next(filter(None, urls), None)
        return self._fetched(url, around, is_part=is_part) if url else None

    def _fetched(self, url: str, around: list[str], *, is_part: bool) -> str | None:
        url = without_fragment(url)
        if url in around or not self._is_own(url, is_part=is_part):
            return None
        if not self._has_room(url, around):
            return None
        if url not in self._frames:
            self.framed.wanted.append(url)
        elif (source := self._frames[url]) is None:
            self._warn(f"The frame {url[:200]} could not be read, so its text is missing.")
        # A site that answers every path with one page would show it inside itself.
        elif source.data != self.framed.page.data and self._is_own(source.url, is_part=is_part):
            if source.is_html or source.content_type.lower().startswith("text/plain"):
                self.framed.urls.append(url)
                self.framed.unrendered += [source] if source.is_html else []
                return self._within_bytes(source, around, is_part=is_part)
            if not source.content_type.lower().startswith(("image/", "video/", "audio/")):
                self._warn(f"The frame {url[:200]} holds a file, which was not read.")
        return None

    def _within_bytes(self, source: Source, around: list[str], *, is_part: bool) -> str | None:
        self._bytes += len(source.data)
        if self._bytes > 2 * MAX_FRAME_BYTES:  # Nested markup counts at each level.
            self._warn(f"The frame {source.url[:200]} was left out: the frames are too large.")
            return None
        if source.is_html:
            return self.markup_of(source, around, is_part=is_part)
        return f"<pre>{escape(decode_plain(source.data, source.content_type).text)}</pre>"

    def _is_own(self, url: str, *, is_part: bool) -> bool:
        is_own = is_own_frame(self.framed.page.url, url)
        if not is_own and not is_part:  # It may be all that the page has.
            self._warn(f"The frame {url[:200]} is from another site, and was left out.")
        return is_own

    def _has_room(self, url: str, around: list[str]) -> bool:
        if len(around) > MAX_DEPTH:
            self._warn(f"The frame {url[:200]} was left out: it is nested too deeply.")
            return False
        self._count += 1
        if self._count > MAX_FRAMES:
            self._warn(f"Only the first {MAX_FRAMES} frames were read.")
        return self._count <= MAX_FRAMES

    def _warn(self, warning: str) -> None:
        self.framed.warnings.append(warning)


def _text_size(tree: LexborHTMLParser) -> int:
    """Roughly how much a document says by itself, apart from its links."""
    if tree.body is None:
        return 0
    others = tree.body.css("a,script,style,noscript,iframe")
    return len(tree.body.text(strip=True)) - sum(len(it.text(strip=True)) for it in others)


def _forwards_to(tree: LexborHTMLParser, base: str, size: int) -> str | None:
    tags = tree.css("meta[http-equiv=refresh i]:not(noscript *)")
    refresh = first_due(parse_refresh(it.attrs.get("content") or "") for it in tags)
    if refresh and refresh.url and refresh.only_forwards(size):
        return resolve(base, refresh.url)
    return None


def _prepare_as_frame(root: LexborNode | None, base: str, encoding: str, *, is_part: bool) -> None:
    """Makes a frame's references absolute, and takes out what would speak for the whole page."""
    if root is None:
        return

    def absolute(reference: str) -> str:
        return (reference.strip() and resolve(base, reference, encoding)) or reference

    for node in root.css("base,meta,link,title:not(svg *)"):
        node.decompose(recursive=False)
    for node in root.css(_WITH_URLS):
        for name, value in node.attributes.items():
            if value and name in _URL_ATTRIBUTES:
                node.attrs[name] = absolute(value)
            elif value and name in _URL_LISTS:
                node.attrs[name] = _CANDIDATE.sub(lambda it: absolute(it[1]) + it[2], value)
    for node in root.css("template[shadowrootmode]"):
        _prepare_as_frame(shadow_root(node), base, encoding, is_part=is_part)
    for node in root.css("main,article,[role=main]") if is_part else ():
        node.insert_before(LexborHTMLParser("<div></div>").css("div")[0])
        if (block := node.prev) is not None:
            for child in list(node.iter(include_text=True)):
                block.insert_child(child, move=True)
            node.decompose(recursive=False)
