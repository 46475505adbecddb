"""Writes a tree as GitHub-flavoured markdown."""

import re
from collections.abc import Iterable

from crawlyard.content.markdown.admonitions import is_admonition, with_plain_title
from crawlyard.content.markdown.code import code_text, is_gutter, language_of, numbered_listing
from crawlyard.content.markdown.escaping import escape_line_starts, fence_for
from crawlyard.content.markdown.inline import InlineWriter
from crawlyard.content.markdown.tables import holds_data, write_table
from crawlyard.content.markdown.tags import HEADINGS, LISTS, PREFORMATTED, names
from crawlyard.content.markdown.tree import Element

MAX_INDENTS = 10
"""Each level of list or quote lengthens every line in it, and readers limit their nesting."""
_ONLY_TEXT = names("p li dt dd dl")
_NOTHING = ("", "[x]", "[ ]")
_LANGUAGE_REACH = 6
_STARTS_LIST = re.compile(r"- |1\. ")
_PARAGRAPH_BREAK = re.compile(r"\n{2,}")


def write_markdown(root: Element, inline: InlineWriter) -> str:
    return "\n\n".join(_BlockWriter(inline).blocks([root]))


class _BlockWriter:
    """Writes paragraphs, headings, lists, quotes, code and tables, each as one string."""

    def __init__(self, inline: InlineWriter) -> None:
        self._inline = inline
        self._ancestors: list[Element] = []
        self._indents = 0
        self._link: Element | None = None
        """A link around blocks, which markdown cannot write. The first text in it takes it."""

    def blocks(self, nodes: Iterable[Element | str]) -> list[str]:
        out: list[str] = []
        self._add(nodes, out)
        return out

    def _add(self, nodes: Iterable[Element | str], out: list[str]) -> None:
        run: list[Element | str] = []
        for node in nodes:
            if isinstance(node, str):
                if run or not node.isspace():
                    run.append(node)
            elif not node.has_blocks:
                run.append(node)
            else:
                if run:
                    self._paragraphs(run, out)
                    run = []
                self._block(node, out)
        if run:
            self._paragraphs(run, out)

    def _block(self, element: Element, out: list[str]) -> None:
        tag = element.tag
        if tag in _ONLY_TEXT:
            self._add(element.children, out)
        elif tag == "table" and (listing := numbered_listing(element)):
            self._ancestors.append(element)
            self._block(listing, out)
            self._ancestors.pop()
        elif tag in PREFORMATTED or (tag == "div" and _is_doxygens_listing(element)):
            if (
                not _only_numbers_lines(element, self._ancestors)
                and (code := code_text(element)).strip()
            ):
                fence = fence_for(code, 3)
                language = language_of(element, self._ancestors[: -_LANGUAGE_REACH - 1 : -1])
                out.append(f"{fence}{language}\n{code}\n{fence}")
        elif tag in HEADINGS and not element.holds({"pre", "table"}):
            if text := " ".join(filter(None, self._lines(element.children))):
                text = f"{text[:-1]}\\#" if text.rstrip("#")[-1:] in " " else text
                out.append(f"{'#' * int(tag[1])} {text}")
        elif tag == "hr":
            out.append("***")
        elif tag == "table" and holds_data(element):
            self._add((it for it in element.elements() if it.tag == "caption"), out)
            if table := write_table(element, self._cell):
                out.append(table)
        elif tag in LISTS and self._indents < MAX_INDENTS:
            self._list(element, out)
        elif (tag == "blockquote" or is_admonition(element)) and self._indents < MAX_INDENTS:
            quoted = element.children if tag == "blockquote" else with_plain_title(element)
            if text := "\n\n".join(self._indented(quoted)):
                out.append("\n".join(f"> {line}" if line else ">" for line in text.split("\n")))
        elif tag == "a" and "href" in element.attributes:
            self._link = element
            self._add(element.children, out)
            self._link = None
        elif not _only_numbers_lines(element, self._ancestors):
            self._ancestors.append(element)
            self._add(element.children, out)
            self._ancestors.pop()

    def _lines(self, nodes: list[Element | str]) -> list[str]:
        if self._link and Element("span", {}, nodes).text().strip():
            nodes, self._link = [Element("a", self._link.attributes, nodes)], None
        return self._inline.lines(nodes)

    def _paragraphs(self, run: list[Element | str], out: list[str]) -> None:
        lines = self._lines(run)
        if len(lines) == 1:
            if lines[0] not in _NOTHING:
                out.append(escape_line_starts(lines[0]))
        elif text := "\n".join(lines).strip():
            paragraphs = _PARAGRAPH_BREAK.split(escape_line_starts(text))
            out += (it.replace("\n", "  \n") for it in paragraphs)

    def _cell(self, cell: Element) -> str:
        return "<br>".join(filter(None, self._inline.lines(cell.children)))

    def _indented(self, nodes: list[Element | str]) -> list[str]:
        self._indents += 1
        blocks = self.blocks(nodes)
        self._indents -= 1
        return blocks

    def _list(self, element: Element, out: list[str]) -> None:
        items: list[list[Element | str]] = []
        for child in element.children:
            if isinstance(child, str) and child.isspace():
                continue
            # A list straight inside a list belongs to the item before it.
            if items and (isinstance(child, str) or child.tag in LISTS or not child.has_blocks):
                items[-1].append(child)
            else:
                items.append([child])
        start = element.get("start").strip()
        number = int(start) if start.isdecimal() and len(start) < 9 else 1
        written = []
        for item in items:
            if blocks := self._indented(item):
                marker = f"{number}. " if element.tag == "ol" else "- "
                text = blocks[0] + "".join(
                    ("\n" if _STARTS_LIST.match(it) else "\n\n") + it for it in blocks[1:]
                )
                indent = " " * len(marker)
                first, *rest = text.split("\n")
                written += [marker + first, *(line and indent + line for line in rest)]
            number += 1
        if written:
            out.append("\n".join(written))


def _is_doxygens_listing(element: Element) -> bool:
    is_named = element.attributes.get("class") == "fragment"
    return is_named and any(it.get("class") == "line" for it in element.elements())


def _only_numbers_lines(element: Element, ancestors: list[Element]) -> bool:
    return (
        element.size > 0
        and element.tag in ("td", "div", "pre")
        and is_gutter(element)
        and bool(ancestors)
        and ancestors[-1].holds({"pre", "code"})
    )
