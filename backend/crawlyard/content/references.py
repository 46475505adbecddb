"""Finds the links that markup offers a reader, and the resources that it loads."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlyard.content.composing import shadow_root
from crawlyard.content.css import css_references
from crawlyard.content.forwarding import Refresh, first_due, parse_refresh
from crawlyard.content.streams.mentions import stream_references
from crawlyard.urls.parse import resolve, resolve_all, without_fragment

MAX_INLINE_NESTING = 8
"""Of frames whose markup is in their `srcdoc`."""
FRAMES_CUT = "Archived, but its innermost frames were not read"

_SVG_HREF = ("href", "xlink:href")
_URL_ATTRIBUTES = {
    "img": ("src", "data-src"),
    "video": ("src", "poster"),
    "object": ("data",),
    "link": ("href",),
    "script": ("src", *_SVG_HREF),
    **dict.fromkeys(("image", "use", "feImage"), _SVG_HREF),
    **dict.fromkeys(("source", "audio", "track", "embed", "input", "iframe", "frame"), ("src",)),
}
_LOADERS = frozenset({*_URL_ATTRIBUTES, "style", "meta", "base", "template"})
_LOADED_RELATIONS = re.compile(r"(?:stylesheet|\bicon|preload|\bmanifest)\b", re.I)
"""Also as part of a name, such as `apple-touch-icon` or `modulepreload`."""
# These run by themselves.
_HANDLERS = frozenset({"onload", "onerror", "onscroll", "onpageshow"})
_FOR_A_READER = frozenset({"onclick", "onchange", "onmousedown", "onmouseover", "ontoggle"})
_ON_ANY_ELEMENT = ",".join(f"[{it}]" for it in ("style", "background", *_HANDLERS, *_FOR_A_READER))
_FRAMES = frozenset({"iframe", "frame", "object", "embed"})
_SRCSET_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)", re.A)


@dataclass(slots=True)
class References:
    """Collects what the pieces of a document refer to, at first as it is written."""

    link_selectors: Sequence[tuple[str, str]]
    nesting: int = 0
    has_script: bool = False
    has_controls: bool = False
    problem: str | None = None
    refresh: Refresh | None = None
    links: list[str] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    streams: list[str] = field(default_factory=list)
    seeks_streams: bool = False
    _base: str | None = None
    _refresh_targets: list[str] = field(default_factory=list)
    _inline_frames: list[str] = field(default_factory=list)

    def add(self, root: LexborNode | None) -> None:
        """Takes in a tree, with its shadow roots."""
        if root is None:
            return
        for selector, name in self.link_selectors:
            chosen = (node.attrs.get(name) for node in root.css(selector))
            self.links += [link for link in chosen if link is not None]
        anchors = () if self.link_selectors else ("a", "area")
        for node in root.traverse():
            tag = node.tag
            if tag in anchors:
                link = node.attrs.get("href")
                if link is not None or (link := node.attrs.get("xlink:href")) is not None:
                    self.links.append(link)
            elif tag in _LOADERS:
                self._add_loader(node, node.attributes)
        if self.seeks_streams:
            self.streams += stream_references(root)
        self.has_controls = self.has_controls or bool(root.css_first("a[href^='javascript:' i]"))
        for node in root.css(_ON_ANY_ELEMENT):
            attributes = node.attributes
            self.has_script = self.has_script or not _HANDLERS.isdisjoint(attributes)
            self.has_controls = self.has_controls or not _FOR_A_READER.isdisjoint(attributes)
            self.resources += filter(None, [attributes.get("background")])
            if (style := attributes.get("style")) and "(" in style:
                self.resources += css_references(style)

    def make_absolute(self, url: str, encoding: str, keep_fragments: bool) -> None:
        """Resolves all references, and adds those of the inline frames."""
        base = (self._base and resolve(url, self._base, encoding)) or url
        links = self.links + self._refresh_targets
        links = links if keep_fragments else [href.partition("#")[0] for href in links]
        self.links = resolve_all(base, links, encoding)
        self.resources = resolve_all(base, _fetchable(self.resources), encoding)
        self.frames = resolve_all(base, _fetchable(self.frames), encoding)
        self.streams = resolve_all(base, _fetchable(self.streams), encoding)
        if (refresh := self.refresh) and refresh.url:
            target = resolve(base, refresh.url, encoding)
            self.refresh = Refresh(refresh.seconds, target) if target else None
        if self._inline_frames and self.nesting == MAX_INLINE_NESTING:
            self.problem = FRAMES_CUT
            return
        for markup in self._inline_frames:
            inner = References(
                self.link_selectors, self.nesting + 1, seeks_streams=self.seeks_streams
            )
            inner.add(LexborHTMLParser(markup).root)
            inner.make_absolute(base, "utf-8", keep_fragments)
            self.links += inner.links
            self.resources += inner.resources
            self.frames += inner.frames
            self.streams += inner.streams
            self.has_script |= inner.has_script
            self.has_controls |= inner.has_controls
            self.problem = self.problem or inner.problem

    def _add_loader(self, node: LexborNode, attributes: dict[str, str | None]) -> None:
        tag = node.tag
        if tag == "base":
            if self._base is None and "href" in attributes:
                self._base = attributes["href"] or ""
        elif tag == "meta":
            if (attributes.get("http-equiv") or "").lower() == "refresh":
                self._add_refresh(node, parse_refresh(attributes.get("content") or ""))
        elif tag == "template":
            self.add(shadow_root(node))
        else:
            self.resources += _loaded_by(node, attributes)
            if tag == "script":
                self.has_script = self.has_script or _runs_script(node, attributes)
            elif tag in _FRAMES:
                self.frames += filter(None, map(attributes.get, _URL_ATTRIBUTES[tag]))
                self._inline_frames += filter(None, [attributes.get("srcdoc")])

    def _add_refresh(self, meta: LexborNode, refresh: Refresh | None) -> None:
        if refresh and refresh.url:
            self._refresh_targets.append(refresh.url)
        if not (meta.parent and meta.parent.tag == "noscript"):
            self.refresh = first_due([self.refresh, refresh])


def _runs_script(script: LexborNode, attributes: dict[str, str | None]) -> bool:
    kind = (attributes.get("type") or "module").strip().lower()
    is_code = kind == "module" or kind.partition(";")[0].endswith(
        ("javascript", "ecmascript", "jscript")
    )
    has_source = any(map(attributes.get, _URL_ATTRIBUTES["script"]))
    return is_code and (has_source or bool(script.text().strip()))


def _fetchable(references: Iterable[str]) -> Iterator[str]:
    for reference in references:
        reference = reference.strip(" \t\r\n\f")
        if reference and not reference.startswith(("#", "data:")):
            yield without_fragment(reference)


def _loaded_by(node: LexborNode, attributes: dict[str, str | None]) -> Iterator[str]:
    tag = node.tag or ""
    if tag == "link" and not _LOADED_RELATIONS.search(attributes.get("rel") or ""):
        return
    yield from filter(None, map(attributes.get, _URL_ATTRIBUTES.get(tag, ())))
    for name in ("srcset", "data-srcset", "imagesrcset"):
        if candidates := attributes.get(name):
            yield from (url.rstrip(",") for url in _SRCSET_CANDIDATE.findall(candidates))
    if tag == "style":
        yield from css_references(node.text())
