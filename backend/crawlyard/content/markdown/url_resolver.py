"""Makes a page's references absolute, and refuses those that could run something."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from crawlyard.urls.parse import MAX_URL_LENGTH, resolve

Attributes = Mapping[str, str | None]

# A long base would otherwise make a page of short links thousands of times larger.
_MAX_TOTAL_LENGTH = 32 * 2**20
_PLAIN_FRAGMENT = re.compile(r"([^#]*+#)([\w.-]++)", re.A)
_CONTACT = re.compile(r"\s*(?:mailto|tel):", re.I)
_INLINE_IMAGE = re.compile(r"\s*data:image/", re.I)
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)")
# Where scripts load an image late, `src` holds a placeholder.
_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")
_PUNCTUATION = "%/:?#@!$&*+,;='"


class UrlResolver:
    """Resolves the references of one page, up to a limit on their total length."""

    def __init__(self, url: str, base: str | None, encoding: str) -> None:
        self._encoding = "utf-8" if encoding.startswith("utf-16") else encoding
        declared = base and resolve(url, base, self._encoding)
        self._base = declared if declared and len(declared) <= MAX_URL_LENGTH else url
        self._known: dict[str, str | None] = {}
        self._allowance = _MAX_TOTAL_LENGTH

    @property
    def ran_out(self) -> bool:
        """Whether the limit was reached, so that some URLs were left out."""
        return self._allowance < 0

    def web(self, reference: str | None) -> str | None:
        """The absolute URL of a reference, or None unless it is http or https."""
        if reference is None or self._allowance < 0:
            return None
        # Most links of a manual differ only in their fragments, and resolving is slow.
        if found := _PLAIN_FRAGMENT.fullmatch(reference):
            reference, fragment = found.groups()
        else:
            fragment = ""
        if reference not in self._known:
            self._known[reference] = resolve(self._base, reference, self._encoding)
        if url := self._known[reference]:
            url += fragment
        self._allowance -= len(url or "")
        return url

    def link(self, attributes: Attributes) -> str | None:
        """Where a link leads: a web address, or a `mailto:` or `tel:` one."""
        href = attributes.get("href")
        if href and _CONTACT.match(href):
            return quote(href.strip(), _PUNCTUATION)
        return self.web(href)

    def image(self, attributes: Attributes) -> str | None:
        """The web address of an image, even of one that a script would load late."""
        for name in _SOURCES:
            if (source := (attributes.get(name) or "").strip()) and (url := self.web(source)):
                return url
        found = _CANDIDATE.match(attributes.get("srcset") or attributes.get("data-srcset") or "")
        return self.web(found[1].rstrip(",")) if found else None

    def all_links(self, anchors: Iterable[Attributes]) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.web(it.get("href")) for it in anchors))))

    def all_images(self, images: Iterable[Attributes]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.image, images))))


def inline_image(attributes: Attributes) -> str | None:
    """The `data:` URL of an image that is written into the page, or None."""
    source = attributes.get("src") or ""
    return quote(source.strip(), _PUNCTUATION) if _INLINE_IMAGE.match(source) else None
