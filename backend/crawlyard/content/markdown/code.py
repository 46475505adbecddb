"""Finds a code block's text and language, however its highlighter wrapped them."""

import re
from collections.abc import Iterable

from crawlyard.content.markdown.signs import GUTTER
from crawlyard.content.markdown.tags import BLOCKS, names
from crawlyard.content.markdown.tree import Element

_NAME = r"([\w+#.-]{1,30})(?![^\s;])"
_LANGUAGE = re.compile(rf"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*){_NAME}")
_PANDOC = re.compile(rf"\b(?:sourceCode|programlisting|hljs) {_NAME}")
_NO_LANGUAGE = names("default none nohighlight plain plaintext undefined auto")
_UNSELECTABLE = re.compile(r"user-select\s*:\s*none|padding-right")
_LINE = re.compile(r"blob-code|ln-code|\bcode\b|line-content")


def is_gutter(element: Element) -> bool:
    """Whether the element holds line numbers: it is marked so, and has nothing else."""
    if not element.attributes:
        return False
    is_marked = bool(
        GUTTER.search(element.get("class")) or _UNSELECTABLE.search(element.get("style"))
    )
    if element.tag == "a":
        is_marked = is_marked or "data-nosnippet" in element.attributes
    # On the code itself, such a class asks a script for numbers.
    is_code = element.tag in ("pre", "code") and "src-" not in element.get("class")
    return is_marked and not is_code and "".join(element.text().split()).isdecimal()


def numbered_listing(table: Element, *, in_code: bool = False) -> Element | None:
    """The code of a table that only sets line numbers beside it, with its title if it has one."""
    title: list[Element | str] = []
    rows: list[list[Element]] = []
    for row in table.find({"tr"}):
        cells = row.elements()
        if len(cells) == 1 and not (rows or title):
            title = [Element("p", {}, cells[0].children)]
        elif len(cells) != 2 or cells[0].tag != "td":
            return None
        else:
            rows.append(cells)
    code = _code_in_one_cell(*rows[0]) if len(rows) == 1 else None
    counts = in_code and _counts_up(" ".join(number.text() for number, _ in rows))
    if rows and not code and (counts or all(_is_one_line(*it) for it in rows)):
        code = Element("pre", {}, ["\n".join(code_text(line) for _, line in rows)])
    return code and Element("div", {}, [*title, code])


def _code_in_one_cell(numbers: Element, code: Element) -> Element | None:
    counts = is_gutter(numbers) or (numbers.holds({"pre"}) and _counts_up(code_text(numbers)))
    if not (counts and (code.holds({"pre", "code"}) or _LINE.search(code.get("class")))):
        return None
    return code if code.holds({"pre"}) else Element("pre", {}, code.children)


def _is_one_line(number: Element, code: Element) -> bool:
    return bool(GUTTER.search(number.get("class")) and _LINE.search(code.get("class")))


def _counts_up(text: str) -> bool:
    numbers = text.split()
    if not numbers or not numbers[0].isdecimal() or len(numbers[0]) > 9:
        return False
    return numbers == [str(int(numbers[0]) + n) for n in range(len(numbers))]


def code_text(pre: Element) -> str:
    parts: list[str] = []
    _collect(pre, parts)
    return "".join(parts).replace("\xa0", " ").replace("\r", "\n").strip("\n").rstrip()


def language_of(pre: Element, ancestors: Iterable[Element]) -> str:
    """The language that a code block is marked with, or an empty string.

    `ancestors` are the nearest ones, innermost first: Sphinx names the language on those.
    """
    inner = [it for it in pre.elements()[:2] if it.tag == "code"]
    for element in (*inner, pre, *ancestors):
        name = element.get("data-language") or element.get("data-lang")
        if not name and element is pre:
            name = element.get("language")
        if not re.fullmatch(_NAME, name):
            classes = element.get("class")
            if element is not pre and element.tag != "code":  # There, `lang-` means a human one.
                classes = classes.replace("lang-", "")
            found = _LANGUAGE.search(classes) or _PANDOC.search(classes)
            name = found[1] if found else ""
        if name and name.lower() not in _NO_LANGUAGE:
            return name.lower()
    return ""


def _collect(element: Element, parts: list[str]) -> None:
    # Some highlighters make a block of each line, with or without a newline after it.
    after_block = False
    for child in element.children:
        if isinstance(child, str):
            parts.append(child.removeprefix("\n") if after_block else child)
            after_block = False
        elif child.tag == "br":
            parts.append("\n")
        elif child.tag == "table" and (listing := numbered_listing(child, in_code=True)):
            _collect(listing, parts)
        elif child.tag != "button" and not is_gutter(child):
            start = len(parts)
            _collect(child, parts)
            after_block = child.tag in BLOCKS
            if after_block and not (len(parts) > start and parts[-1].endswith("\n")):
                parts.append("\n")
