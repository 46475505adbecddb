"""Recognises a URL that works only for a while, so that a crawl can fetch it in time.

Storage services and CDNs all put a deadline, or a signature that covers one, into the URL. A wrong
guess only changes the order of the crawl.
"""

import re

_UNIX_TIME = r"[12]\d{9}(?:\d{3})?(?!\d)"
_DEADLINE = r"(?:[\w-]*expir[\w-]*|exp?|s?e|ttl|deadline|valid[_-]?(?:to|until)|[\w-]*end_?time)"
_SIGNS = (
    rf"{_DEADLINE}(?:=|%3d)(?:{_UNIX_TIME}|\d{{4}}-\d\d-\d\dT)",
    r"(?:[\w-]*signature|sig|hmac)(?:=|%3d)[^&]",
    # One value that holds both: a time joined to a digest, or a JSON Web Token.
    rf"{_UNIX_TIME}[-_][\w%+/-]{{20}}",
    r"eyJ[\w-]+\.eyJ",
)
# Akamai nests its fields in one value, as in `hdnts=exp=…~hmac=…`, which may be in the path.
_EXPIRING = re.compile(rf"[?&;=~/](?:{'|'.join(_SIGNS)})", re.IGNORECASE | re.ASCII)


def is_expiring(url: str) -> bool:
    return "=" in url and _EXPIRING.search(url, url.find("/", 8)) is not None
