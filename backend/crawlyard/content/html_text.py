"""Reads a page's text as a reader sees it: a line for each block, and whole words within it.

`capture/browser/reading.js` does the same in a browser, where it also knows the page's styles.
"""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawlyard.content.composing import compose
from crawlyard.content.formulas import find_formulas, may_have_formulas
from crawlyard.content.trimmings import remove_edit_links, remove_line_numbers
from crawlyard.content.word_edges import part_words, stands_apart

_NOT_TEXT = frozenset({"script", "style", "noscript", "title", "iframe"})
_AROUND_THE_CORE = frozenset({"header", "footer"})
_KEEP_THEIR_LINES = frozenset({"pre", "listing", "plaintext", "xmp", "textarea"})
_APART = _KEEP_THEIR_LINES.union(
    # What browsers lay out as blocks, items and cells.
    "address article aside blockquote caption center dd details dialog dir div dl dt fieldset"  # noqa: SIM905
    " figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol"
    " optgroup option p search section summary table td th tr ul"
    # What stands between two words without being text, and the parts of drawings and formulas.
    " audio br button canvas embed iframe img input object rt select video"
    " svg text desc foreignObject math mi mn mo ms mtext".split()
)
_NOTABLE = _APART | _NOT_TEXT | _AROUND_THE_CORE | {"a", "label", "sup", "sub"}
_NOTATION = re.compile(
    rb'<(?:math|mjx-|su[bp])|katex|math/tex|editsection|lineno|"ln"|user-select: ?none"'
)
_DISPLAY = re.compile(r"(?:^|;)\s*display\s*:\s*([\w-]+)", re.I)
_BREAK = "\0"
"""Marks the end of a line in the tree. A parser lets no such character through."""
_PREFORMATTED = "\0\1"
"""Marks both ends of a block that keeps the lines of its source."""


class Texts(NamedTuple):
    """The two readings of a page."""

    whole: str
    core: str
    """Without headers and footers, and with a line for each piece of text, however short."""


def has_notation(source: bytes) -> bool:
    """Whether a page may have formulas or line numbers, which `reading.js` reads as mere words."""
    return _NOTATION.search(source) is not None


def read_texts(body: LexborNode, source: bytes) -> Texts:
    """Reads the text below a node. It changes the tree, so it must be the last thing read.

    `source` is the page's markup, which tells quickly what it does not have.
    """
    compose(body, source)
    if may_have_formulas(source):
        for node, formula in list(find_formulas(body)):
            node.insert_before(
                f"{_BREAK}{formula.tex}{_BREAK}" if formula.is_block else f" {formula.tex} "
            )
            node.decompose(recursive=False)
    remove_edit_links(body, source)
    remove_line_numbers(body, source)
    part_words(body, source)
    around = _mark_lines(body)
    parts = body.text().split(_PREFORMATTED)
    parts[1::2] = [it.replace("\n", _BREAK) for it in parts[1::2]]
    lines = " ".join(_BREAK.join(parts).split()).split(_BREAK)
    for node in around:
        node.decompose(recursive=False)
    core = body.text(separator="\n", strip=True, skip_empty=True)
    core = f"{core}\n".replace(f"{_PREFORMATTED}\n", "").replace(f"{_BREAK}\n", "")
    return Texts("\n".join(filter(None, map(str.strip, lines))), core.strip())


def _mark_lines(body: LexborNode) -> list[LexborNode]:
    """Takes out what is no text, and marks where lines end. Returns what is around the core."""
    inline = _apply_styles(body)
    around = []
    for node, tag in [(it, tag) for it in body.traverse() if (tag := it.tag) in _NOTABLE][::-1]:
        if tag in _APART and not (inline and node.mem_id in inline):
            _set_apart(node, _PREFORMATTED if tag in _KEEP_THEIR_LINES else _BREAK)
        if tag == "a" or tag == "label":
            # Two links in a row are two things, though only a stylesheet may space them.
            if (before := node.prev) is not None and before.tag == tag:
                node.insert_before(" ")
        elif tag in _NOT_TEXT:
            node.decompose(recursive=False)
        elif tag in _AROUND_THE_CORE:
            around.append(node)
        elif tag in ("sup", "sub") and _stands_apart(node, tag):
            node.insert_before(" ")
            if tag == "sub":
                node.insert_after(" ")
    return around


def _stands_apart(node: LexborNode, tag: str) -> bool:
    before = node.prev.text()[-1:] if node.prev is not None else ""
    return stands_apart(tag, before or " ", node.text().strip())


def _apply_styles(body: LexborNode) -> set[int]:
    """Sets apart what its own attributes make a block. Returns the ids of what they make inline."""
    inline = set()
    for node in body.css("[style*=display i],[hidden]"):
        declared = _DISPLAY.search(node.attrs.get("style") or "")
        display = declared[1].lower() if declared else "none" if "hidden" in node.attrs else ""
        if display == "inline" and node.tag != "li":
            inline.add(node.mem_id)
        elif display and not display.startswith(("inline", "contents")):
            _set_apart(node)
        if display.endswith(("flex", "grid")):
            for child in list(node.iter()):
                _set_apart(child)
    return inline


def _set_apart(node: LexborNode, mark: str = _BREAK) -> None:
    node.insert_before(mark)
    node.insert_after(mark)
