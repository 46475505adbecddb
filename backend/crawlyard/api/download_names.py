"""Names downloads after what they hold, in a way that every file system takes."""

import re
import unicodedata
from urllib.parse import quote, unquote

from crawlyard.domain.items.item import Item

MAX_STEM_BYTES = 160
"""File systems take 255, and a date, an ending and a browser's own suffix come on top."""
_ARCHIVE_ENDING = re.compile(r"\.(?:wacz|w?arc(?:\.gz)?)$", re.I)
_RESERVED = re.compile(r'[\\/:*?"<>|%;]+')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.I)
_INVISIBLE = ("Cc", "Cf", "Cs")
_JOINERS = "\u200c\u200d"


def item_stem(item: Item) -> str:
    """Names an item as lists do. A crawl also gets its start, since its workflow has many."""
    name = item.name or item.first_seed or ""
    if re.match("https?://", name):
        name = unquote(re.split("[?#]", name.partition("//")[2])[0])
    stem = safe_stem(_ARCHIVE_ENDING.sub("", name), item.id)
    return stem if item.type == "upload" else f"{stem} {item.started:%Y-%m-%d %H%M%S}"


def safe_stem(name: str, fallback: str) -> str:
    """Makes a file's name, without its ending, of any text."""
    # Some invisible characters reverse the text, and so could disguise the ending.
    visible = (
        " " if unicodedata.category(it) in _INVISIBLE and it not in _JOINERS else it for it in name
    )
    words = _RESERVED.sub("-", "".join(visible).replace(": ", " - ")).split()
    stem = " ".join(words).encode()[:MAX_STEM_BYTES].decode(errors="ignore").strip(" .-~")
    return f"_{stem}" if _DEVICE.match(stem) else stem or fallback


def attachment(name: str) -> dict[str, str]:
    """The header that has a reply saved as `name`, with an ASCII spelling for curl (RFC 6266)."""
    letters = (it for it in unicodedata.normalize("NFKD", name) if not unicodedata.combining(it))
    plain = re.sub(r"[^\w. (),+@-]", "_", "".join(letters), flags=re.ASCII)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": f'attachment; filename="{plain}"{exact}'}
