"""Finds the part of a page's links that may be a session id.

`?sid=12` may as well be a story's id, so most names only raise a suspicion. It is settled by
fetching one address under two ids.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from crawlyard.urls.families import SESSION_NAME, without_parameter
from crawlyard.urls.parse import host_of

IN_PATH = "(S"
"""Stands for the name of ASP.NET's id, which is a folder: `/(S(...))/page.aspx`."""
_FOLDER = re.compile(r"/\((?:[A-Z]\([\w-]*\))*S\(([\w-]+)\)(?:[A-Z]\([\w-]*\))*\)(?=/)")
_PARAMETER = re.compile(r"[?&;]([\w.-]{1,40})=([^&;?/#]+)")
_NAMED_FOLDER = re.compile(r"(?i)/((?:sid|sess(?:ion)?[-_]?(?:id)?)/)([\w-]{8,})(?=/)")
"""As in `/sid/0f3a.../page`. Such an id's name ends with its slash."""
_ONLY_EVER_A_SESSION = re.compile(
    r"(?i)jsessionid|phpsessid|aspsessionid\w*|cftoken|oscsid|zenid|\(S"
)
_TOKEN = re.compile(r"(?=\D*\d)[\w.,%!+=-]{8,}|[A-Za-z]{16,}|[a-f]{8,}")
_NO_TOKEN = re.compile(r"\d{4}(-|%2F)\d\d?\b.*|[0-9a-f]{40}")
"""A date, or the id of a commit."""
_OF_CONTENT = re.compile(r"(?i)(.*[-_])?id|title|slug|sku")


@dataclass(frozen=True, slots=True)
class SessionId:
    """A parameter that may be a session id, with how much speaks for that."""

    name: str
    is_certain: bool = False
    is_widespread: bool = False
    """The links to several addresses carry it."""


def without_session(url: str, name: str) -> str:
    """The URL without the id, and without the other parts that an id of a certain name may have."""
    if name.endswith("/"):
        return _NAMED_FOLDER.sub("", url)
    names = [name]
    if _ONLY_EVER_A_SESSION.fullmatch(name):
        names += [
            it for it in ids_in(url) if _ONLY_EVER_A_SESSION.fullmatch(it) or it.lower() == "cfid"
        ]
    for it in names:
        url = _FOLDER.sub("", url) if it == IN_PATH else without_parameter(url, it)
    return url


def session_pattern(url: str, name: str) -> str:
    mark = "(" if name == IN_PATH else "" if name.endswith("/") else "="
    return f"{host_of(url)}/*{name}{mark}*"


def ids_in(url: str) -> dict[str, str]:
    """The values in a URL that could be ids, by name."""
    found = dict(_PARAMETER.findall(url))
    if "(" in url and (folder := _FOLDER.search(url)):
        found[IN_PATH] = folder[1]
    return found | dict(_NAMED_FOLDER.findall(url))


def find_session_id(url: str, links: Sequence[str]) -> SessionId | None:
    """The likeliest session id in the links from the page at `url` to its own host."""
    host, own = host_of(url), ids_in(url)
    inner = [it for it in links if host_of(it) == host]
    carriers: dict[str, dict[str, str]] = defaultdict(dict)
    for link in inner:
        for name, value in ids_in(link).items():
            carriers[name][link] = value
    suspects = []
    for name, values in sorted(carriers.items(), key=lambda it: -len(it[1])):
        if _ONLY_EVER_A_SESSION.fullmatch(name):
            return SessionId(name, is_certain=True)
        is_named = bool(SESSION_NAME.fullmatch(name.rstrip("/")))
        if not is_named and (len(values) < len(inner) / 2 or _OF_CONTENT.fullmatch(name)):
            continue
        ids = set(values.values())
        is_token = all(_TOKEN.fullmatch(it) and not _NO_TOKEN.fullmatch(it) for it in ids)
        links_to = Counter(without_session(link, name) for link in values)
        if max(links_to.values()) > 2:  # A list of things, each with its id.
            continue
        addresses, share = len(links_to), len(values) / len(inner)
        # One id that the page has just made up, on nearly all its links, picks no content. Under
        # another name than a session's, it may be that of the next document.
        is_reissued = is_named and len(ids) == 1 and name in own and own[name] not in ids
        if is_token and is_reissued and addresses > 1 and share >= (0.8 if addresses > 2 else 1):
            return SessionId(name, is_certain=True)
        if (is_named and is_token) or ((is_named or is_token) and addresses > 1):
            suspects.append(SessionId(name, is_widespread=addresses > 1))
    return suspects[0] if suspects else None
