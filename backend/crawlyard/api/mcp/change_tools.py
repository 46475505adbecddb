"""The tools that tell what has changed on a site between two crawls."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from crawlyard.actions.pages.changes import CrawlComparisons
from crawlyard.api.mcp.paging import (
    MAX_CHARS,
    Limit,
    MaxChars,
    PagedArguments,
    PagedResult,
    Paging,
    fitting,
    label,
    part_of,
    window_at,
)
from crawlyard.api.mcp.tool import Call, CrawlId, Result, Tool, Url
from crawlyard.content.text_diff import Piece
from crawlyard.domain.pages.changes import ChangeKind

_SIGNS = {"same": " ", "added": "+", "removed": "-"}


class ComparisonArguments(PagedArguments):
    crawl_id: CrawlId
    """The later crawl, from list_crawls. It must have finished."""
    since: CrawlId | None = None
    """The id of the earlier crawl. By default, the previous one of the same workflow or URL."""


class ChangesArguments(ComparisonArguments):
    kinds: Annotated[list[ChangeKind], Field(min_length=1)] = ["added", "changed", "removed"]
    """`unchecked` pages are those that one of the crawls missed, so nobody can tell."""
    limit: Limit = 50


class Change(Result):
    url: str
    kind: ChangeKind
    title: str | None
    reason: str | None


class Changes(PagedResult):
    crawl_id: str
    since: str | None
    """Null if there is no earlier crawl. All pages then count as added."""
    counts: dict[str, int]
    total: int
    changes: list[Change]


class DiffArguments(ComparisonArguments):
    url: Url
    """As list_changes gave it."""
    max_chars: MaxChars = MAX_CHARS


class Diff(PagedResult):
    url: str
    since: str | None
    total_chars: int
    diff: str
    """Empty if the text is the same."""


@dataclass
class ChangeTools:
    _comparisons: CrawlComparisons
    _paging: Paging

    def tools(self) -> list[Tool]:
        return [
            Tool(self.list_changes, "List changed pages", "reads_archive"),
            Tool(self.diff_page, "Show how a page changed", "reads_archive"),
        ]

    async def list_changes(self, call: Call, asked: ChangesArguments) -> Changes:
        """List the pages that were added, changed or removed between two crawls of a site. Use
        diff_page to see what changed in one of them.
        """
        kinds = sorted(set(asked.kinds))
        cursors = self._paging.of(call, "list_changes", asked.crawl_id, asked.since, kinds)
        start, since = _position(cursors.read(asked.cursor)) if asked.cursor else (0, asked.since)
        window, seen = window_at(start, asked.limit)
        found = await self._comparisons.changed_pages(
            call.actor, asked.crawl_id, since, kinds, window
        )
        changes = fitting(
            Change(
                url=it["url"], kind=it["kind"], title=label(it["title"]), reason=label(it["reason"])
            )
            for it in found.rows[seen:]
        )
        total = sum(found.counts.get(it, 0) for it in kinds)
        return Changes(
            crawl_id=asked.crawl_id,
            since=found.since,
            counts=found.counts,
            total=total,
            changes=changes,
            next_cursor=cursors.unless_done(start + len(changes), total, found.since or ""),
        )

    async def diff_page(self, call: Call, asked: DiffArguments) -> Diff:
        """Show how one page's text changed between two crawls. A line that begins with `-` was
        removed, and one with `+` was added.
        """
        cursors = self._paging.of(call, "diff_page", asked.crawl_id, asked.since, asked.url)
        start, since = _position(cursors.read(asked.cursor)) if asked.cursor else (0, asked.since)
        found = await self._comparisons.changed_text(call.actor, asked.crawl_id, since, asked.url)
        text = "".join(map(_as_text, found.pieces))
        part = part_of(text, start, asked.max_chars)
        return Diff(
            url=asked.url,
            since=found.since,
            total_chars=len(text),
            diff=part,
            next_cursor=cursors.unless_done(start + len(part), len(text), found.since or ""),
        )


def _position(parts: list[str]) -> tuple[int, str | None]:
    """A cursor names the earlier crawl, so that the default cannot change between two replies."""
    return int(parts[0]), parts[1] or None


def _as_text(piece: Piece) -> str:
    if piece.op == "skipped":
        return f"@@ {piece.count} unchanged lines @@\n"
    return "".join(f"{_SIGNS[piece.op]} {line}\n" for line in piece.lines)
