"""Finds the links that combine filters in their path, as `/shop/color-red/size-l/` does.

Many paths have such segments. Those of filters show in a page that offers its own segment again,
with several values for each of several other names.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from crawlyard.urls.parse import without_fragment

_SEGMENT = re.compile(r"([A-Za-z]{2,20})[-_=:,][^/?]+")
_FEWEST_LINKS = 4


def facet_links(url: str, links: Sequence[str], is_facet: bool) -> dict[str, str]:
    """Those of a page's links that add or change a filter, each with that filter's name."""
    base, own = split_facets(url)
    if not own or (not is_facet and sum(own[-1] in it for it in links) < _FEWEST_LINKS):
        return {}
    found, values = {}, defaultdict(set)
    for link in map(without_fragment, links):
        start, segments = split_facets(link)
        if start == base and len(segments) > 1 and not set(own).isdisjoint(segments):
            added = next((it for it in segments if it not in own), segments[-1])
            found[link] = _name_of(added)
            values[found[link]].add(added)
    # Values that are all numbers, as in `chapter-2`, more likely count pages.
    offered = {name for name, it in values.items() if len(it) > 1 and not _are_numbered(it)}
    offered -= set(map(_name_of, own))
    return found if is_facet or len(offered) > 1 else {}


def split_facets(url: str) -> tuple[str, list[str]]:
    """A URL's host and path before the segments that could be filters, and those segments."""
    parts = url.partition("://")[2].partition("?")[0].rstrip("/").split("/")
    at = len(parts)
    while at > 1 and _SEGMENT.fullmatch(parts[at - 1]):
        at -= 1
    return "/".join(parts[:at]), parts[at:]


def _are_numbered(segments: set[str]) -> bool:
    return all(re.fullmatch(r"[A-Za-z]+.\d+(\.\w+)?", it) for it in segments)


def _name_of(segment: str) -> str:
    return re.split("[-_=:,]", segment)[0]
