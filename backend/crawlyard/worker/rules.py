"""Keeps the scope of each seed up to date, as the crawl's exclusions change."""

from collections.abc import Callable

from crawlyard.capture.recent import Recent
from crawlyard.protocol.config import CrawlConfig, as_list
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.messages import Exclusions
from crawlyard.protocol.seeds import scope_of
from crawlyard.urls.actions import is_allowed
from crawlyard.urls.patterns import PatternTooSlow
from crawlyard.urls.scope import Scope


class Rules:
    """The crawl's config and its seeds' scopes, under the exclusions that hold now."""

    def __init__(
        self,
        config: CrawlConfig,
        first_seeds: list[str],
        log: Callable[[LogLine], None],
    ) -> None:
        self.config = config
        self.version = -1
        self._first_seeds = first_seeds
        self._log = log
        self._added: list[str] = []
        self._scopes: Recent[Scope] = Recent(1000)
        self._reported: set[str] = set()

    def update(self, exclusions: Exclusions) -> None:
        self.version = exclusions.version
        self.config = self.config.model_copy(
            update={"exclude": exclusions.configured, "allow_traps": exclusions.allowed_traps}
        )
        self._added = exclusions.added
        self._scopes.clear()

    def scope(self, seed: str) -> Scope:
        scope = self._scopes.get(seed)
        if scope is None:
            scope = scope_of(seed, self.config, self._added, self._report_slow)
            self._scopes.put(seed, scope)
        return scope

    def allows_trap(self, url: str) -> bool:
        return is_allowed(url, as_list(self.config.allow_traps))

    def seed_covering(self, url: str, preferred: str) -> str | None:
        """Finds a seed whose scope holds the URL, trying `preferred` first."""
        for seed in (preferred, *self._first_seeds):
            scope = self.scope(seed)
            if url in scope.anchors or scope.contains(url):
                return seed
        return None

    def _report_slow(self, slow: PatternTooSlow) -> None:
        if str(slow) not in self._reported:
            self._reported.add(str(slow))
            self._log(LogLine("error", "exclusion", f"{slow} It counts as not matching there."))
