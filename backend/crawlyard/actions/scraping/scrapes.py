"""Scrapes one page, or maps one site, while the caller waits.

Nothing is stored, so these calls leave no entry in the audit log.
"""

from dataclasses import dataclass

from crawlyard.actions.actor import Actor
from crawlyard.actions.egress import EgressRules
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.scraping.checks import ScrapeChecks, parse_target
from crawlyard.actions.scraping.scraper_calls import ScraperCalls
from crawlyard.clients.scraper import ScraperClient
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.workflows.validation import check_config
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.mapping import MapCall, MapOptions, MapReply
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, LoadCall, warn


@dataclass(frozen=True)
class Concurrency:
    """How many of an organisation's calls the scraper has under way, and how many it allows."""

    taken: int
    most: int


@dataclass
class Scrapes:
    _scraper: ScraperClient
    _calls: ScraperCalls
    _checks: ScrapeChecks
    _egress_rules: EgressRules
    _regex_pool: RegexPool

    async def scrape(self, actor: Actor, url: str, options: ScrapeOptions) -> Document:
        actor.require(Role.CRAWLER)
        target = parse_target(url)
        self._checks.check_options(options)
        async with self._calls.metered(actor.org, options.timeout) as deadline:
            document = await self._calls.scrape(
                actor.org_id, target, options, deadline, as_given=url
            )
        warn(document, *options.warnings())
        return document

    async def map_site(self, actor: Actor, url: str, options: MapOptions) -> MapReply:
        actor.require(Role.CRAWLER)
        target = parse_target(url)
        config = CrawlConfig(paths=options.path_rules())
        await self._regex_pool.run(lambda: check_config(config, []))
        async with self._calls.metered(actor.org, options.timeout) as deadline:
            egress = self._egress_rules.egress_policy()
            call = MapCall(
                org_id=actor.org_id,
                seconds=deadline.left,
                url=target,
                egress=egress,
                options=options,
            )
            reply: MapReply = await self._scraper.ask(call)
        return reply

    async def concurrency(self, actor: Actor) -> Concurrency:
        load = await self._scraper.ask(LoadCall(org_id=actor.org_id, seconds=30))
        return Concurrency(load["taken"], load["most"])
