"""A map: handed to the scraper, and charged."""

from crawlyard.actions.egress import egress_policy
from crawlyard.actions.platform import Platform
from crawlyard.actions.scraping.scrape import metered_call
from crawlyard.domain.orgs.org import Org
from crawlyard.protocol.mapping import MapCall, MapOptions, MapReply


async def make_map(platform: Platform, org: Org, url: str, options: MapOptions) -> MapReply:
    """`url` has been parsed."""
    async with metered_call(platform, org, options.timeout) as deadline:
        egress = egress_policy(platform)
        call = MapCall(
            org_id=org.id, seconds=deadline.left, url=url, egress=egress, options=options
        )
        reply: MapReply = await platform.scraper.ask(call)
    return reply
