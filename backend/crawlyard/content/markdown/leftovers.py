"""Finds the boilerplate that no markup gives away, by what it says."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from crawlyard.content.markdown import phrases
from crawlyard.content.markdown.evidence import (
    TOO_BIG_TO_DROP,
    Path,
    has_controls,
    is_authors_own,
    is_reference,
)
from crawlyard.content.markdown.signs import WANTED
from crawlyard.content.markdown.tags import HEADINGS, names
from crawlyard.content.markdown.tree import SENTENCE, Element

# Characters, at most.
LABEL = 60
NOTICE = 300
INDEX = 1000
"""Characters in a list of links that is an index, at least."""
COPIED = 30
"""Characters in a block that is taken for a copy, at least."""
TEASERS = 0.4
"""With this share of its text in links, a page is a listing, and "Latest news" is part of it."""
_BOXES = names("div section aside ul form")
_VARIANT = re.compile(r"mobile|desktop|phone|tablet|hid(?:e|den)|show|none|clone|duplicate", re.I)
_NOT_A_WORD = re.compile(r"\W+")


def leftovers(root: Element) -> Iterator[Path]:
    title = next(root.find({"h1"}), None)
    is_legal = bool(title and phrases.LEGAL.search(title.text().lower()))
    statistics: list[tuple[str, Path]] = []
    seen: dict[int, list[Path]] = {}
    pending: list[Path] = [(root,)]
    while pending:
        path = pending.pop()
        parts = [it for it in path[-1].elements() if it.size]
        yield from ((*path, it) for it in _plugs_among_text(parts, root))
        if _is_a_sentence(path[-1]):
            parts = [it for it in parts if it.has_blocks]
        inner = []
        for number, part in enumerate(parts):
            if _is_kept_whole(part):
                continue
            here = (*path, part)
            said = _said(part) if part.size <= LABEL else ""
            if said and phrases.STATISTIC.fullmatch(said):
                statistics.append((said.split()[0], here))
            elif (
                (said and _is_only_a_label(part, said))
                or (not is_legal and _is_a_notice(parts, number))
                or (part.tag in _BOXES and (_is_a_plug(part, root) or _is_a_copy(here, seen)))
            ):
                yield here
            elif part.has_blocks and (part.tag != "p" or part.size <= part.linked + 3):
                inner.append(here)
        pending += reversed(inner)
    # Beside each post of a thread they are about its author. Said once, they are the subject.
    counts = Counter(name for name, _ in statistics)
    yield from (path for name, path in statistics if counts[name] > 2)


def _is_a_sentence(element: Element) -> bool:
    return any(isinstance(it, str) and any(map(str.isalpha, it)) for it in element.children)


def _is_kept_whole(element: Element) -> bool:
    """Whether the author wrote it. A generator gives each of a manual's sections an id."""
    tag = element.tag
    if tag == "p":
        return element.size > NOTICE
    if tag == "ul" and element.size > INDEX:
        return element.linked > element.size * 0.9
    if tag == "dl":
        return element.size > LABEL or element.may_hold("code")
    if tag in HEADINGS or WANTED in element.attributes or is_authors_own(element):
        return True
    return "id" in element.attributes and element.may_hold("code") and not element.may_hold("form")


def _said(element: Element) -> str:
    return _NOT_A_WORD.sub(" ", " ".join(element.texts())).strip().lower()


def _is_only_a_label(element: Element, said: str) -> bool:
    if element.linked < element.size:
        return element.tag == "div" and bool(phrases.SMALL_PRINT.fullmatch(said))
    if not phrases.ACTION.fullmatch(said) or element.holds(HEADINGS | {"code"}):
        return False
    # In a table of contents, "Print" is a chapter.
    page = next(element.find({"a"}), element).get("href").partition("#")[0]
    return element.tag != "li" or not page.endswith(("/", "html"))


def _is_a_notice(parts: list[Element], number: int) -> bool:
    """Between two paragraphs, the same words are the author's."""
    part = parts[number]
    if not LABEL / 2 < part.size < NOTICE or part.tag == "li":
        return False
    if 0 < number < len(parts) - 1 and parts[number - 1].tag not in ("div", "form"):
        return False
    is_one_line = not any(it.has_blocks for it in part.elements())
    return is_one_line and bool(phrases.NOTICE.search(part.text().lower()))


def _is_a_plug(box: Element, root: Element) -> bool:
    """Whether its heading says that it is about other pages, or asks something of the reader."""
    first: Element | str | None = box
    while isinstance(first, Element) and first.size > LABEL and first.tag not in ("p", "li"):
        first = next((it for it in first.children if _has_words(it)), None)
    if isinstance(first, str) and len(first.strip()) <= LABEL and box.tag == "div":
        first = Element("span", {}, [first])
    if (
        not isinstance(first, Element)
        or first is box
        or first.tag == "li"
        or first.size > LABEL
        or box.holds({"h1"})
    ):
        return False
    if box.prose > TOO_BIG_TO_DROP * root.prose or box.size > (1 - TOO_BIG_TO_DROP) * root.size:
        return False
    said = _said(first)
    if phrases.LEADS_ELSEWHERE.fullmatch(said):
        is_listing = root.linked - box.linked > TEASERS * (root.size - box.size)
        is_plug = not is_listing and (box.linked > box.size / 2 or len(list(box.find({"a"}))) > 1)
    elif phrases.ASKS_THE_READER.fullmatch(said):
        is_plug = box.prose < NOTICE and has_controls(box)
    else:
        is_plug = bool(phrases.BY_OTHERS.fullmatch(said))
    return is_plug and not is_reference(box)


def _plugs_among_text(parts: list[Element], root: Element) -> Iterator[Element]:
    """Finds such a heading that has no box of its own, with the links that follow it."""
    if root.linked > TEASERS * root.size:
        return
    for number, heading in enumerate(parts):
        if heading.tag not in HEADINGS or heading.tag == "h1" or heading.get("id"):
            continue
        said = _said(heading)
        if phrases.LEADS_ELSEWHERE.fullmatch(said) or phrases.ASKS_THE_READER.fullmatch(said):
            below = list(takewhile(lambda it: it.tag not in HEADINGS, parts[number + 1 :]))
            is_little = sum(it.size for it in below) < TOO_BIG_TO_DROP * root.size
            if is_little and all(it.linked > TEASERS * it.size for it in below):
                yield from (heading, *below)


def _has_words(node: Element | str) -> bool:
    return bool(node.strip() if isinstance(node, str) else node.size)


def _is_a_copy(path: Path, seen: dict[int, list[Path]]) -> bool:
    """Whether it repeats another block for a different width of screen, or for a carousel."""
    box = path[-1]
    if box.size < COPIED:
        return False
    alike = seen.setdefault(box.size, [])
    for *above, other in alike[:5]:
        classes = box.get("class"), other.get("class")
        is_variant = classes[0] != classes[1] and _VARIANT.search(" ".join(classes))
        is_clone = above[-1] is path[-2] and box.size > SENTENCE and box.may_hold("img")
        is_copy = is_variant or is_clone or box.get("aria-hidden") == "true"
        if is_copy and other not in path and _said(box) == _said(other):
            return True
    alike.append(path)
    return False
