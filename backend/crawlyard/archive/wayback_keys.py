"""Makes the key under which pywb and other Wayback tools look up a URL.

It is the Internet Archive's SURT, which takes more URLs for the same than ReplayWeb.page does. It
drops a final slash, doubled slashes and session ids, undoes needless escapes, and sorts the query
by name. Neither tool finds the other's key, so an index lists a record under both if they differ.
The tests compare this with the `surt` package, which is not used here because it may ask DNS.
"""

import re
from string import punctuation
from urllib.parse import quote, unquote_to_bytes

MAX_NESTED_ESCAPES = 20
_URL = re.compile(
    r"https?://(?:[^/?#]*@)?(?:\[([^\]]*)\]|([^/:?#]*))(:\d+)?([^?#]*)(?:\?([^#]*))?", re.ASCII
)
_PLAIN = punctuation.replace("#", "").replace("%", "")
_NEEDS_ESCAPING = re.compile(r"[^!\"$&-~]")
_WWW = re.compile(r"www\d*\.")
_ASP_SESSIONS = [
    re.compile(rf"(.*/)\({it}\)/(?=[^?]+\.aspx)")
    for it in (r"(?:[a-z]\([0-9a-z]{24}\))+", "[0-9a-z]{24}")
]
_QUERY_SESSIONS = [
    re.compile(rf"(.*){it}(?:&|$)")
    for it in (
        *(f"{name}=[0-9a-z]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        "aspsessionid[a-z]{8}=[a-z]{24}",
        "cfid=[^&]{1,200}&cftoken=[^&]+",
    )
]


def wayback_key(url: str) -> str | None:
    """The key of a URL that is spelt as a browser would ask for it, or None unless it is HTTP."""
    parts = _URL.match(url)
    if not parts:
        return None
    ipv6, host, port, path, query = parts.groups("")
    host = ipv6 or host.lower().replace("..", ".").strip(".")
    if www := _WWW.match(host):
        host = host[www.end() :]
    key = f"{','.join(reversed(host.split('.')))}{port}){_path(path)}"
    return f"{key}?{query}" if query and (query := _query(query)) else key


def _path(path: str) -> str:
    names: list[str] = []
    for name in _escaped_once(path).split("/")[1:]:
        if name == ".." and names:
            names.pop()
        elif name != ".":
            names.append(name)
    path = "/" + "/".join(filter(None, names))
    return _without(_ASP_SESSIONS, path) if ".aspx" in path else path


def _query(query: str) -> str:
    query = _escaped_once(query)
    if "id" in query:
        query = _without(_QUERY_SESSIONS, query)
    return "&".join(sorted(query.split("&"), key=lambda field: field.split("=", 1)))


def _without(sessions: list[re.Pattern[str]], text: str) -> str:
    for session in sessions:
        if found := session.match(text):
            text = found[1] + text[found.end() :]
    return text


def _escaped_once(text: str) -> str:
    """The text in lower case, with only those escapes that are needed."""
    if not _NEEDS_ESCAPING.search(text):
        return text.lower()
    data = text.encode(errors="replace")
    for _ in range(MAX_NESTED_ESCAPES):
        before, data = data, unquote_to_bytes(data)
        if data == before:
            break
    return quote(data, _PLAIN).lower()
