"""Finds lines that a page's template repeats, and keeps those that each record has for itself.

Two cards with one price have it in the same place. A copy for phones has it in another.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from crawlyard.content.markdown import phrases
from crawlyard.content.markdown.evidence import Path, is_authors_own
from crawlyard.content.markdown.tags import HEADINGS
from crawlyard.content.markdown.tree import Element

LONG_LINE = 60
"""A shorter line may well be true of two things, so it is a copy only right below the first."""
FEW = 3
_IS_FILE = re.compile(r"\.(?!html?|php|aspx?)[a-z0-9]{2,4}(?:$|[?#])")
_WORD = re.compile(r"[^\W\d]{2,}")
_NUMBERS = re.compile(r"\d+")


def repeats(root: Element) -> Iterator[Path]:
    if root.may_hold("pre") or root.may_hold(
        "code"
    ):  # A manual says the same of many things, and means it.
        return
    alike: dict[str, list[Path]] = defaultdict(list)
    numbers: dict[Element, int] = {}
    for number, path in enumerate(_lines((root,))):
        alike[" ".join(path[-1].text().lower().split())].append(path)
        numbers[path[-1]] = number
    title = " ".join(
        word for it in islice(root.find({"h1"}), 1) for word in it.text().lower().split()
    )
    yield from alike.pop(f"re: {title}", ())
    for text, paths in alike.items():
        if text == title and len(text) > LONG_LINE / 6 and not root.may_hold("table"):
            yield from (it for it in paths if it[-1].tag != "h1" and not _in_title(it))
            continue
        if len(paths) < 2:
            continue
        if _is_a_control(text, paths):
            yield from paths
            continue
        kept = paths[0]
        for path in paths[1:]:
            if _is_a_copy(kept, path, text, numbers[path[-1]] - numbers[kept[-1]] == 1):
                yield path
            else:
                kept = path


def _lines(path: Path) -> Iterator[Path]:
    parent = path[-1]
    has_words = any(isinstance(it, str) and it.strip() for it in parent.children)
    for child in parent.children:
        if isinstance(child, str) or not child.size or is_authors_own(child):
            continue
        if any(it.has_blocks for it in child.elements()):
            yield from _lines((*path, child))
        elif child.has_blocks or not has_words:
            yield (*path, child)


def _in_title(path: Path) -> bool:
    return any(it.tag == "h1" for it in path) or path[-1].holds({"h1"})


def _is_a_control(text: str, paths: list[Path]) -> bool:
    """Whether it is a link that says the same for each record, so that it is no record's name."""
    lines = [it[-1] for it in paths]
    if len(lines) < FEW or any(it.linked < it.size or it.tag in HEADINGS for it in lines):
        return False
    links = [it if it.tag == "a" else next(it.find({"a"}), None) for it in lines]
    if None in links:  # The words are in a link around the whole card.
        return False
    targets = {it.get("href") for it in links if it}
    if all(it == "#" or it.startswith("javascript:") for it in targets):
        return not _NUMBERS.search(text)
    is_file = any(map(_IS_FILE.search, targets))
    return len(targets) >= FEW and not is_file and bool(phrases.INVITATION.match(text))


def _is_a_copy(first: Path, second: Path, text: str, is_next: bool) -> bool:
    line = second[-1]
    if len(_WORD.findall(text)) < 2 or (line.tag in HEADINGS and first[-1].tag != line.tag):
        return False  # "2" and "Yes" answer many questions, and a heading outranks a link to it.
    shared = next(
        n for n, pair in enumerate(zip(first, second, strict=False)) if len(set(pair)) > 1
    )
    if line.tag == "h1" or _place(first[shared + 1 :]) == _place(second[shared + 1 :]):
        return False
    is_a_teaser = line.linked == line.size and len(text) >= LONG_LINE / 2
    return is_next or is_a_teaser or len(text) >= LONG_LINE


def _place(path: Path) -> list[str]:
    """Where a line is in its record. An author's paragraphs and lists have no classes."""
    classes = (_NUMBERS.sub("", it.get("class")).split() for it in path if it.tag != "section")
    return [it[0] for it in classes if it]
