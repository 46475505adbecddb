"""Notes in a record which request headers a script chose, where they can change the response.

One URL can be a whole page to a browser, and a fragment of it to a script. Crawlyard's player
chooses between such captures by this note (`capture/browser/variants.js`).
"""

from collections.abc import Iterable

ASKED_WITH = "askedWith"
MAX_HEADERS, MAX_VALUE = 20, 200
_SET_BY_THE_BROWSER = frozenset(
    [
        "accept-encoding",
        "accept-language",
        "authorization",
        "cache-control",
        "connection",
        "content-length",
        "content-type",
        "cookie",
        "dnt",
        "host",
        "origin",
        "pragma",
        "priority",
        "purpose",
        "range",
        "referer",
        "service-worker",
        "upgrade-insecure-requests",
        "user-agent",
    ]
)


def chosen_headers(headers: Iterable[tuple[str, str]], vary: str) -> dict[str, str]:
    """Picks them from a script's request. The record keeps a value only if `vary` names it.

    A visitor can read the note, and any other value could be a token.
    """
    varying = {it.strip() for it in vary.lower().split(",")} | {"accept", "x-requested-with"}
    chosen = {}
    for name, value in headers:
        name = name.lower()
        is_default = name == "accept" and value.startswith(("*/*", "image/"))
        if not (name in _SET_BY_THE_BROWSER or name.startswith("sec-") or is_default):
            chosen[name] = value[:MAX_VALUE] if name in varying else ""
    return dict(list(chosen.items())[:MAX_HEADERS])
