"""Finds the boilerplate that no markup gives away, by what it says."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.boilerplate import TOO_BIG_TO_DROP, Path, is_authors_own, is_reference
from crawlyard.content.markdown.signs import WANTED
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS, names
from crawlyard.content.markdown.tree import SENTENCE, Element

SHORT = 60
"""Characters in a label, at most."""
NOTICE = 300
COPIED = 30
"""Characters in a block that is taken for a copy, at least."""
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
    r"|open in app|view full details"
    r"|(?:pre )?order now|send (?:a |private )?message|(?:find|view) (?:all )?posts|share"
    r"|quick (?:view|shop|add|buy|look)|(?:view|visit) (?:profile|forum \w+|homepage|details|all)"
    r"|(?:read|learn|show|see|load|view) (?:more|less)|(?:back|go|scroll) to top|skip to .*"
    r"|edit (?:this page|on \w+)|improve this \w+|(?:shop|buy) now|select options|choose options)"
)
_STATISTIC = re.compile(
    r"(?:join(?:ed| date)|registered|member since|posts|messages|threads|reputation|likes"
    r"|reaction score|likes received|trophy points|points|thanks|thanked)(?: \w{3,9})?[ \d]+(?:[ap]m)?"
)
_SMALL_PRINT = re.compile(r"advertisement|sponsored|.*\ball rights reserved\b.*|(?:share|tags|filters?|sort by|close|menu)"
r"|(?:reading time )?\d+ min(?:ute)?s? read|reading time \d+ min\w*")
_VARIANT = re.compile(r"mobile|desktop|phone|tablet|hid(?:e|den)|show|none|clone|duplicate", re.I)
_NOTICE = re.compile(
    r"\b(?:sign|log) ?in\b.{0,20}\bto (?:add|comment|reply|post|leave|rate|view additional)"
    r"|protected by recaptcha|by \w+ing\b.{0,80}\byou (?:agree|consent|accept).{0,60}(?:privacy|terms)"
    r"|earn (?:an? )?(?:\w+ )?commission|(?:site|we) uses? cookies|browser does not support"
    r"|javascript (?:is|must be) (?:dis|en)abled|(?:sign up for|subscribe to) (?:our|my) \w* ?newsl"
    r"|uses akismet|submission has been received|went wrong while submitting"
)
_LEGAL = re.compile(r"terms|privacy|cookie|policy|legal|disclosure|agreement", re.I)
_NOT_A_WORD = re.compile(r"\W+")


def leftovers(root: Element) -> Iterator[Path]:
    title = next(root.find({"h1"}), None)
    is_legal = bool(title and _LEGAL.search(title.text())) or root.may_hold("pre")
    statistics: list[Path] = []
    seen: dict[int, list[Path]] = {}
    pending: list[Path] = [(root,)]
    while pending:
        path = pending.pop()
        inner = []
        yield from ((*path, it) for it in _plugs_among_text(path[-1], root))
        for child in path[-1].children:
            if isinstance(child, str) or not child.size or _is_kept_whole(child):
                continue
            if not child.has_blocks and _is_a_sentence(path[-1]):
                continue  # Part of a sentence.
            said = _said(child) if child.size <= SHORT else ""
            if said and _is_only_a_label(child, said):
                yield (*path, child)
            elif said and _STATISTIC.fullmatch(said):
                statistics.append((*path, child))
            elif SHORT / 2 < child.size < NOTICE and not is_legal and _is_a_notice(child):
                yield (*path, child)
            elif child.tag in _BOXES and (_is_a_plug(child, root) or _is_a_copy((*path, child), seen)):
                yield (*path, child)
            elif child.has_blocks and (child.tag != "p" or child.size <= child.linked + 3):
                inner.append((*path, child))
        pending += reversed(inner)
    # Beside each post of a thread they are about its author. Said once, they are the subject.
    counts = Counter(_said(it[-1]).split()[0] for it in statistics)
    yield from (it for it in statistics if counts[_said(it[-1]).split()[0]] > 2)


def _is_a_sentence(element: Element) -> bool:
    return element.tag == "p" and element.size > element.linked + 3 or any(
        isinstance(it, str) and any(map(str.isalpha, it)) for it in element.children
    )


def _is_kept_whole(element: Element) -> bool:
    if element.tag == "dl" and element.size <= SHORT and not element.holds({"code"}):
        return False
    return element.tag in HEADINGS or WANTED in element.attributes or is_authors_own(element)


def _said(element: Element) -> str:
    def parts(node: Element | str) -> str:
        return node if isinstance(node, str) else " ".join(map(parts, node.children))

    return _NOT_A_WORD.sub(" ", parts(element)).strip().lower()


def _is_only_a_label(element: Element, said: str) -> bool:
    if element.linked < element.size:
        return element.tag in ("div", "span") and bool(_SMALL_PRINT.fullmatch(said))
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


def _plugs_among_text(parent: Element, root: Element) -> Iterator[Element]:
    """Finds such a heading that has no box of its own, with the links that follow it."""
    if _is_listing(parent, root) or root.may_hold("pre"):
        return
    parts = [it for it in parent.elements() if it.size]
    for number, heading in enumerate(parts):
        if heading.tag in HEADINGS and heading.tag != "h1" and heading.size <= SHORT:
            said = _said(heading)
            if _LEADS_ELSEWHERE.fullmatch(said) or _ASKS_THE_READER.fullmatch(said):
                below = list(takewhile(lambda it: it.tag not in HEADINGS, parts[number + 1 :]))
                is_little = sum(it.size for it in below) < 0.3 * root.size
                if is_little and all(it.linked > 0.3 * it.size for it in below):
                    yield from (heading, *below)


def _is_listing(part: Element, root: Element) -> bool:
    """On a page of teasers, "Latest news" is one more part of it."""
    return root.linked > 0.4 * root.size


def _is_a_notice(element: Element) -> bool:
    is_one_line = not any(it.has_blocks for it in element.elements())
    return is_one_line and element.tag != "li" and bool(_NOTICE.search(element.text().lower()))


def _size(node: Element | str) -> int:
    return len(node.strip()) if isinstance(node, str) else node.size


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
