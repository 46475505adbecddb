"""Sums up a trial run's ledger by host and by pattern, with no I/O, so each case is testable."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.trial_results import SitePart, TrialHost
from crawlyard.urls.families import escape, family_of
from crawlyard.urls.parse import directory_of, host_of
from crawlyard.urls.patterns import MAX_PATTERN_LENGTH
from crawlyard.urls.scope import Skip

MAX_LISTED = 50
MAX_EXAMPLES = 3
MAX_FOLDER_DEPTH = 4
MAX_UNVISITED_KEPT = 20_000
_NOT_REACHED = (Skip.LIMIT, Skip.STOPPED)


@dataclass(slots=True)
class _Pages:
    pages: int = 0
    visited: int = 0
    size: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, row: LedgerRow) -> None:
        self.pages += 1
        self.visited += row.page_id is not None
        self.size += row.served.size if row.served else 0
        if len(self.examples) < MAX_EXAMPLES:
            self.examples.append(row.entry.url)

    def as_part(self, name: str, regex: str | None) -> SitePart:
        return SitePart(
            name=name,
            pages=self.pages,
            visited=self.visited,
            size=self.size,
            examples=self.examples,
            exclusion=regex if regex and len(regex) <= MAX_PATTERN_LENGTH else None,
        )


class SiteSurvey:
    """Counts the pages that a crawl would take: those that were visited, and those left over."""

    def __init__(self) -> None:
        self.all = _Pages()
        self.failed = 0
        self.skipped: Counter[str] = Counter()
        self.unvisited: list[str] = []
        """The first of them."""
        self._hosts: dict[str, _Pages] = {}
        self._patterns: dict[tuple[str, str], _Pages] = {}
        self._resources: Counter[str] = Counter()
        self._resource_bytes: Counter[str] = Counter()
        self._out_of_scope: Counter[str] = Counter()

    def add(self, rows: Iterable[LedgerRow]) -> None:
        for row in rows:
            host = host_of(row.entry.url)
            if row.entry.kind == "resource" and row.served:
                self._resources[host] += 1
                self._resource_bytes[host] += row.served.size
            elif row.entry.kind != "page" or row.redirects_to:
                continue
            elif row.outcome == "skipped" and row.reason not in _NOT_REACHED:
                self.skipped[str(row.reason)] += 1
                self._out_of_scope[host] += row.reason == Skip.OUT_OF_SCOPE
            else:
                self._add_page(row, host)

    def hosts(self) -> list[TrialHost]:
        hosts = []
        for name in self._hosts.keys() | self._resources.keys() | (+self._out_of_scope).keys():
            pages = self._hosts.get(name, _Pages())
            # An exclusion keeps out no resource, and one for the only host would leave no crawl.
            may_go = 0 < pages.pages < self.all.pages
            part = pages.as_part(name, f"^https?://{escape(name)}/" if may_go else None)
            part.size += self._resource_bytes[name]
            others = {"resources": self._resources[name], "out_of_scope": self._out_of_scope[name]}
            hosts.append(TrialHost.model_validate(dict(part) | others))
        hosts.sort(key=lambda it: (-it.pages, -it.resources, -it.out_of_scope, it.name))
        return hosts[:MAX_LISTED]

    def patterns(self) -> list[SitePart]:
        """The largest patterns. Of several that hold the same pages, the narrowest is listed."""
        distinct: dict[tuple[object, ...], tuple[str, str]] = {}
        for key, it in self._patterns.items():
            if 1 < it.pages < self._hosts[host_of(it.examples[0])].pages:
                distinct.setdefault((it.pages, *it.examples), key)
        largest = sorted(distinct.values(), key=lambda key: (-self._patterns[key].pages, key))
        return [self._patterns[key].as_part(*key) for key in largest[:MAX_LISTED]]

    def _add_page(self, row: LedgerRow, host: str) -> None:
        self.all.add(row)
        self.failed += row.outcome == "failed"
        if row.page_id is None and len(self.unvisited) < MAX_UNVISITED_KEPT:
            self.unvisited.append(row.entry.url)
        self._hosts.setdefault(host, _Pages()).add(row)
        for key in _patterns_of(row.entry.url):
            self._patterns.setdefault(key, _Pages()).add(row)


def _patterns_of(url: str) -> Iterator[tuple[str, str]]:
    """Yields the name and regex of a URL's family and of its folders, the narrowest first."""
    family = family_of(url)
    if family.parameter or family.shape == "facets" or "{" in family.path:
        yield family.pattern, family.regex
    host, *folders = directory_of(url).split("/")[2:-1]
    for depth in range(min(len(folders), MAX_FOLDER_DEPTH), 0, -1):
        folder = "/".join([host, *folders[:depth], ""])
        yield f"{folder}*", f"^https?://{escape(folder)}"
