"""Finds the families of queued URLs that bring nothing new. Pure, so each case can be tested.

A family's size proves nothing: a site may have a million articles. The evidence is the text of
its captured pages. Only while too few are captured do the URLs have to speak for themselves.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote_plus

from crawlyard.urls.date_ranges import dates_beyond
from crawlyard.urls.families import (
    Family,
    Shape,
    escape,
    family_of,
    parameters_of,
    without_parameter,
)
from crawlyard.urls.patterns import MAX_PATTERN_LENGTH, compile_pattern
from crawlyard.urls.shapes import LONGEST_GAP, shape_of

MIN_COMPARED, MAX_COMPARED = 8, 60
MIN_QUEUED_UNSEEN = 50
MIN_EMPTY = 3
STALE_SHARE = 0.75
MAX_CHARACTERS = 20_000
MAX_FAMILIES = 50
_WORD = re.compile(r"\w+")
_OF_A_DATE = re.compile(
    r"\d.*|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
)
_STALE: dict[Shape, str] = {
    "session": "repeat another page under a new session id",
    "calendar": "differ from the others only in their dates",
    "facets": "only rearrange what other pages list",
    "paging": "differ from the others only in their page number",
    "duplicates": "have the same text as another",
}


@dataclass(frozen=True)
class Hint:
    """A family of queued URLs that seems to be a trap, with evidence and an exclusion."""

    pattern: str
    kind: Shape
    confidence: Literal["likely", "possible"]
    why: str
    queued: int
    compared: int
    without_new_text: int
    examples: list[str]
    exclusion: str


def find_traps(
    queued: Iterable[str],
    captured: Iterable[tuple[str, str]],
    this_year: int,
    scale: float = 1,
    this_month: int = 12,
) -> list[Hint]:
    """Judges each large family of queued URLs by its captured pages, or else by its URLs.

    `captured` is URLs with their text, oldest first. A queued URL stands for `scale` of them.
    """
    waiting: dict[Family, list[str]] = defaultdict(list)
    pages: dict[Family, list[tuple[str, str]]] = defaultdict(list)
    for url in queued:
        waiting[family_of(url)].append(url)
    for url, text in captured:
        pages[family_of(url)].append((url, text))
    telling = [
        family
        for family, urls in waiting.items()
        if len(pages[family]) >= MIN_COMPARED or len(urls) >= MIN_QUEUED_UNSEEN
    ]
    hints, now = [], this_year * 12 + this_month - 1
    for family in sorted(telling, key=lambda it: -len(waiting[it]))[:MAX_FAMILIES]:
        urls, sample = waiting[family], pages[family][-MAX_COMPARED:]
        # The first half only shows what is usual, and the second is judged against it.
        judged = _staleness(family, sample)[len(sample) // 2 :]
        is_seen = len(sample) >= MIN_COMPARED
        exclusion: str | None = family.regex
        if family.shape == "calendar" and shape_of(urls[0]).date:
            why, exclusion, judged = _empty_dates(family, urls, pages[family], now)
            urls = list(filter(compile_pattern(exclusion).matches, urls))
            is_seen = bool(judged)
        elif not is_seen:
            why = _odd_urls(family, urls)
        elif sum(judged) >= STALE_SHARE * len(judged) and _can_be_endless(family, urls, sample):
            why = f"{sum(judged)} of its latest {len(judged)} pages {_STALE[family.shape]}."
        else:
            continue
        if why and family.shape == "session":
            plain = {url for it, some in waiting.items() if it.shape != "session" for url in some}
            had = (
                without_parameter(url, family.parameter) for it in pages.values() for url, _ in it
            )
            exclusion = _session_exclusion(family, urls, {*plain, *had})
        if why and urls and exclusion and len(exclusion) <= MAX_PATTERN_LENGTH:
            hint = Hint(
                pattern=family.pattern,
                kind=family.shape,
                confidence="likely" if is_seen else "possible",
                why=why,
                queued=round(len(urls) * scale),
                compared=len(judged),
                without_new_text=sum(judged),
                examples=urls[:: -(-len(urls) // 5)],
                exclusion=exclusion,
            )
            hints.append(hint)
    return hints


def _empty_dates(
    family: Family, urls: list[str], pages: Sequence[tuple[str, str]], now: int
) -> tuple[str | None, str, list[bool]]:
    """Finds the end of a calendar that is empty: why, its exclusion, and the pages that show it.

    The past is cut only beyond a long gap, since events may lie behind empty months.
    """
    dated = [(date.month, _undated(text)) for url, text in pages if (date := shape_of(url).date)]
    usual = Counter(text for month, text in dated if month > now) or Counter(it for _, it in dated)
    empty = next((text for text, count in usual.most_common(1) if count >= MIN_EMPTY), None)
    full = [month for month, text in dated if text != empty]
    last, first = max([now, *full]), min([now, *full])
    ahead, behind = (sum(it > last for it, _ in dated), sum(it < first for it, _ in dated))
    later = dates_beyond(family, urls[0], last, later=True)
    if behind and (oldest := min(month for month, _ in dated)) <= first - LONGEST_GAP:
        earlier = dates_beyond(family, urls[0], oldest, later=False)
        count, exclusion = (ahead + behind, f"{later}|{earlier}") if ahead else (behind, earlier)
        return f"{count} of its pages {_STALE['calendar']}.", exclusion, [True] * count
    if ahead >= MIN_EMPTY:
        return f"Its {ahead} pages of coming dates are all empty.", later, [True] * ahead
    years = [date.month // 12 for url in urls if (date := shape_of(url).date)]
    is_far = sum(year > last // 12 + 2 for year in years) >= len(urls) / 5
    why = f"Its dates run on into the future, as far as the year {max(years)}."
    return why if is_far and not any(it > now for it in full) else None, later, []


def _undated(text: str) -> tuple[str, ...]:
    return tuple(it for it in _WORD.findall(_middle(text).lower()) if not _OF_A_DATE.fullmatch(it))


def _staleness(family: Family, sample: Sequence[tuple[str, str]]) -> list[bool]:
    """For each page, whether those before it had said it all. A file has no text to judge by."""
    stale = []
    texts, words_seen, phrases_seen = set[str](), set[str](), set[tuple[str, ...]]()
    for url, text in sample:
        if family.shape in ("session", "duplicates"):
            for name, value in parameters_of(url):
                text = text.replace(value, "") if _is_an_id(family, name, value) else text
            stale.append(bool(text.strip()) and text in texts)
            texts.add(text)
            continue
        echoed = set(_WORD.findall(unquote_plus(url.partition("?")[2]).lower()))
        words = [it for it in _WORD.findall(_middle(text).lower()) if it not in echoed]
        if family.shape == "calendar":
            words = [it for it in words if not _OF_A_DATE.fullmatch(it)]
        phrases = set(zip(words, words[1:], words[2:], strict=False))
        # A listing in another order has new phrases where its entries meet, but no new words.
        allowed = 0.4 * len(phrases) if family.shape == "facets" else 0
        is_old = words_seen.issuperset(words) and len(phrases - phrases_seen) <= allowed
        stale.append(bool(text.strip()) and is_old)
        words_seen.update(words)
        phrases_seen |= phrases
    return stale


def _is_an_id(family: Family, name: str, value: str) -> bool:
    return family.shape == "session" and name == family.parameter and len(value) >= 6


def _middle(text: str) -> str:
    """The middle of a long page, where its own text is more likely to be than its menus."""
    start = max(0, len(text) - MAX_CHARACTERS) // 2
    return text[start : start + MAX_CHARACTERS]


def _can_be_endless(family: Family, urls: list[str], sample: Sequence[tuple[str, str]]) -> bool:
    if family.shape == "paging":  # Pages that were all listed at once have a last one.
        return len(urls) <= len(sample)
    if family.shape == "facets":
        return _varying(urls + [url for url, _ in sample]) >= 2
    return True


def _varying(urls: Sequence[str]) -> int:
    values: dict[str, set[str]] = defaultdict(set)
    for url in urls:
        for name, value in parameters_of(url):
            values[name].add(value)
    return sum(len(it) > 1 for it in values.values())


def _odd_urls(family: Family, urls: list[str]) -> str | None:
    """What the URLs alone say against a family, or None."""
    if family.shape == "session" and family.parameter.lower() != "sid":  # Also a story's id.
        addresses = len({without_parameter(url, family.parameter) for url in urls})
        if len(urls) >= 3 * addresses:
            return f"{len(urls)} queued URLs are {addresses} addresses under different session ids."
    if family.shape == "facets" and (filters := _varying(urls)) >= 3:
        settings = {pair for url in urls for pair in parameters_of(url)}
        if len(urls) >= 3 * len(settings):
            return f"{len(urls)} queued URLs are combinations of the same {filters} parameters."
    return None


def _session_exclusion(family: Family, urls: list[str], reached: set[str]) -> str | None:
    """A regex for a session family that spares each page so far offered only with a session id."""
    addresses = {without_parameter(url, family.parameter) for url in urls}
    if addresses <= reached:
        return family.regex
    at_risk = {_path(it) for it in addresses - reached}
    start, end = f"^https?://{escape(family.host)}(", f")[?;](.*[?&;])?{escape(family.parameter)}="
    paths, room = [], MAX_PATTERN_LENGTH - len(start + end)
    for path in map(escape, sorted({_path(it) for it in addresses} - at_risk)):
        room -= len(path) + 1
        if room >= 0:
            paths.append(path)
    return start + "|".join(paths) + end if paths else None


def _path(url: str) -> str:
    return "/" + url.partition("?")[0].split("/", 3)[3]
