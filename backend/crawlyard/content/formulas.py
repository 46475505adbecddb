"""Finds a page's formulas and gives each as TeX, once, however it was typeset."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import re2
from selectolax.lexbor import LexborNode

from crawlyard.content.katex_layout import katex_as_tex
from crawlyard.content.mathml import mathml_as_tex

_WRAPPERS = (
    ".katex-display,.katex,mjx-container,.mwe-math-element,span[class^=MathJax],"
    ".math,span.tex,.arithmatex,.math-container"
)
_SCRIPTS = "script[type^='math/tex']"
_PICTURES = "img.latex,img.tex,img[class^=ql-img]"
_FORMULAS = f"{_WRAPPERS},{_SCRIPTS},math,m\\:math,mml\\:math,{_PICTURES}"
# What MathJax 2 draws before the script that has the source.
_DRAWING = re.compile(r"MathJax|mjx-")
_DELIMITED = re.compile(
    r"\\\((?P<inline>.+)\\\)|\\\[(?P<block>.+)\\\]|\$\$(?P<dollars>.+)\$\$|\$(?P<dollar>.+)\$"
    r"|(?P<environment>\\begin\{.+\})",
    re.S,
)
_SOURCE = re.compile(
    r"\\\((?P<inline>.{1,2000}?)\\\)|\\\[(?P<block>.{1,5000}?)\\\]"
    r"|(?P<environment>\\begin\{(\w+\*?)\}.{1,5000}?\\end\{\4\})"
    # Dollars are money too, so what is between them must look like TeX.
    r"|\$\$(?=[^$]*?[\\^_=*+])(?P<dollars>[^$]{1,5000})\$\$"
    r"|\$(?=[^\s$][^$]*?[\\^_]|\\)(?P<dollar>[^$]{1,500}(?<!\s))\$(?!\d)",
    re.S,
)
_SIGN_OF_FORMULAS = re2.compile(rb"[Mm]ath|MATH|atex|ql-img")
_INLINE = ("inline", "dollar")
_TYPESET = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax\w*)(?:\s|$)")
_IN_WORDS = re.compile(r"[^\\^_]*[A-Za-z]{3} [A-Za-z]{2}[^\\^_]*")
_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.S)
_COMMENT = re.compile(r"(?<!\\)%.*\n")


class Formula(NamedTuple):
    tex: str
    is_block: bool


def may_have_formulas(source: bytes) -> bool:
    return _SIGN_OF_FORMULAS.search(source) is not None


def typesets_tex(source: bytes) -> bool:
    """Whether the page has a script that turns the TeX in its text into formulas."""
    return any(word in source for word in (b"mathjax", b"MathJax", b"katex"))


def find_formulas(root: LexborNode) -> Iterator[tuple[LexborNode, Formula]]:
    """Yields the outermost element of each formula, and removes its second drawings."""
    for script in root.css(_SCRIPTS):
        for drawing in list(_drawings_before(script)):
            drawing.decompose(recursive=False)
    covered: set[int] = set()
    for node in root.css(_FORMULAS):
        if node.mem_id not in covered and (formula := _read(node)) and formula.tex:
            covered.update(it.mem_id for it in node.traverse())
            yield node, formula


def split_at_formulas(text: str) -> Iterator[str | Formula]:
    """Finds the TeX that a page leaves in its text for a script to typeset."""
    position = 0
    for found in _SOURCE.finditer(text):
        yield text[position : found.start()]
        yield _formula(found[found.lastgroup or 0], found.lastgroup not in _INLINE)
        position = found.end()
    yield text[position:]


def _drawings_before(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and (node := node.prev) is not None:
        if node.is_element_node and _DRAWING.match(node.attrs.get("class") or ""):
            yield node
        elif node.is_element_node or node.text().strip():
            return


def _read(node: LexborNode) -> Formula | None:
    tag, classes = node.tag, node.attrs.get("class") or ""
    is_block = "display" in classes or node.attrs.get("display") in ("true", "block")
    if (tag or "").rpartition(":")[2] == "math":
        source = node.css_first("annotation[encoding$=tex i]")
        given = node.attrs.get("alttext") or node.attrs.get("data-latex") or ""
        tex = source.text() if source else "" if _IN_WORDS.fullmatch(given) else given
        return _formula(tex or mathml_as_tex(node), is_block)
    if tag == "script":
        return _formula(node.text(), "display" in (node.attrs.get("type") or ""))
    if tag == "img":
        return _formula(node.attrs.get("alt") or "", False)
    if tag == "mjx-container" or _TYPESET.search(classes):
        is_whole_text = node.css_first("p,h1,h2,h3,li") is not None
        return None if is_whole_text else _read_typeset(node, is_block)
    # Other wrappers may also hold an equation's number, or be about mathematics and no formula.
    if node.css_first("math,script,mjx-container,.katex,.eqno"):
        return None
    text = node.text().strip()
    if not text and (picture := node.css_first("img[alt]")):
        alt = picture.attrs.get("alt") or ""
        return None if _IN_WORDS.fullmatch(alt) else _formula(alt, tag == "div")
    if not (found := _DELIMITED.fullmatch(text)) or len(_SOURCE.findall(text)) > 1:
        return None
    is_block = is_block or found.lastgroup not in _INLINE
    return _formula(found[found.lastgroup or 0], is_block)


def _read_typeset(node: LexborNode, is_block: bool) -> Formula | None:
    if (inner := node.css_first("math") or node.css_first("img[alt]")) and (found := _read(inner)):
        return Formula(found.tex, is_block or found.is_block)
    if source := node.css_first("[data-latex]"):
        return _formula(source.attrs.get("data-latex") or "", is_block)
    if drawing := node.css_first(".katex-html"):
        return _formula(katex_as_tex(drawing), is_block)
    if drawing := node.css_first("mjx-math,[data-mml-node=math]"):
        return _formula(mathml_as_tex(drawing), is_block)
    return None


def _formula(tex: str, is_block: bool) -> Formula:
    tex = " ".join(_COMMENT.sub("", tex).split())
    styled = _STYLE.fullmatch(tex)
    return Formula(styled[1].strip() if styled else tex, is_block)
