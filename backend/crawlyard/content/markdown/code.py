"""Finds a code block's text and language, however its highlighter wrapped them."""

import re
from collections.abc import Iterable

from crawlyard.content.markdown.tags import BLOCKS, names
from crawlyard.content.markdown.tree import Element

_NAME = r"([\w+#.-]{1,30})(?![^\s;])"
_LANGUAGE = re.compile(rf"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*){_NAME}")
_PANDOC = re.compile(rf"\b(?:sourceCode|programlisting|hljs) {_NAME}")
_NO_LANGUAGE = names("default none nohighlight plain plaintext undefined auto")
_GUTTERS = names("linenos lineno linenodiv gutter rouge-gutter line-numbers-rows line-number lnt")


def is_gutter(element: Element) -> bool:
    """Whether the element holds a code block's line numbers."""
    classes = element.attributes.get("class")
    return bool(classes) and not _GUTTERS.isdisjoint((classes or "").split())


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
        elif child.tag != "button" and not is_gutter(child):
            start = len(parts)
            _collect(child, parts)
            after_block = child.tag in BLOCKS
            if after_block and not (len(parts) > start and parts[-1].endswith("\n")):
                parts.append("\n")
