"""Reads from a URL alone what sort of page it is likely to be, and names its pattern.

A shape is never evidence. It only says which pages are compared with each other, and what to
overlook when they are.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote_plus

from crawlyard.urls.families import escape

LONGEST_GAP = 36
"""A calendar may have so many empty months between two events."""

_MODE_NAME = re.compile(r"a|act|action|cmd|do|func|mode|op|task|view|controller|module|option")
_TOOL_VALUE = re.compile(
    r"(.*[-_])?(edit\w*|history|revisions?|\w*diff|blame|annotate|info|backlinks?|raw|print\w*"
    r"|export|log-?in|register|reply|quote|share|purge|media|recent)([-_].*)?"
)
_TOOL_NAME = re.compile(
    r"oldid|diff|rev|revision|version|replytocom|print(able)?|share|return(_?(to|url))?"
    r"|redirect_?(to|url)"
)
_TOOLS = "edit|history|revisions|diff|blame|annotate"
_TOOL_PATH = re.compile(rf"(?<=[^/])/[^/]+/({_TOOLS})/?$")
_SORT_NAME = re.compile(r"_?(.*_)?(sort|order)\w*|dir|o")
_ID_NAME = re.compile(r"(.*_)?id(_.*)?|\w{1,8}id|p|title|slug|sku|item|product|article|photo")
_PAGING_NAME = re.compile(r"_?(p|pg|pn|page[ds]?|page_?(no|nr|num(ber)?)|offset|\w*start|skip)")
_CURSOR_NAME = re.compile(r"_?(after|before|cursor|next|continue|\w*from|\w*until|page_?token)")
_DATE_NAME = re.compile(r"(.*[-_])?(date|day|week|month|year|ym|mo|yr|time(stamp)?|ts)|[ymdw]")
_PAGE_IN_PATH = re.compile(r"[-/_]page[-/_]?(\d+)(?=/?$|\.\w+$)")
_CALENDAR_PATH = re.compile(r"(?i)/([ck]al|\w*[ck]alend\w*|agenda)\b")
_YEAR, _MONTH, _DAY = r"(?:1[5-9]|2\d)\d\d", r"1[0-2]|0?[1-9]", r"3[01]|[12]\d|0?[1-9]"
_DATE = rf"({_YEAR})[-/]({_MONTH})(?:[-/]({_DAY}))?(?!\d)"
_DATE_IN_PATH = re.compile(rf"(?<!\d){_DATE}(?=/?$|\.[a-z]+$|/(?:day|week|month|list)/?$)")
_DATE_VALUE = re.compile(rf"{_DATE}(?:T.*)?")
_PACKED_DATE = re.compile(rf"({_YEAR})(1[0-2]|0[1-9])([0-3]\d)?")
_LAST_NUMBER = re.compile(r"(?<=/)(-?\d+)(?=/?$)")
_NUMBER = re.compile(r"-?\d+")
_HASH = re.compile(r"(?=\d*[a-f])[0-9a-f]{12,64}")
_COMMIT_ID_LENGTH = 40
_NAMESPACE = re.compile(r"((?:[A-Z]|%[C-E])[\w%]*?(?::|%3A))(?!_|%20|\+)(.*)")
_LISTS_THE_SITE = re.compile(r"(?i)(all|special)_?pages|index|sitemap|contents|categories")
_PLACEHOLDERS = {"*": ".*", "{n}": r"-?\d+", "{date}": r"[\d/%Ff:T-]+", "{hash}": "[0-9a-f]+"}
_PLACEHOLDER = re.compile(r"(\*|\{(?:n|date|hash)\})")
_ODD = re.compile(
    rf"[?;:(]|%3A|{_DATE_IN_PATH.pattern}|page[-/_]?\d|[ck]alend|/(?:cal/|agenda/|{_TOOLS})"
)


@dataclass(frozen=True, slots=True)
class Date:
    """The date that a URL names."""

    month: int
    """Counted from the year 0."""
    unit: Literal["year", "month", "day"]


@dataclass(frozen=True, slots=True)
class Shape:
    """What a URL is made of, as far as traps go."""

    address: str
    """Its host and path."""
    pattern: str
    sequence: str
    """What it shares with its other pages or dates."""
    words: frozenset[str]
    """Those of its query's values, which the page may just repeat."""
    filters: int
    """How many parameters are neither a date nor a page number."""
    page: int | None
    """Its page number, or 0 if it has a cursor."""
    date: Date | None
    has_id: bool
    is_sorted: bool
    is_revision: bool
    is_tool: bool
    """It does something with another page, such as showing its history or a form to edit it."""
    in_namespace: bool
    """Its name is like `Special:Version`."""

    @property
    def is_filtered(self) -> bool:
        return self.filters > 1 or self.is_sorted

    @property
    def is_plain(self) -> bool:
        is_view = self.is_tool or self.is_sorted or (self.is_filtered and not self.has_id)
        return not is_view and self.page is None and self.date is None


def may_be_odd(url: str) -> bool:
    """A quick first look, which spares most links the cost of `shape_of`."""
    return _ODD.search(url, url.index("/", 8)) is not None


def this_month() -> int:
    today = datetime.now(UTC)
    return today.year * 12 + today.month - 1


def regex_of(pattern: str) -> str:
    """A regex for the URLs of a pattern."""
    parts = (_PLACEHOLDERS.get(it) or escape(it) for it in _PLACEHOLDER.split(pattern))
    return f"^https?://{''.join(parts)}$"


def siblings_of(url: str) -> str:
    """The pattern of the URLs that differ from this one only in their last part."""
    address, mark, _ = url.partition("://")[2].partition("?")
    return f"{address}?*" if mark else f"{address.rstrip('/').rpartition('/')[0] or address}/*"


@lru_cache(maxsize=2048)
def shape_of(url: str) -> Shape:
    address, _, query = url.partition("://")[2].partition("#")[0].partition("?")
    separator = ";" if ";" in query and "&" not in query else "&"
    pairs = [it.partition("=")[::2] for it in query.split(separator) if it]
    date, page, path = _in_path(address)
    dated, in_query = _in_query(pairs)
    shown, filters = [], []
    for name, value in pairs:
        if name in dated:
            shown.append(f"{name}={'{n}' if value.isdigit() else '{date}'}")
        elif (number := _page_number(name.lower(), value)) is not None:
            page = number
            shown.append(f"{name}=*")
        else:
            filters.append((name.lower(), value))
            shown.append(f"{name}={_general(name.lower(), value)}" if value else f"{name}*")

    has_mode = any(_MODE_NAME.fullmatch(name) for name, _ in filters)
    has_id = any(
        _ID_NAME.fullmatch(name) and not (len(it) == _COMMIT_ID_LENGTH and _HASH.fullmatch(it))
        for name, it in pairs
    )
    is_tool = bool(tool_in_query := _tool_in(pairs))
    is_revision = any(_HASH.fullmatch(value) for _, value in filters)
    folder, _, name = path.rstrip("/").rpartition("/")
    if tool := _TOOL_PATH.search(path):
        is_tool, path = True, f"{path.partition('/')[0]}/*{path[tool.start(1) - 1 :]}"
    elif spaced := _namespace_in(path):
        path = spaced
    elif is_tool and folder and not name.endswith((".php", ".cgi", ".aspx", ".jsp")):
        path = f"{folder}/*"  # Each page has the same tools.
    titles = [_namespace_in(address), *(_in_namespace(value) for _, value in filters)]
    in_namespace = any(titles)
    # As in Special:WhatLinksHere/Harbour.
    is_tool = is_tool or any(it.endswith(("/*", "%2F*")) for it in titles if it)

    # Filters combine in too many ways for each combination to be a pattern.
    is_facets = len(filters) > 2 if is_revision else len(filters) > 1 and not has_id
    is_facets = is_facets and not (has_mode or in_namespace)
    general = tool_in_query or (f"*{separator}*" if is_facets else separator.join(shown))
    base = _PAGE_IN_PATH.sub("", _DATE_IN_PATH.sub("", address)).rstrip("/")
    return Shape(
        address=address,
        pattern=f"{path}?{general}" if pairs else path,
        sequence=f"{path if '{n}' in path and 'page' not in path else base}?{sorted(filters)}",
        words=frozenset(
            re.findall(r"[^\W_]+", unquote_plus(" ".join(it for _, it in pairs)).lower())
        ),
        filters=len(filters),
        page=page,
        date=in_query or date,
        has_id=has_id,
        is_sorted=any(_SORT_NAME.fullmatch(name) for name, _ in filters),
        is_revision=is_revision,
        is_tool=is_tool,
        in_namespace=in_namespace,
    )


def _tool_in(pairs: list[tuple[str, str]]) -> str | None:
    """The pattern of a query that names a tool, whatever else it says."""
    for name, value in pairs:
        if _MODE_NAME.fullmatch(name.lower()) and _TOOL_VALUE.fullmatch(value.lower()):
            return f"*{name}={value}*"
    return next((f"*{name}=*" for name, _ in pairs if _TOOL_NAME.fullmatch(name.lower())), None)


def _general(name: str, value: str) -> str:
    """A parameter's value in a pattern. It stays if it picks a kind of page, not one page."""
    if _MODE_NAME.fullmatch(name) and re.fullmatch(r"[A-Za-z_.-]{1,30}", value):
        return value
    if _HASH.fullmatch(value):
        return "{hash}"
    return _in_namespace(value) or "*"


def _namespace_in(address: str) -> str | None:
    segments = address.split("/")
    for at in range(1, len(segments)):
        if _NAMESPACE.match(segments[at]):
            return "/".join([*segments[:at], _in_namespace("/".join(segments[at:])) or ""])
    return None


def _in_namespace(title: str) -> str | None:
    if not (found := _NAMESPACE.match(title)):
        return None
    name, *below = re.split(r"(/|%2F)", found[2], maxsplit=1)
    if below:
        return f"{found[1]}{name}{below[0]}*"
    # A list of all pages may be the only way to some, so it is judged by itself.
    return title if _LISTS_THE_SITE.fullmatch(name) else f"{found[1]}*"


def _page_number(name: str, value: str) -> int | None:
    if _NUMBER.fullmatch(value) and (_PAGING_NAME.fullmatch(name) or _DATE_NAME.fullmatch(name)):
        return int(value[:18])
    return 0 if _CURSOR_NAME.fullmatch(name) else None


def _in_path(address: str) -> tuple[Date | None, int | None, str]:
    """The date or the page number at the end of a path, and the path with a placeholder for it."""
    if found := _DATE_IN_PATH.search(address):
        return _date(*found.groups()), None, _DATE_IN_PATH.sub("{date}", address)
    found = _PAGE_IN_PATH.search(address)
    if not found and _CALENDAR_PATH.search(address) and "event" not in address[-20:].lower():
        found = _LAST_NUMBER.search(address)
    if not found:
        return None, None, address
    path = f"{address[: found.start(1)]}{{n}}{address[found.end(1) :]}"
    if found.re is _LAST_NUMBER and (date := _date_in_number(found[1])):
        return date, None, path
    return None, int(found[1][:18]), path


def _in_query(pairs: list[tuple[str, str]]) -> tuple[set[str], Date | None]:
    """The parameters that spell a date, and that date."""
    numbers = {}
    for name, value in pairs:
        if found := _DATE_VALUE.fullmatch(unquote_plus(value)):
            return {name}, _date(*found.groups())
        if value.isdecimal() and len(value) <= 10 and _DATE_NAME.fullmatch(name.lower()):
            numbers[name] = value
    for name, value in numbers.items():
        if date := _date_in_number(value):
            others = {re.split("[-_]", it.lower())[-1][0]: int(numbers[it]) for it in numbers}
            if date.unit != "year" or len(numbers) == 1:
                return {name}, date
            month = others.get("m") or others.get("w", 0) * 12 // 54 + 1
            unit: Literal["month", "day"] = "day" if others.keys() & {"d", "w"} else "month"
            return set(numbers), Date(date.month + month - 1, unit)
    return set(), None


def _date_in_number(number: str) -> Date | None:
    if re.fullmatch(_YEAR, number):
        return Date(int(number) * 12, "year")
    if found := _PACKED_DATE.fullmatch(number):
        return _date(*found.groups())
    if re.fullmatch(r"\d{9,10}", number):
        moment = datetime.fromtimestamp(int(number), UTC)
        return Date(moment.year * 12 + moment.month - 1, "month")
    return None


def _date(year: str, month: str, day: str | None) -> Date:
    return Date(int(year) * 12 + int(month) - 1, "day" if day else "month")
