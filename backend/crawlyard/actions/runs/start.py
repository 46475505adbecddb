"""Records a new run together with its item. A controller takes it from there."""

from dataclasses import dataclass

from crawlyard.actions.capabilities import Capabilities
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.log_lines import LogLine
from crawlyard.settings import Settings


@dataclass
class RunStarts:
    _settings: Settings
    _items: ItemStore
    _log: LogStore
    _orgs: OrgStore
    _runs: RunStore
    _capabilities: Capabilities

    async def record_crawl(self, org: Org, item: Item, run: Run) -> None:
        """In a transaction."""
        run.page_limit = lowest_limit(
            run.config.limit, org.quotas.max_pages_per_crawl, self._settings.max_pages_per_crawl
        )
        item.image = self._settings.channel_images.get(run.crawler_channel) or item.image
        asked = run.config.renderer
        if asked is None or (asked == "auto" and not self._capabilities.browser):
            renderer = "browser" if self._capabilities.browser else "http"
            run.config = run.config.model_copy(update={"renderer": renderer})
            if not self._capabilities.browser:
                message = (
                    "This deployment has no Chromium, so the HTTP lane is used and no script runs"
                )
                await self._log.add(org.id, item.id, 1, [LogLine("warn", "browser", message)])
        await self._runs.add(run)
        await self._items.add(item)
        await self._orgs.count_crawls(org.id, 1)


def lowest_limit(*limits: int | None) -> int:
    """0 is no limit."""
    return min(filter(None, limits), default=0)
