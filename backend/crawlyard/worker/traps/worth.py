"""Judges whether a captured page brought anything that other pages like it had not."""

import hashlib
import re
from dataclasses import dataclass
from enum import IntEnum

from crawlyard.capture.page import CapturedPage
from crawlyard.content.novelty import Novelty, readings, steady
from crawlyard.urls.dates import this_month
from crawlyard.urls.session_ids import ids_in
from crawlyard.urls.shapes import Shape, may_be_odd, shape_of
from crawlyard.urls.suspicion import Suspicion
from crawlyard.worker.traps.numbered import MOST_PAGES, PAGER_WINDOW, template_of

RECENT_MONTHS = 40 * 12
_VIEWS, _FILES = "views", "files"
_TEXTUAL = re.compile(r"^text/|json|[/+]xml")
_COPY_NOISE = 10
"""So many words may be new on a page that says it is a copy, such as a heading."""
_TOOL_NOISE = 10
"""So many words of a tool's page may be about the page that it serves."""
_EXPORT_NOISE = 5
"""So many words of an export may be about the export itself, such as the time that it took."""
_NOT_CONTENT = ("css", "script", "font", "json")


class Weight(IntEnum):
    """How much a page speaks against its pattern. Enough of it, and the rest is left out."""

    NEW = -4
    UNKNOWN = 0
    NOTHING_NEW = 1
    MARKED_AND_NOTHING_NEW = 3
    UNLISTED = 4
    SAME_PAGE = 6
    MARKED_TOOL = 12
    ENOUGH = 12


class Step(IntEnum):
    """What a page adds to a row of pages, each reached from the last, that brought nothing."""

    NEW = 0
    A_NUMBER = 1
    """It may be a page's whole content, or only "Showing 90 to 100"."""
    NOTHING = 10


@dataclass(frozen=True, slots=True)
class Progress:
    """What a page of a list or a calendar has brought."""

    step: Step = Step.NEW
    is_original: bool = True
    """It has new words or pictures, and not only new links or numbers."""
    template: int = 0


class PageWorth:
    """Compares each page with those that this worker has seen."""

    def __init__(self) -> None:
        self._novelty = Novelty()

    def remember(self, page: CapturedPage) -> None:
        """Notes a page that has views, for them to be compared with."""
        self._novelty.read(_VIEWS, _text(page), frozenset(), is_dated=False)
        self._novelty.count_new(_FILES, [page.record.digest])

    def of_view(
        self, page: CapturedPage, shape: Shape, suspicion: Suspicion, has_new_files: bool
    ) -> Weight:
        """Weighs a history, a form, a filtered list or the like, by all but its links."""
        marks, mime = page.marks, page.record.mime or ""
        if not (page.failed or page.text or _TEXTUAL.search(mime)):
            is_new = self._novelty.count_new(_FILES, [page.record.digest])
            return Weight.NEW if is_new else Weight.NOTHING_NEW
        is_unlisted = marks.is_noindex and suspicion.is_under_indexable
        if shape.is_tool and (is_unlisted or suspicion.is_nofollow):
            return self._of_marked_tool(page, shape, has_new_files)
        if page.flaw or page.failed:  # A missing page says nothing of those that exist.
            return Weight.NOTHING_NEW if shape.is_tool else Weight.UNKNOWN
        if shape.in_namespace and is_unlisted:
            return Weight.UNLISTED
        is_marked = marks.is_noindex or suspicion.is_nofollow or bool(marks.canonical)
        if not (is_marked or shape.is_tool or shape.is_filtered or shape.is_revision):
            return Weight.NEW  # Such as a category, which is content though it only lists.
        if self._says_something_new(page, shape) or has_new_files:
            return Weight.NEW
        return Weight.MARKED_AND_NOTHING_NEW if is_marked else Weight.NOTHING_NEW

    def _of_marked_tool(self, page: CapturedPage, shape: Shape, has_new_files: bool) -> Weight:
        """Revisions and forms have new text too, so that counts only if the name leaves doubt."""
        if page.failed or not shape.may_be_content:
            return Weight.UNKNOWN if has_new_files else Weight.MARKED_TOOL
        news = self._novelty.read(_VIEWS, _text(page), shape.words, is_dated=True)
        return Weight.NEW if has_new_files or news.words > _TOOL_NOISE else Weight.SAME_PAGE

    def _says_something_new(self, page: CapturedPage, shape: Shape) -> bool:
        is_item = shape.has_id and not shape.is_tool
        if not page.text:
            words = re.findall(rb"\w+", page.marks.content)
            return self._novelty.count_new(_FILES, words) > (0 if is_item else _EXPORT_NOISE)
        text = _text(page)
        news = self._novelty.read(_VIEWS, text, shape.words, is_dated=False)
        # Products may differ only in a number, or in a name that their URL has too.
        is_named = is_item or not (shape.is_tool or shape.is_revision)
        named = [it for it in shape.words if it in text.lower()] if is_named else []
        if self._novelty.count_new(_VIEWS, named) or (is_item and news.numbers):
            return True
        return news.words > (_COPY_NOISE if page.marks.canonical and not is_item else 0)

    def of_step(
        self,
        page: CapturedPage,
        shape: Shape,
        suspicion: Suspicion,
        links: list[str],
        has_new_files: bool,
    ) -> Progress:
        """Judges a page of a list or a calendar against the others of that list or calendar.

        So a list is kept whole even if all that it lists is known from elsewhere. Its orderings
        and filters count as one list.
        """
        group = shape.pattern if shape.date else shape.sequence
        if shape.is_filtered and not shape.date:
            group = shape.address
        text = _text(page)
        news = self._novelty.read(group, text, _echoes(shape), is_dated=True)
        listed = [it for it in links if not may_be_odd(it) or _is_listed(it, shape)]
        is_original = has_new_files or news.words > 0
        is_new = self._novelty.count_new(group, listed) > 0 or is_original
        if shape.date:
            is_past = 0 <= this_month() - shape.date.month <= RECENT_MONTHS
            # Each figure may be known, as temperatures soon are, but not all of them together.
            numbers = news.numbers or self._novelty.count_new(group, [readings(text)])
            is_new = is_new or numbers > (0 if is_past else 3)
            return Progress(Step.NEW if is_new else Step.NOTHING, is_original)
        number, template = shape.page or 0, 0
        if number and not (shape.is_filtered or shape.counts_time):
            template = template_of(text, page.marks.content, number, listed)
        is_numbered = 0 != template == suspicion.template
        if is_numbered and abs(number - suspicion.last_content) <= MOST_PAGES:
            is_new = True
        if is_new or news.numbers > (0 if shape.has_id else 3):
            return Progress(Step.NEW, is_original, template)
        return Progress(Step.A_NUMBER if news.numbers else Step.NOTHING, is_original, template)

    def has_new_files(self, page: CapturedPage) -> bool:
        """Whether it shows a picture, a film or a frame that is new.

        One with a query is known by its bytes, since a tracker has a new query on every page.
        """
        files = [
            it.served.address.digest
            if "?" in it.entry.url and it.served.address
            else it.entry.url.partition("?")[0].partition(";")[0]
            for it in page.resources
            if it.outcome == "captured"
            and it.served
            and not any(kind in (it.served.mime or "") for kind in _NOT_CONTENT)
        ]
        return self._novelty.count_new(_FILES, files) > 0


def fingerprint(page: CapturedPage, session: str, links: list[str], *, with_numbers: bool) -> str:
    """What stays the same when a page is fetched under another session id."""
    text = _text(page) if page.text else page.record.digest or ""
    for value in {ids_in(it).get(session, "") for it in (page.record.url, *page.links)}:
        text = text.replace(value, "") if len(value) >= 8 else text
    if not with_numbers:  # Such as a count of visitors.
        text = (page.record.title or "") + re.sub(r"\d+", "", text)
    content = "\n".join([steady(text), *sorted(set(links))])
    return hashlib.blake2b(content.encode(errors="replace"), digest_size=8).hexdigest()


def _echoes(shape: Shape) -> frozenset[str]:
    """What a page of a list or a calendar may show only to say where it is."""
    if shape.page is not None and not shape.has_id:
        near = range(shape.page - PAGER_WINDOW, shape.page + PAGER_WINDOW + 1)
        return shape.words | {str(abs(it)) for it in near}
    numbers: list[int] = []
    if shape.date and shape.date.unit == "day":
        numbers = list(range(54))
    elif shape.date:
        numbers = [(shape.date.month + it) % 12 + 1 for it in (-1, 0, 1)]
    return frozenset(it for number in numbers for it in (str(number), f"{number:02}"))


def _is_listed(link: str, page: Shape) -> bool:
    """Whether a link is to something that a list holds, not to another page of the list."""
    shape = shape_of(link)
    if page.page and not shape.has_id and shape.words >= {str(page.page), *_names_in(page)}:
        return False  # Such as a link for sharing this page.
    is_elsewhere = shape.address != page.address and shape.page is None and not page.date
    is_post = (shape.has_id or is_elsewhere) and not shape.date and shape.sequence != page.sequence
    return shape.is_plain or (is_post and not shape.is_tool and not shape.is_sorted)


def _names_in(page: Shape) -> list[str]:
    return re.findall(r"[^\W_]+", page.address.partition("/")[2].lower()) or ["page"]


def _text(page: CapturedPage) -> str:
    return f"{page.record.title or ''}\n{page.text}"
