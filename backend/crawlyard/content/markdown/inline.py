"""Writes a run of text with its emphasis, code, links and images."""

from collections.abc import Iterable

from crawlyard.content.markdown.code import code_text
from crawlyard.content.markdown.escaping import destination, escape, fence_for, formula
from crawlyard.content.markdown.tags import BLOCKS, PREFORMATTED, names
from crawlyard.content.markdown.tree import Element
from crawlyard.content.markdown.url_resolver import UrlResolver, inline_image
from crawlyard.content.word_edges import are_two_words, stands_apart

REMOVED_IMAGE = "<Base64-Image-Removed>"
"""Firecrawl's placeholder."""

_BREAK = "\0"  # The parser leaves none in a page's text.
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_CLOSERS = frozenset(_MARKS.values())
_CODE = names("code tt kbd samp")
_ENCLOSED = {"q": "“”", "rt": "()"}
_PERMALINKS = frozenset({"¶", "#", "§", "🔗", "\u200b", "\uf0c1"})


class InlineWriter:
    """Writes the nodes inside one block as lines of markdown."""

    def __init__(self, resolver: UrlResolver, remove_base64_images: bool) -> None:
        self._resolver = resolver
        self._remove_base64_images = remove_base64_images
        self._open: set[str] = set()
        """Markdown nests neither a link in a link nor a mark in itself."""

    def lines(self, nodes: list[Element | str]) -> list[str]:
        """The nodes as markdown, with a line for each line break in the page. Some may be empty."""
        if len(nodes) == 1 and isinstance(text := nodes[0], str):
            return [" ".join(escape(text).split())]
        return [" ".join(line.split()) for line in self._write(nodes).split(_BREAK)]

    def _write(self, nodes: Iterable[Element | str]) -> str:
        out: list[str] = []
        self._add(nodes, out)
        return "".join(out)

    def _add(self, nodes: Iterable[Element | str], out: list[str]) -> None:
        """Appends the markdown of the nodes to `out`.

        A closing mark is an item of its own in `out`, so that what follows can see it.
        """
        tag = ""
        for node in nodes:
            if isinstance(node, str):
                tag = ""
                if out and out[-1] in _CLOSERS and node[:1].isalnum():
                    _drop_unless_it_closes(out)
                out.append(escape(node))
                continue
            follows_span, tag = tag == "span", node.tag
            if tag == "span":
                if follows_span and out and are_two_words(out[-1], node.text()):
                    out.append(" ")
                self._add(node.children, out)
            elif tag == "a":
                self._link(node, out)
            elif tag in _CODE:
                self._code(node, out)
            elif tag in _MARKS and not node.has_blocks and not node.holds({"br"}):
                self._mark(node, _MARKS[tag], out)
            elif tag == "br":
                out.append(_BREAK)
            elif tag == "img":
                self._image(node, out)
            elif tag in PREFORMATTED:
                for line in code_text(node).split("\n"):
                    out.append(_BREAK)
                    _add_code(line, out)
                out.append(_BREAK)
            elif tag in BLOCKS:
                out.append(_BREAK)
                self._add(node.children, out)
                out.append(_BREAK)
            elif tag in ("button", "label"):
                self._add((" ", *node.children, " "), out)
            elif tag in ("sup", "sub"):
                self._script(node, out)
            elif tag == "math":
                out.append(formula(node.text(), is_block="display" in node.attributes))
            elif tag in _ENCLOSED:
                self._add((_ENCLOSED[tag][0], *node.children, _ENCLOSED[tag][1]), out)
            elif tag == "input":
                out.append("[x] " if "checked" in node.attributes else "[ ] ")
            else:
                self._add(node.children, out)

    def _script(self, node: Element, out: list[str]) -> None:
        """Marks raised and lowered text, or else 2 to the 31st would read as 231."""
        before = next((it[-1] for it in reversed(out) if it.strip("*~`")), " ")
        text = node.text().strip()
        if node.holds({"a"}) or not stands_apart(node.tag, before, text):
            self._add(node.children, out)
            return
        inner = self._write(node.children).strip()
        sign = "^" if node.tag == "sup" else "_" if out and out[-1][-1:].isalnum() else "\\_"
        is_number = node.tag == "sup" and text.lstrip("-\u2212").isdecimal()
        out.append(sign + (inner if is_number else f"{{{inner}}}"))
        if node.text()[-1:].isspace():
            out.append(" ")

    def _inside(self, node: Element, kind: str) -> str:
        self._open.add(kind)
        text = self._write(node.children)
        self._open.discard(kind)
        return text

    def _code(self, node: Element, out: list[str]) -> None:
        if len(node.children) == 1 and isinstance(code := node.children[0], str):
            _add_code(code, out)
        elif node.has_blocks and node.holds(PREFORMATTED):
            self._add(node.children, out)
        elif len(node.children) == 1 and (inner := node.elements()) and inner[0].tag == "a":
            link = inner[0]
            self._link(Element("a", link.attributes, [Element("code", {}, link.children)]), out)
        else:
            _add_code(code_text(node) + " " * node.text()[-1:].isspace(), out)

    def _mark(self, node: Element, mark: str, out: list[str]) -> None:
        if mark in self._open:
            self._add(node.children, out)
            return
        text = self._inside(node, mark)
        core = text.strip()
        if not core:
            out.append(text)
            return
        if text[0].isspace():
            out.append(" ")
        if out and out[-1] == mark:
            out[-2] += core
        elif out and out[-1][-1:].isalnum() and not core[0].isalnum():
            out.append(core)  # Between a letter and punctuation, no mark opens.
        else:
            out += (mark, core, mark)
        if text[-1].isspace():
            out.append(" ")

    def _link(self, node: Element, out: list[str]) -> None:
        if "[" in self._open or "href" not in node.attributes:
            self._add(node.children, out)
            return
        text = self._inside(node, "[").replace(_BREAK, " ")
        core = text.strip()
        if core in _PERMALINKS and "#" in node.get("href"):
            return
        url = core and self._resolver.link(node.attributes)
        if not url:
            out.append(text)
            return
        if text[0].isspace() or (out and out[-1].endswith(")") and out[-1].startswith("[")):
            out.append(" ")  # Links that touch are set apart by their style.
        elif out and out[-1].endswith("!"):
            out[-1] = out[-1][:-1] + "\\!"
        out.append(f"[{core}]({destination(url)}){' ' if text[-1].isspace() else ''}")

    def _image(self, node: Element, out: list[str]) -> None:
        alt = escape(node.get("alt").strip())
        if url := self._resolver.image(node.attributes):
            out.append(f"![{alt}]({destination(url)})")
        elif url := inline_image(node.attributes):
            target = REMOVED_IMAGE if self._remove_base64_images else destination(url)
            out.append(f"![{alt}]({target})")


def _add_code(code: str, out: list[str]) -> None:
    space_after = code[-1:].isspace()
    if code[:1].isspace():
        out.append(" ")
    if code := code.strip():
        while out and not out[-1]:
            out.pop()
        if out and out[-1].endswith("`"):
            if out[-1] == "`" and "`" not in code:  # Two spans that touch would be misread.
                out[-1:] = (code, "`", " ") if space_after else (code, "`")
                return
            out.append(" ")
        fence = fence_for(code, 1)
        out += (fence, code, fence) if fence == "`" else (f"{fence} {code} {fence}",)
    if space_after:
        out.append(" ")


def _drop_unless_it_closes(out: list[str]) -> None:
    """Removes the last pair of marks if they would be shown as they are, as between punctuation and
    a letter.
    """
    if not out[-2][-1].isalnum():
        out[-3:] = [out[-2]]
