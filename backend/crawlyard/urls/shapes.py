"""Reads from a URL alone what sort of page it is likely to be, and names its pattern.

A shape is never evidence. It only says which pages are compared with each other, and what to
overlook when they are.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import unquote_plus

from crawlyard.urls.dates import Date, date_in_number, date_in_path, date_in_query, is_date_name
from crawlyard.urls.families import escape
from crawlyard.urls.path_facets import split_facets

LONGEST_GAP = 36
"""A calendar may have so many empty months between two events."""

_MODE_NAME = re.compile(r"a|act|action|cmd|do|func|mode|op|task|view|controller|module|option")
_TOOL_VALUE = re.compile(
    r"(.*[-_])?(edit\w*|history|revisions?|\w*diff|blame|annotate|info|backlinks?|raw|print\w*"
    r"|export|log-?in|register|reply|quote|share|purge|media|recent)([-_].*)?"
)
_TOOL_NAME = re.compile(
    r"oldid|diff|rev|revision|replytocom|print(able)?|share|return(_?(to|url))?"
    r"|redirect_?(to|url)"
)
_TOOLS = "edit|history|revisions|diff|blame|annotate"
_TOOL_PATH = re.compile(rf"(?<=[^/])/[^/]+/({_TOOLS})/?$")
_EVERYDAY_TOOL = re.compile(
    r"/history/?$|(view|mode|module|option|controller)=(\w*[-_])?history"
    r"|=(\w*[-_])?(info|media|recent|quote|edit(?:ion|orial)s?)\b"
)
_SORT_NAME = re.compile(r"_?(.*_)?(sort|order)\w*|dir|o")
_ID_NAME = re.compile(r"(.*_)?id(_.*)?|\w{1,8}id|p|title|slug|sku|item|product|article|photo")
_PAGING_NAME = re.compile(r"_?(p|pg|pn|page[ds]?|page_?(no|nr|num(ber)?)|offset|\w*start|skip)")
_CURSOR_NAME = re.compile(r"_?(after|before|cursor|next|continue|\w*from|\w*until|page_?token)")
_PAGE_IN_PATH = re.compile(r"[-/_]page[-/_]?(\d+)(?=/?$|\.\w+$)")
_CALENDAR_PATH = re.compile(r"(?i)/([ck]al|\w*[ck]alend\w*|agenda)\b")
_TIME_STEP = re.compile(r"(?i)[ck]alend|/cal\b|agenda|(day|week|month|year)(_?offset)?=")
_LAST_NUMBER = re.compile(r"(?<=/)(-?\d+)(?=/?$)")
_NUMBER = re.compile(r"-?\d+")
_HASH = re.compile(r"(?=\d*[a-f])[0-9a-f]{12,64}")
_COMMIT_ID_LENGTH = 40
_NAMESPACE = re.compile(r"((?:[A-Z]|%[C-E])[\w%]*?(?::|%3A))(?!_|%20|\+)(.*)")
_LISTS_THE_SITE = re.compile(r"(?i)(all|special)_?pages|index|sitemap|contents|categories")
_PLACEHOLDERS = {
    "*": ".*",
    "{n}": r"-?\d+",
    "{date}": r"[\d/%Ff:T._-]+",
    "{month}": r"[\w%/+-]*\d{4}[\w%/+-]*",
    "{hash}": "[0-9a-f]+",
}
_PLACEHOLDER = re.compile(r"(\*|\{(?:n|date|month|hash)\})")
_ODD = re.compile(rf"[?;:(]|%3A|page[-/_]?\d|[ck]alend|/(?:cal/|agenda/|sid/|sess|{_TOOLS})")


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
    def may_be_content(self) -> bool:
        """Whether its tool has a name that content has too, as the history of a town does."""
        return _EVERYDAY_TOOL.search(self.pattern.lower()) is not None

    @property
    def counts_time(self) -> bool:
        """Whether its page number stands for a week or a month."""
        return _TIME_STEP.search(self.pattern) is not None

    @property
    def is_plain(self) -> bool:
        is_view = self.is_tool or self.is_sorted or (self.is_filtered and not self.has_id)
        return not is_view and self.page is None and self.date is None


def may_be_odd(url: str) -> bool:
    """A quick first look, which spares most links the cost of `shape_of`."""
    start = url.index("/", 8)
    return bool(_ODD.search(url, start) or date_in_path(url[start:]))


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
    date, page, path, base = _in_path(address)
    dated, in_query = date_in_query(address, pairs)
    shown, filters = [], []
    for name, value in pairs:
        if name in dated:
            shown.append(f"{name}={'{n}' if value.isdigit() else _date_placeholder(value)}")
        elif (number := _page_number(name, value)) is not None:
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


def shape_of_facets(url: str) -> Shape:
    """The shape of a URL whose path is known to end with filters."""
    shape, segments = shape_of(url), split_facets(url)[1]
    words = re.findall(r"[^\W_]+", unquote_plus(" ".join(segments)).lower())
    return replace(shape, filters=shape.filters + len(segments), words=shape.words.union(words))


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
    if _NUMBER.fullmatch(value) and (_PAGING_NAME.fullmatch(name.lower()) or is_date_name(name)):
        return int(value[:18])
    return 0 if _CURSOR_NAME.fullmatch(name.lower()) else None


def _in_path(address: str) -> tuple[Date | None, int | None, str, str]:
    """The date or page number that ends a path, the path with a placeholder, and without either."""
    if dated := date_in_path(address):
        day, start, end = dated
        before, after = address[:start], address[end:]
        path = f"{before}{_date_placeholder(address[start:end])}{after}"
        return day, None, path, f"{before}{after}".rstrip("/")
    base, found = _PAGE_IN_PATH.sub("", address).rstrip("/"), _PAGE_IN_PATH.search(address)
    if not found and _CALENDAR_PATH.search(address) and "event" not in address[-20:].lower():
        found = _LAST_NUMBER.search(address)
    if not found:
        return None, None, address, base
    path = f"{address[: found.start(1)]}{{n}}{address[found.end(1) :]}"
    if found.re is _LAST_NUMBER and (date := date_in_number(found[1])):
        return date, None, path, base
    return None, int(found[1][:18]), path, base


def _date_placeholder(date: str) -> str:
    if re.fullmatch(_PLACEHOLDERS["{date}"], date):
        return "{date}"
    return "{month}" if re.fullmatch(_PLACEHOLDERS["{month}"], date) else "*"
