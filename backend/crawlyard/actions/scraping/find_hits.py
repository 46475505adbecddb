"""Turns a search's options into queries for SearXNG, and pages through its results."""

import asyncio
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from crawlyard.clients.searxng import Hit, Searxng
from crawlyard.clock import Deadline
from crawlyard.errors import CrawlyardError, Unavailable
from crawlyard.protocol.scraping import Document, timed_out
from crawlyard.protocol.web_search import CategoryName, SearchOptions, SourceName

MAX_PAGES = 10
_TABS = {"web": "general", "news": "news", "images": "images"}
_ENGINES = {"github": "github", "research": "arxiv,crossref,google scholar,pubmed,semantic scholar"}
_RANGES = {"qdr:h": "day", "qdr:d": "day", "qdr:w": "week", "qdr:m": "month", "qdr:y": "year"}
# The async Python client reads these fields only under their second names.
_ALIASES = {"imageUrl": "image_url", "imageWidth": "image_width", "imageHeight": "image_height"}


@dataclass
class SearchResults:
    hits: dict[SourceName, list[Document]]
    warnings: list[str]


@dataclass
class _Query:
    """One source and category of a search, with what SearXNG has given for it so far."""

    source: SourceName
    category: CategoryName | None
    hits: list[Hit] = field(default_factory=list)
    error: CrawlyardError | None = None
    warning: str | None = None

    def identity(self, hit: Hit) -> str | None:
        """Returns what makes a hit the same as another. One page can have many images."""
        return hit.image_url if self.source == "images" else hit.url


async def find_hits(searxng: Searxng, options: SearchOptions, deadline: Deadline) -> SearchResults:
    """Runs a query for each source and category. A failure is a warning if any has hits."""
    categories: list[CategoryName | None] = [*options.category_names] or [None]
    queries = [
        _Query(source, category)
        for source in options.source_names
        for category in (categories if source == "web" else [None])
    ]
    await asyncio.gather(*(_run(searxng, it, options, deadline) for it in queries))
    errors = [it.error for it in queries if it.error]
    if errors and not any(it.hits for it in queries):
        raise errors[0]
    warnings = [f"Some hits may be missing. {error}" for error in errors]
    warnings += [it.warning for it in queries if it.warning]
    hits = {
        source: _interleave([it for it in queries if it.source == source], options.limit)
        for source in options.source_names
    }
    return SearchResults(hits, list(dict.fromkeys(warnings)))


async def _run(searxng: Searxng, query: _Query, options: SearchOptions, deadline: Deadline) -> None:
    try:
        async with asyncio.timeout(deadline.left):
            await _page_through(searxng, query, options)
    except TimeoutError:
        query.error = timed_out()
    except Unavailable as error:
        query.error = error


async def _page_through(searxng: Searxng, query: _Query, options: SearchOptions) -> None:
    text, choices = _searxng_request(query, options)
    seen: set[str] = set()
    for number in range(1, MAX_PAGES + 1):
        results, before = await searxng.page(text, number, choices), len(seen)
        for hit in results.hits:
            if (identity := query.identity(hit)) and identity not in seen:
                seen.add(identity)
                if options.admits(hit.url):  # Not every engine knows `site:`.
                    query.hits.append(hit)
        if not seen and results.failed_engines:
            query.warning = f"These engines failed: {', '.join(results.failed_engines)}."
        if len(query.hits) >= options.limit or len(seen) == before:
            return
    query.warning = f"Only {MAX_PAGES} pages of results were read."


def _searxng_request(query: _Query, options: SearchOptions) -> tuple[str, dict[str, str]]:
    engines = _ENGINES.get(query.category or "")
    words = [options.query]
    if query.category == "pdf":
        words.append("filetype:pdf")
    if not engines:  # Those would look for an operator as if it were a word.
        if sites := [f"site:{it}" for it in options.include_domains]:
            words.append(f"({' OR '.join(sites)})" if len(sites) > 1 else sites[0])
        words += [f"-site:{it}" for it in options.exclude_domains]
    choices = {
        "engines": engines,
        # SearXNG would add a category's engines to those that are named.
        "categories": None if engines else _TABS[query.source],
        "language": options.locale,
        "time_range": _RANGES.get(options.tbs or ""),
    }
    return " ".join(words), {name: it for name, it in choices.items() if it}


def _interleave(queries: list[_Query], limit: int) -> list[Document]:
    """Takes a hit from each query in turn, so that no category crowds out the others."""
    entries: dict[str | None, Document] = {}
    for rank in zip_longest(*(it.hits for it in queries)):
        for query, hit in zip(queries, rank, strict=True):
            if hit and len(entries) < limit:
                entries.setdefault(query.identity(hit), _entry(query, hit, len(entries) + 1))
    return list(entries.values())


def _entry(query: _Query, hit: Hit, position: int) -> Document:
    width, height = hit.size or (None, None)
    own: dict[SourceName, dict[str, Any]] = {
        "web": {"description": hit.text, "category": query.category},
        "news": {"snippet": hit.text, "date": hit.date, "imageUrl": hit.image_url},
        "images": {"imageUrl": hit.image_url, "imageWidth": width, "imageHeight": height},
    }
    entry = {"url": hit.url, "title": hit.title, **own[query.source], "position": position}
    entry |= {alias: entry.get(name) for name, alias in _ALIASES.items()}
    return {name: it for name, it in entry.items() if it is not None}
