"""Compares names and makes slugs, which are unique whatever their case and accents."""

import re
import unicodedata

from crawlyard.errors import Invalid

MAX_SLUG_LENGTH = 100


def comparable(text: str) -> str:
    """A name in the form in which two are compared: without case, accents or extra spaces."""
    decomposed = unicodedata.normalize("NFKD", " ".join(text.split()).casefold())
    # Only the marks that Latin, Greek and Cyrillic use as accents: in other scripts a mark can
    # make another letter.
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))


def slug_of(name: str) -> str:
    """The slug for a name, which is empty if the name has no letter or digit."""
    words = re.findall(r"[^\W_]+", re.sub("['\u2019]", "", comparable(name)))
    return "-".join(words)[:MAX_SLUG_LENGTH]


def choose_slug(name: str, slug: str | None) -> str:
    """Checks the slug that was asked for, or else makes one from the name."""
    slug = slug or slug_of(name)
    if not re.fullmatch(rf"[\w-]{{1,{MAX_SLUG_LENGTH}}}", slug):
        raise Invalid(
            "invalid_slug",
            f"A slug is 1 to {MAX_SLUG_LENGTH} letters, digits, hyphens or underscores.",
        )
    return slug
