"""Converts a page's markup into the formats of a scrape. It runs in a sandbox, and does no I/O."""

import gc
from collections.abc import Callable, Iterable, Iterator, Set
from html import escape as escape_html
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlyard.content.charset import decode
from crawlyard.content.composing import compose
from crawlyard.content.formulas import find_formulas, may_have_formulas, typesets_tex
from crawlyard.content.html import MAX_HTML_BYTES, page_title
from crawlyard.content.markdown.blocks import write_markdown
from crawlyard.content.markdown.building import TreeBuilder, outermost
from crawlyard.content.markdown.clean_html import write_html
from crawlyard.content.markdown.controls import Targets
from crawlyard.content.markdown.conversion import Conversion, Converted
from crawlyard.content.markdown.escaping import escape, escape_line_starts
from crawlyard.content.markdown.folds import mark_folds
from crawlyard.content.markdown.inline import InlineWriter
from crawlyard.content.markdown.main_content import main_content
from crawlyard.content.markdown.metadata import read_metadata
from crawlyard.content.markdown.nesting import with_bounded_nesting
from crawlyard.content.markdown.plain import read_plainly
from crawlyard.content.markdown.subjects import subject_of
from crawlyard.content.markdown.tabs import mark_tabs
from crawlyard.content.markdown.tree import Element
from crawlyard.content.markdown.url_resolver import Attributes, UrlResolver
from crawlyard.content.trimmings import remove_edit_links
from crawlyard.content.word_edges import part_words
from crawlyard.content.xml_markup import xml_as_html

NOTHING_INCLUDED = "includeTags matched nothing readable on this page, so the content is empty."
PLAIN_TEXT = "The page was too costly to convert, so this is all its text, without formatting."
TAGS_IGNORED = "includeTags and excludeTags were not applied."
CUT_SHORT = f"Only the first {MAX_HTML_BYTES // 2**20} MiB of the page were converted."
URLS_LEFT_OUT = "The page's URLs were too long in total, so some were left out."


def convert_html(data: bytes, url: str, content_type: str, how: Conversion) -> Converted:
    """Converts a page by parsing it."""
    # The tree has no cycles, and the collector would walk it again and again as it grows.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _convert(data, url, content_type, how)
    finally:
        if was_collecting:
            gc.enable()


def _convert(data: bytes, url: str, content_type: str, how: Conversion) -> Converted:
    encoding, markup = decode(data, content_type)
    source = _readable_part(markup)
    page = LexborHTMLParser(with_bounded_nesting(xml_as_html(source, content_type)))
    assert page.root is not None
    compose(page.root, source)
    base = next((it for it in page.tags("base") if "href" in it.attrs), None)
    resolver = UrlResolver(url, base.attributes["href"] if base else None, encoding)
    nodes = (page.root, *page.tags("meta"), *page.tags("link"))
    described = ((node.tag, node.attributes) for node in nodes)
    metadata = read_metadata(page_title(page) or "", described, resolver)

    warnings: list[str] = []
    content = Element("div", {}, [])
    if not how.formats.isdisjoint({"markdown", "html"}):
        content = _content(page, source, url, how)
        if how.include_tags and not content.children:
            warnings.append(NOTHING_INCLUDED)
    writers: dict[str, Callable[[], Any]] = {
        "markdown": lambda: write_markdown(
            content, InlineWriter(resolver, how.remove_base64_images)
        ),
        "html": lambda: write_html(content, resolver, how.remove_base64_images),
        "links": lambda: resolver.all_links(_chosen(page, "a,area", how)),
        "images": lambda: resolver.all_images(_chosen(page, "img", how)),
    }
    return _finish(markup, how, writers, resolver, Converted({}, metadata, warnings))


def convert_plainly(data: bytes, url: str, content_type: str, how: Conversion) -> Converted:
    """Converts a page on which `convert_html` failed, at a linear cost whatever the markup."""
    encoding, markup = decode(data, content_type)
    source = xml_as_html(_readable_part(markup), content_type)
    page = read_plainly(source.decode())
    base = next(filter(None, (it.get("href") for it in page.attributes_of("base"))), None)
    resolver = UrlResolver(url, base, encoding)
    described = (it for it in page.tags if it[0] in ("html", "meta", "link"))
    metadata = read_metadata(page.title, described, resolver)

    warnings = [PLAIN_TEXT, TAGS_IGNORED] if how.include_tags or how.exclude_tags else [PLAIN_TEXT]
    writers: dict[str, Callable[[], Any]] = {
        "markdown": lambda: escape_line_starts(escape("\n\n".join(page.lines))),
        "html": lambda: "".join(f"<p>{escape_html(line)}</p>" for line in page.lines),
        "links": lambda: resolver.all_links(page.attributes_of("a", "area")),
        "images": lambda: resolver.all_images(page.attributes_of("img")),
    }
    return _finish(markup, how, writers, resolver, Converted({}, metadata, warnings))


def _readable_part(markup: str) -> bytes:
    """The first `MAX_HTML_BYTES` of a page in UTF-8, ending with a whole character."""
    data = markup.encode()
    return (
        data
        if len(data) <= MAX_HTML_BYTES
        else data[:MAX_HTML_BYTES].decode(errors="ignore").encode()
    )


def _finish(
    markup: str,
    how: Conversion,
    writers: dict[str, Callable[[], Any]],
    resolver: UrlResolver,
    converted: Converted,
) -> Converted:
    """Writes each wanted format into `converted`, and warns of what was left out."""
    converted.fields = {name: write() for name, write in writers.items() if name in how.formats}
    if "rawHtml" in how.formats:
        converted.fields["rawHtml"] = markup
    if len(markup) > MAX_HTML_BYTES / 4 and len(markup.encode()) > MAX_HTML_BYTES:
        converted.warnings.append(CUT_SHORT)
    if resolver.ran_out:
        converted.warnings.append(URLS_LEFT_OUT)
    return converted


def _content(page: LexborHTMLParser, source: bytes, url: str, how: Conversion) -> Element:
    """The part of the page that becomes `markdown` and `html`."""
    if page.body is None and not how.include_tags:
        # A frameset, whose only text is markup for browsers without frames.
        page = LexborHTMLParser("".join(it.text() for it in page.tags("noframes")))
    root, body = page.root, page.body
    assert root is not None
    included, excluded = _matches(page, how.include_tags), _matches(page, how.exclude_tags)
    remove_edit_links(root, source)
    part_words(root, source)
    builder = TreeBuilder(excluded)
    if may_have_formulas(source):
        formulas = {node.mem_id: formula for node, formula in find_formulas(root)}
        builder = TreeBuilder(excluded, formulas, typesets_tex(source))
    if how.include_tags:
        # What the caller names is wanted, whether or not it looks like main content.
        nodes = list(outermost(root, included, excluded))
        _mark_panels(root, source, excluded, included)
        parts = [builder.build(it) for it in nodes]
        return Element("div", {}, [_standing_alone(it) for it in parts])
    if body is None or not excluded.isdisjoint({root.mem_id, body.mem_id}):
        return Element("div", {}, [])
    if not how.only_main_content:
        _mark_panels(body, source, excluded)
        return builder.build(body)
    scope = _titled_main(body, excluded) or body
    _mark_panels(scope, source, excluded)
    declared = (it.attrs for it in page.tags("meta") if it.attrs.get("property") == "og:type")
    subject = subject_of(url, "".join(it.get("content") or "" for it in declared), source)
    return main_content(builder.build(scope), subject) or builder.build(body)


def _mark_panels(
    root: LexborNode, source: bytes, excluded: Set[int], included: Set[int] = frozenset()
) -> None:
    """Marks what a reader opens with a click. A tab that the caller left out gives no label."""

    targets = Targets(root)
    mark_tabs(root, source, targets, lambda tab: _is_let_through(tab, included, excluded))
    mark_folds(root, source, targets)


def _titled_main(body: LexborNode, excluded: set[int]) -> LexborNode | None:
    """The page's one <main> if it has the headline, so that the rest need not even be read."""
    marked = body.css("main,[role=main]")
    if not marked or not excluded.isdisjoint(_lineage(marked[0])):
        return None
    is_alone = len(marked[0].css("main,[role=main]")) == len(marked)
    has_text = marked[0].css_first("h1") and marked[0].css_first("p")
    return marked[0] if is_alone and has_text else None


def _chosen(page: LexborHTMLParser, selector: str, how: Conversion) -> Iterator[Attributes]:
    """The attributes of each matching element that `includeTags` and `excludeTags` let through."""
    included, excluded = _matches(page, how.include_tags), _matches(page, how.exclude_tags)
    if how.include_tags and not included:
        return
    for node in page.css(selector):
        if _is_let_through(node, included, excluded):
            yield node.attributes


def _is_let_through(node: LexborNode, included: Set[int], excluded: Set[int]) -> bool:
    lineage = set(_lineage(node)) if included or excluded else set()
    return lineage.isdisjoint(excluded) and not (included and lineage.isdisjoint(included))


def _lineage(node: LexborNode | None) -> Iterator[int]:
    while node is not None:
        yield node.mem_id
        node = node.parent


def _matches(page: LexborHTMLParser, selectors: Iterable[str]) -> set[int]:
    return {node.mem_id for selector in selectors for node in page.css(selector)}


def _standing_alone(element: Element) -> Element:
    return element if element.has_blocks else Element("div", {}, [element])
