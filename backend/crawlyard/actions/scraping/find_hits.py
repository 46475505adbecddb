"""Turns a search's options into questions for SearXNG, and pages through its answers."""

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
class Found:
    hits: dict[SourceName, list[Document]]
    warnings: list[str]


@dataclass
class _Question:
    source: SourceName
    category: CategoryName | None
    hits: list[Hit] = field(default_factory=list)
    error: CrawlyardError | None = None
    warning: str | None = None

    def identity(self, hit: Hit) -> str | None:
        """One page can have many images."""
        return hit.image_url if self.source == "images" else hit.url


async def find_hits(searxng: Searxng, options: SearchOptions, deadline: Deadline) -> Found:
    """Fails only if a question failed and there is no hit at all to show."""
    categories: list[CategoryName | None] = [*options.category_names] or [None]
    questions = [
        _Question(source, category)
        for source in options.source_names
        for category in (categories if source == "web" else [None])
    ]
    await asyncio.gather(*(_ask(searxng, it, options, deadline) for it in questions))
    errors = [it.error for it in questions if it.error]
    if errors and not any(it.hits for it in questions):
        raise errors[0]
    warnings = [f"Some hits may be missing. {error}" for error in errors]
    warnings += [it.warning for it in questions if it.warning]
    hits = {
        source: _in_turns([it for it in questions if it.source == source], options.limit)
        for source in options.source_names
    }
    return Found(hits, list(dict.fromkeys(warnings)))


async def _ask(
    searxng: Searxng, question: _Question, options: SearchOptions, deadline: Deadline
) -> None:
    try:
        async with asyncio.timeout(deadline.left):
            await _page_through(searxng, question, options)
    except TimeoutError:
        question.error = timed_out()
    except Unavailable as error:
        question.error = error


async def _page_through(searxng: Searxng, question: _Question, options: SearchOptions) -> None:
    text, choices = _wording(question, options)
    seen: set[str] = set()
    for number in range(1, MAX_PAGES + 1):
        results, before = await searxng.page(text, number, choices), len(seen)
        for hit in results.hits:
            if (identity := question.identity(hit)) and identity not in seen:
                seen.add(identity)
                if options.admits(hit.url):  # Not every engine knows `site:`.
                    question.hits.append(hit)
        if not seen and results.failed_engines:
            question.warning = f"These engines failed: {', '.join(results.failed_engines)}."
        if len(question.hits) >= options.limit or len(seen) == before:
            return
    question.warning = f"Only {MAX_PAGES} pages of results were read."


def _wording(question: _Question, options: SearchOptions) -> tuple[str, dict[str, str]]:
    engines = _ENGINES.get(question.category or "")
    words = [options.query]
    if question.category == "pdf":
        words.append("filetype:pdf")
    if not engines:  # Those would look for an operator as if it were a word.
        if sites := [f"site:{it}" for it in options.include_domains]:
            words.append(f"({' OR '.join(sites)})" if len(sites) > 1 else sites[0])
        words += [f"-site:{it}" for it in options.exclude_domains]
    choices = {
        "engines": engines,
        # SearXNG would add a category's engines to those that are named.
        "categories": None if engines else _TABS[question.source],
        "language": options.locale,
        "time_range": _RANGES.get(options.tbs or ""),
    }
    return " ".join(words), {name: it for name, it in choices.items() if it}


def _in_turns(questions: list[_Question], limit: int) -> list[Document]:
    """So that no category crowds out the others."""
    entries: dict[str | None, Document] = {}
    for rank in zip_longest(*(it.hits for it in questions)):
        for question, hit in zip(questions, rank, strict=True):
            if hit and len(entries) < limit:
                entries.setdefault(question.identity(hit), _entry(question, hit, len(entries) + 1))
    return list(entries.values())


def _entry(question: _Question, hit: Hit, position: int) -> Document:
    width, height = hit.size or (None, None)
    own: dict[SourceName, dict[str, Any]] = {
        "web": {"description": hit.text, "category": question.category},
        "news": {"snippet": hit.text, "date": hit.date, "imageUrl": hit.image_url},
        "images": {"imageUrl": hit.image_url, "imageWidth": width, "imageHeight": height},
    }
    entry = {"url": hit.url, "title": hit.title, **own[question.source], "position": position}
    entry |= {alias: entry.get(name) for name, alias in _ALIASES.items()}
    return {name: it for name, it in entry.items() if it is not None}
