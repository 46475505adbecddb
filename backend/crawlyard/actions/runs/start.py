"""Records a new run. A controller takes it from there."""

from dataclasses import dataclass

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.validation import behaviour_warnings
from crawlyard.protocol.log_lines import LogLine
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Duplicate


@dataclass
class RunStarts:
    _settings: Settings
    _items: ItemStore
    _log: LogStore
    _orgs: OrgStore
    _runs: RunStore
    _capabilities: Capabilities
    _kinds: RunKinds

    async def add(self, run: Run) -> None:
        """Stores a run of any kind, in the transaction that starts it."""
        kind = self._kinds.of(run)
        exclusivity = kind.exclusivity(run)
        run.takes_slot, run.charges_storage = kind.takes_slot, kind.charges_storage
        run.exclusive_key = exclusivity.key if exclusivity else None
        try:
            await self._runs.add(run)
        except Duplicate:
            if exclusivity is None:
                raise
            raise exclusivity.refusal from None

    def fit_to_means(self, org: Org, run: Run) -> None:
        """Gives a run the page limit and the renderer that its organisation and deployment have."""
        run.page_limit = lowest_limit(
            run.config.limit, org.quotas.max_pages_per_crawl, self._settings.max_pages_per_crawl
        )
        asked = run.config.renderer
        if asked is None or (asked == "auto" and not self._capabilities.browser):
            renderer = "browser" if self._capabilities.browser else "http"
            run.config = run.config.model_copy(update={"renderer": renderer})
        # Only a browser can tell whether a custom behaviour matches a page.
        elif asked == "auto" and run.config.custom_behaviors:
            run.config = run.config.model_copy(update={"renderer": "browser"})
        # A channel may keep a release that lacks this scope.
        if run.config.scope_type == "path" and run.crawler_channel != "default":
            run.config = run.config.changed({"scope_type": "prefix", "paths": {"below_seed": True}})

    async def record_crawl(self, org: Org, item: Item, run: Run) -> None:
        """Stores a run with the crawl item that it will fill, within this deployment's means."""
        item.image = self._settings.channel_images.get(run.crawler_channel) or item.image
        if run.config.renderer in (None, "auto") and not self._capabilities.browser:
            message = "This server has no Chromium, so pages are fetched without running scripts"
            await self._log.add(org.id, item.id, 1, [LogLine("warn", "browser", message)])
        self.fit_to_means(org, run)
        if warnings := behaviour_warnings(run.config):
            lines = [LogLine("warn", "behavior", it) for it in warnings]
            await self._log.add(org.id, item.id, 1, lines)
        await self.add(run)
        await self._items.add(item)
        await self._orgs.count_crawls(org.id, 1)


def lowest_limit(*limits: int | None) -> int:
    """Returns the strictest of some limits, where 0 and None mean no limit."""
    return min(filter(None, limits), default=0)
