"""Weighs the part of a page that should hold its content, to tell whether scripts will fill it.

Menus say nothing about that, however large they are. So only the main region's own words are
counted, and they are set against the signs that something is still to come.
"""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from crawlyard.content.composing import shadow_root

NEXT_TO_NOTHING, LITTLE, ENOUGH = 60, 200, 1000
"""In characters of the region's own text."""
_MAIN = "main,[role=main]"
_LIKELY_MAIN = (
    ":is(div,section):is(#content,#main,#main-content,#root,#app,.main-content)",
    "article",
)
_NOT_SHOWN = frozenset({"-comment", "script", "style", "noscript", "svg", "select", "dialog"})
_FURNITURE = frozenset({"nav", "aside", "footer", "button", "label"})
_FURNITURE_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "dialog"})
_FURNITURE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top)[-_]?)?(?:nav(?:bar|igation)?|menu|sidebar|footer|header"
    r"|breadcrumbs?|(?:cookie|consent|modal|chat|ads?\b)\S*)(?:\s|$)",
    re.I,
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "header"})
_QUOTING = frozenset({"pre", "code", "kbd", "samp", "tt", "textarea"})
_MEDIA = frozenset({"img", "video", "audio", "iframe", "object", "embed", "input", "textarea"})
_CONTAINERS = frozenset({"div", "section", "article", "ul", "ol", "table", "tbody", "p"})
_NOTICES = _CONTAINERS | {"main", "span", "td", "li"}
_WAITING_NAME = re.compile(
    r"(?<![a-z])(?:skeleton|spinner|shimmer|loading|(?:pre)?loader|placeholder|pulse)(?![a-z])",
    re.I,
)
_BINDING = re.compile(
    r"v-(?:cloak|for|text|html)|(?:data-)?ng-(?:cloak|bind|repeat|view)|x-(?:text|html)"
)
_TEMPLATE = re.compile(r"\{\{[^{}]{1,100}\}\}")
_TRAILS_OFF = re.compile(r"[^.!?]{2,50}(?:…|\.\.\.)", re.I)
_WAITS = (
    r"loading|please wait|(?:one|just a) moment|wird geladen|lädt|chargement|cargando|carregando"
    r"|caricamento|загрузка|読み込み中|加载中"
)
_ASKS_TO_WAIT = re.compile(rf"(?:{_WAITS})(?:,? please)?\W*", re.I)
_IS_LOADING = re.compile(
    rf"^\s?(?:{_WAITS})(?!.*comment)[^.!?\n]{{0,40}}(?:…|\.\.\.)$", re.I | re.M
)
_BUSY = "[aria-busy=true],[class*=skeleton i]:empty,[hx-trigger~=load]"
_HOLDS_DATA = re.compile(
    r"(?:^|[-_])(?:results?|list|items|products?|prices?|table|data|feed|posts|grid|app|root)$",
    re.I,
)
_UNSEEN = re.compile(r"sr-only|screen-?reader|hidden", re.I)
_MOST_NODES = 20_000


@dataclass(slots=True)
class MainRegion:
    """What a page's main region holds before any script has run."""

    is_declared: bool
    """The page names it. Otherwise it is the whole body, in which links are taken for menus."""
    size: int = 0
    """Characters of text, without headings. Counting may stop at `ENOUGH`."""
    has_media: bool = False
    has_gap: bool = False
    """An empty element with a name by which a script could find it."""
    has_placeholder: bool = False
    """Something that plainly stands in for content, such as a spinner or a template's braces."""
    is_loading: bool = False
    """It says that a part is still to come, which counts beside any amount of text."""

    @property
    def is_unfilled(self) -> bool:
        """Whether a script, if the page has one, is likely to bring its content."""
        if self.is_loading:
            return True
        if self.size < NEXT_TO_NOTHING and self.is_declared and not self.has_media:
            return True
        return (self.has_gap and self.size < LITTLE) or (
            self.has_placeholder and self.size < ENOUGH
        )


def weigh_main_region(body: LexborNode) -> MainRegion:
    """Finds the main region, and weighs it."""
    if declared := body.css(_MAIN):
        return _weigh(body, declared)
    likely = next(filter(None, map(body.css, _LIKELY_MAIN)), [])
    region = _weigh(body, likely)
    # Such a name may also be that of a widget, beside content that has none.
    if likely and region.is_unfilled and (whole := _weigh(body, [])).size >= ENOUGH:
        return whole
    return region


def _weigh(body: LexborNode, regions: list[LexborNode]) -> MainRegion:
    """Walks the regions or else the body, for no longer than it takes to find enough text."""
    region = MainRegion(is_declared=bool(regions))
    known = {it.mem_id for it in regions}
    pending = [(it, True, False) for it in reversed(regions or [body]) if not _is_inside(it, known)]
    spare = _MOST_NODES if any(_may_be_loading(it) for it, _, _ in pending) else 0
    while pending and (region.size < ENOUGH or spare > 0) and not region.is_loading:
        spare -= 1
        node, counts, is_quoted = pending.pop()
        tag = node.tag or ""
        if node.is_text_node:
            _add_text(region, node, counts=counts, is_quoted=is_quoted)
        elif tag == "template":
            shadow = shadow_root(node)
            pending += [] if shadow is None else [(shadow, counts, is_quoted)]
        elif tag not in _NOT_SHOWN:
            attributes = node.attributes if node.is_element_node else {}
            names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}"
            is_root = tag == "body" or node.mem_id in known
            if not is_root and _is_furniture(node, attributes, names):
                continue
            if not is_quoted:
                _add_element(region, node, attributes, names)
            counts = counts and tag not in _HEADINGS and (region.is_declared or tag != "a")
            inner = counts, is_quoted or tag in _QUOTING
            pending += [(it, *inner) for it in node.iter(include_text=True)][::-1]
    return region


def _may_be_loading(node: LexborNode) -> bool:
    """A quick test, which spares most long pages a walk to their end."""
    return bool(node.css_first(_BUSY) or _IS_LOADING.search(node.text(separator="\n", strip=True)))


def _is_inside(node: LexborNode, others: set[int]) -> bool:
    parent = node.parent
    while parent is not None and parent.mem_id not in others:
        parent = parent.parent
    return parent is not None


def _is_furniture(node: LexborNode, attributes: dict[str, str | None], names: str) -> bool:
    return (
        node.tag in _FURNITURE
        or ("comment" in names and len(node.text(strip=True)) < LITTLE)  # A forum's are content.
        or "hidden" in attributes
        or attributes.get("role") in _FURNITURE_ROLES
        or (len(names) > 1 and bool(_FURNITURE_NAME.search(names)))
    )


def _add_text(region: MainRegion, node: LexborNode, *, counts: bool, is_quoted: bool) -> None:
    text = " ".join((node.text_content or "").split())
    region.size += len(text) if counts else 0
    if text and not is_quoted:
        is_alone = counts and node.parent is not None and node.parent.tag != "a"
        is_alone = is_alone and node.next is None and node.prev is None
        region.has_placeholder |= bool(
            _TEMPLATE.search(text)
            or (is_alone and (_TRAILS_OFF.fullmatch(text) or _ASKS_TO_WAIT.fullmatch(text)))
        )
        if counts and _IS_LOADING.match(text) and (parent := node.parent) is not None:
            is_shown = parent.tag in _NOTICES and not _UNSEEN.search(
                parent.attrs.get("class") or ""
            )
            region.is_loading |= is_shown and parent.text().split() == text.split()


def _add_element(
    region: MainRegion, node: LexborNode, attributes: dict[str, str | None], names: str
) -> None:
    tag = node.tag or ""
    if tag in _MEDIA:
        region.has_media |= not _WAITING_NAME.search(f"{names} {attributes.get('src')}")
        return
    is_custom = "-" in tag[1:] and not node.css_first("template[shadowrootmode]")
    is_empty = (is_custom or tag in _CONTAINERS) and _is_empty(node)
    is_named = any(it == "id" or it.startswith("data-") for it in attributes)
    region.has_gap |= is_custom or (is_empty and is_named)
    region.is_loading |= (
        attributes.get("aria-busy") == "true"
        or "load" in (attributes.get("hx-trigger") or "").split()
        or (is_empty and "skeleton" in names.lower())
    )
    region.has_placeholder |= (
        (is_empty and bool(_HOLDS_DATA.search(attributes.get("id") or "")))
        or (is_empty and "id" in attributes and (node.parent and node.parent.tag) == "main")
        or (is_custom and is_empty and "icon" not in tag)
        or tag == "progress"
        or attributes.get("role") == "progressbar"
        or "load" in (attributes.get("hx-trigger") or "")
        or any(map(_BINDING.fullmatch, attributes))
        or (bool(_WAITING_NAME.search(attributes.get("class") or "")) and not node.css_first("img"))
    )


def _is_empty(node: LexborNode) -> bool:
    return all(it.is_comment_node or it.is_empty_text_node for it in node.iter(include_text=True))
