"""Reads what a page says about itself, under Firecrawl's names."""

from collections.abc import Iterable
from typing import Any

from crawlyard.content.html import MAX_TITLE_LENGTH
from crawlyard.content.markdown.url_resolver import Attributes, UrlResolver

MAX_VALUE_LENGTH = 2000
MAX_LOCALES = 50

_WIRE_NAMES = {
    "description": "description",
    "keywords": "keywords",
    "robots": "robots",
    "og:title": "ogTitle",
    "og:description": "ogDescription",
    "og:url": "ogUrl",
    "og:image": "ogImage",
    "og:audio": "ogAudio",
    "og:video": "ogVideo",
    "og:determiner": "ogDeterminer",
    "og:locale": "ogLocale",
    "og:site_name": "ogSiteName",
    "article:published_time": "publishedTime",
    "article:modified_time": "modifiedTime",
}
_URLS = ("favicon", "ogUrl", "ogImage", "ogAudio", "ogVideo")


def read_metadata(
    title: str, tags: Iterable[tuple[str | None, Attributes]], resolver: UrlResolver
) -> dict[str, Any]:
    """Reads the metadata from the page's html, meta and link `tags`.

    Of repeats, the first counts.
    """
    found: dict[str, Any] = {}
    locales: list[str] = []

    def add(name: str, value: str | None) -> None:
        if name in found or not (value := _tidy(value or "")):
            return
        if name not in _URLS:
            found[name] = value[:MAX_VALUE_LENGTH]
        elif (url := resolver.web(value)) and len(url) <= MAX_VALUE_LENGTH:
            found[name] = url

    add("title", _tidy(title)[:MAX_TITLE_LENGTH])
    for tag, attributes in tags:
        if tag == "html":
            add("language", attributes.get("lang") or attributes.get("xml:lang"))
        elif tag == "link":
            if "icon" in (attributes.get("rel") or "").lower().split():
                add("favicon", attributes.get("href"))
        else:
            content = attributes.get("content")
            for key in {(attributes.get(it) or "").strip().lower() for it in ("name", "property")}:
                if key in _WIRE_NAMES:
                    add(_WIRE_NAMES[key], content)
                elif key == "og:locale:alternate" and content:
                    locales.append(_tidy(content)[:35])
    if locales:
        found["ogLocaleAlternate"] = locales[:MAX_LOCALES]
    return found


def _tidy(text: str) -> str:
    return " ".join(text.split())
