"""Names and slugs, which are unique whatever their case and accents."""

import re
import unicodedata

from crawlyard.errors import Invalid

MAX_SLUG_LENGTH = 100


def comparable(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", " ".join(text.split()).casefold())
    # Only the marks that Latin, Greek and Cyrillic use as accents: in other scripts a mark can
    # make another letter.
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))


def slug_of(name: str) -> str:
    """Empty if the name has no letter or digit."""
    words = re.findall(r"[^\W_]+", re.sub("['\u2019]", "", comparable(name)))
    return "-".join(words)[:MAX_SLUG_LENGTH]


def choose_slug(name: str, slug: str | None) -> str:
    slug = slug or slug_of(name)
    if not re.fullmatch(rf"[\w-]{{1,{MAX_SLUG_LENGTH}}}", slug):
        raise Invalid(
            "invalid_slug",
            f"A slug is 1 to {MAX_SLUG_LENGTH} letters, digits, hyphens or underscores.",
        )
    return slug
