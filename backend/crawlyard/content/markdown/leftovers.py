"""Finds the boilerplate that no markup gives away, by what it says."""

import re
from collections import Counter
from collections.abc import Iterator

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.boilerplate import TOO_BIG_TO_DROP, Path, is_reference
from crawlyard.content.markdown.signs import WANTED
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS, names
from crawlyard.content.markdown.tree import Element

SHORT = 60
"""Characters in a label, at most."""
COPIED = 30
"""Characters in a block that is taken for a copy, at least."""
_AUTHORS_OWN = names("pre code dl blockquote math")
_BOXES = names("div section aside ul form")
_LEADS_ELSEWHERE = re.compile(
    r"(?:related|similar|recommended|suggested|popular|trending|recent|latest|more|other)"
    r"(?: \w+)? (?:articles?|posts?|stories|news|content|products?|items|reading|services|topics"
    r"|questions|threads|resources|blogs?|videos|searches|categories|discussions)\b.*"
    r"|related|recommended(?: for you)?|you (?:may|might|ll) (?:also )?(?:like|love|enjoy|be int).*"
    r"|(?:customers|people|others|shoppers) (?:who|also) .*|frequently bought .*|recently viewed.*"
    r"|more (?:from|in|like|on) .*|(?:read|up) next|keep reading|most (?:read|popular|viewed)"
    r"|(?:pairs?|goes) well with|complete (?:the|your) \w+|shop the look|explore more.*"
)
_ASKS_THE_READER = re.compile(
    r"(?:subscribe|sign up|join)\b.*\b(?:newsletters?|updates|list|emails?|inbox|briefing).*"
    r"|(?:our )?newsletter(?: sign ?up)?|stay (?:up to date|updated|informed|in the \w+|connected)"
    r"|(?:leave|post|add) a (?:reply|comment)\b.*|join the conversation|share (?:this|on)\b.*"
    r"|follow us\b.*|about the authors?|(?:create an account|sign in|log in)\b.*\bto \w+"
    r"|was this \w* ?helpful|customer reviews|(?:ratings? (?:and )?)reviews|write a review"
)
_ACTION = re.compile(
    r"(?:reply(?: with quote)?|quote|multiquote|share(?: (?:on|this|via) \w+)?|tweet|pin it|like"
    r"|report(?: \w+)?|flag|follow|print|save|copy link|permalink|add a comment|(?:log|sign) ?(?:in|up)"
    r"|(?:add to |remove from )?(?:my )?(?:cart|bag|basket|wish ?list|favou?rites|compare)"
    r"|quick (?:view|shop|add|buy|look)|(?:view|visit) (?:profile|forum \w+|homepage|details|all)"
    r"|(?:read|learn|show|see|load|view) (?:more|less)|(?:back|go|scroll) to top|skip to .*"
    r"|edit (?:this page|on \w+)|improve this \w+|(?:shop|buy) now|select options|choose options)"
)
_STATISTIC = re.compile(
    r"(?:join(?:ed| date)|registered|member since|posts|messages|threads|reputation|likes"
    r"|reaction score|likes received|trophy points|points|thanks|thanked)(?: \w{3,9})?[ \d]+(?:[ap]m)?"
)
_SMALL_PRINT = re.compile(r"advertisement|sponsored|loading|.*\ball rights reserved\b.*")
_NOT_A_WORD = re.compile(r"\W+")


def leftovers(root: Element) -> Iterator[Path]:
    statistics: list[Path] = []
    seen: dict[int, list[Element]] = {}
    pending: list[Path] = [(root,)]
    while pending:
        path = pending.pop()
        inner = []
        for child in path[-1].children:
            if isinstance(child, str) or not child.size or _is_authors_own(child):
                continue
            if not child.has_blocks and path[-1].size > path[-1].linked + 3:
                continue  # Part of a sentence.
            said = _said(child) if child.size <= SHORT else ""
            if said and _is_only_a_label(child, said):
                yield (*path, child)
            elif said and _STATISTIC.fullmatch(said):
                statistics.append((*path, child))
            elif child.tag in _BOXES and (_is_a_plug(child, root) or _is_a_copy(child, seen)):
                yield (*path, child)
            elif child.has_blocks and (child.tag != "p" or child.size <= child.linked + 3):
                inner.append((*path, child))
        pending += reversed(inner)
    # Beside each post of a thread they are about its author. Said once, they are the subject.
    counts = Counter(_said(it[-1]).split()[0] for it in statistics)
    yield from (it for it in statistics if counts[_said(it[-1]).split()[0]] > 2)


def _is_authors_own(element: Element) -> bool:
    tag = element.tag
    if tag == "dl":
        return element.size > SHORT or element.holds({"code"})
    if tag in _AUTHORS_OWN or tag in HEADINGS or WANTED in element.attributes:
        return True
    return holds_data(element) if tag == "table" else is_admonition(element)


def _said(element: Element) -> str:
    def parts(node: Element | str) -> str:
        return node if isinstance(node, str) else " ".join(map(parts, node.children))

    return _NOT_A_WORD.sub(" ", parts(element)).strip().lower()


def _is_only_a_label(element: Element, said: str) -> bool:
    if element.linked < element.size:
        return element.tag != "li" and bool(_SMALL_PRINT.fullmatch(said))
    if element.holds(HEADINGS | {"code"}) or not _ACTION.fullmatch(said):
        return False
    # In a table of contents, "Print" is a chapter.
    target = next(element.find({"a"}), element).get("href")
    return " " in said or element.tag != "li" or not target.partition("#")[0].endswith(("/", "html"))


def _is_a_plug(box: Element, root: Element) -> bool:
    """Whether its heading says that it is about other pages, or asks something of the reader."""
    first: Element | str | None = box
    while isinstance(first, Element) and first.size > SHORT:
        first = next((it for it in first.children if _size(it)), None)
    if not isinstance(first, Element) or first is box or box.prose > TOO_BIG_TO_DROP * root.prose:
        return False
    if box.size > 0.6 * root.size or box.holds({"h1"}):
        return False
    said = _said(first)
    # On a page of teasers, "Latest news" is one more part of it.
    is_listing = root.linked - box.linked > 0.4 * (root.size - box.size)
    leads_elsewhere = not is_listing and box.linked and _LEADS_ELSEWHERE.fullmatch(said)
    is_chapter = box.tag == "section" and box.get("id") and box.holds({"code"})
    is_plug = leads_elsewhere or _ASKS_THE_READER.fullmatch(said)
    return bool(is_plug) and not (is_chapter or is_reference(box))


def _size(node: Element | str) -> int:
    return len(node.strip()) if isinstance(node, str) else node.size


def _is_a_copy(box: Element, seen: dict[int, list[Element]]) -> bool:
    """Whether it repeats another block for a different width of screen, or for a carousel."""
    if box.size < COPIED:
        return False
    alike = seen.setdefault(box.size, [])
    for other in alike[:5]:
        is_variant = box.get("class") != other.get("class") and _VARIANT.search(
            f"{box.get('class')} {other.get('class')}"
        )
        if is_variant and not _is_inside(box, other) and _said(box) == _said(other):
            return True
    alike.append(box)
    return False


_VARIANT = re.compile(r"mobile|desktop|phone|tablet|hid(?:e|den)|show|none|clone|duplicate", re.I)


def _is_inside(inner: Element, outer: Element) -> bool:
    return inner is outer or any(
        _is_inside(inner, it) for it in outer.elements() if it.size >= inner.size
    )
