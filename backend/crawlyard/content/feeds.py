"""Reads the links of RSS, RDF, Atom and JSON feeds, which are often not well-formed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from crawlyard.content.xml_markup import unescape_xml
from crawlyard.urls.parse import resolve, resolve_all

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"|<(?P<end>/?)(?P<name>[\w:.-]++)(?P<attributes>[^<>]*+)>",
    re.S,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_TEXT = re.compile(r"\s*+(?:<!\[CDATA\[([^<>]*?)\]\]>|([^<]*+))")
_STYLESHEET = re.compile(r"<\?xml-stylesheet(\s[^<>]*+)>")
_ITEMS = ("item", "entry")
_NEXT_PAGES = ("next", "prev-archive")


@dataclass
class Feed:
    """The absolute URLs that a feed names."""

    items: list[str] = field(default_factory=list)
    enclosures: list[str] = field(default_factory=list)
    homes: list[str] = field(default_factory=list)
    """The site that it calls its own."""
    older: list[str] = field(default_factory=list)
    """Where it goes on."""
    stylesheets: list[str] = field(default_factory=list)


def read_feed(text: str, url: str) -> Feed:
    return _from_json(text, url) if text.lstrip().startswith("{") else _from_xml(text, url)


def _from_xml(text: str, url: str) -> Feed:
    feed = Feed()
    sheets = (_attributes(it).get("href", "") for it in _STYLESHEET.findall(text))
    feed.stylesheets = resolve_all(url, filter(None, sheets))
    base = outer_base = url
    item: Feed | None = None
    permalinks: list[str] = []
    is_quoted = False
    for tag in _TAG.finditer(text):
        name = (tag["name"] or "").lower().rpartition(":")[2]
        if name == "source":  # It describes the feed that an entry was copied from.
            is_quoted = not tag["end"] and not tag["attributes"].endswith("/")
        elif name in _ITEMS:
            if item is not None:
                feed.items += item.items or permalinks[:1]
                feed.enclosures += item.enclosures
            item, permalinks, base = None if tag["end"] else Feed(), [], outer_base
        if not name or tag["end"] or is_quoted:
            continue
        attributes = _attributes(tag["attributes"])
        own_base = resolve(base, attributes["xml:base"]) if "xml:base" in attributes else None
        if name in (*_ITEMS, "feed", "rss", "channel"):
            base = own_base or base
            outer_base = base if item is None else outer_base
        if name == "link":
            target = attributes.get("href") or _text_after(text, tag.end())
            relation = attributes.get("rel", "alternate").lower()
            into = _list_for(relation, feed, item)
        elif name in ("enclosure", "content") and item is not None:
            target = attributes.get("url") or attributes.get("src") or ""
            into = item.enclosures
        elif name == "guid" and attributes.get("ispermalink", "").lower() != "false":
            target, into = _text_after(text, tag.end()), permalinks
            target = target if target.startswith(("http://", "https://")) else ""
        else:
            continue
        into += resolve_all(own_base or base, filter(None, [target]))
    if item is not None:  # The feed was cut off.
        feed.items += item.items
    return feed


def _list_for(relation: str, feed: Feed, item: Feed | None) -> list[str]:
    """Where a link of this relation belongs. One that leads to nothing to read goes nowhere."""
    if item is not None:
        return {"alternate": item.items, "enclosure": item.enclosures}.get(relation, [])
    return feed.homes if relation == "alternate" else feed.older if relation in _NEXT_PAGES else []


def _attributes(text: str) -> dict[str, str]:
    return {
        name.lower(): unescape_xml(double or single)
        for name, double, single in _ATTRIBUTE.findall(text)
    }


def _text_after(text: str, start: int) -> str:
    """The text of the element whose start tag ends there, unless the feed ends within it."""
    found = _TEXT.match(text, start)
    if found is None or found.end() == len(text):
        return ""
    return (found[1] or unescape_xml(found[2] or "")).strip()


def _from_json(text: str, url: str) -> Feed:
    try:
        feed = orjson.loads(text)
    except orjson.JSONDecodeError:
        return Feed()

    def urls(objects: list[dict[str, Any]], *names: str) -> list[str]:
        named = (next(filter(None, map(it.get, names)), None) for it in objects)
        return resolve_all(url, (it for it in named if isinstance(it, str)))

    items = list(_objects(feed, "items"))
    return Feed(
        items=urls(items, "url", "external_url"),
        enclosures=urls([it for item in items for it in _objects(item, "attachments")], "url"),
        homes=urls([feed], "home_page_url"),
        older=urls([feed], "next_url"),
    )


def _objects(owner: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    members = owner.get(name)
    return (it for it in members if isinstance(it, dict)) if isinstance(members, list) else iter(())
