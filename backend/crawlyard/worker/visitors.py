"""Builds what visits a crawl's pages and sitemaps."""

from crawlyard.capture.browser.ads import is_ad
from crawlyard.capture.browser.answers import SharedResponses
from crawlyard.capture.browser.lane import BrowserLane
from crawlyard.capture.browser.outages import Outages
from crawlyard.capture.browser.traffic import Network
from crawlyard.capture.http_lane import HttpLane
from crawlyard.capture.lanes import Lanes
from crawlyard.capture.navigator import Navigator, NoRecorder
from crawlyard.capture.resources import ResourceLoader
from crawlyard.capture.robots import Robots
from crawlyard.content.batching_sandbox import BatchingSandbox
from crawlyard.frontier.queue import Frontier
from crawlyard.protocol.entries import Kind
from crawlyard.protocol.messages import RunSpec
from crawlyard.urls.patterns import compile_pattern
from crawlyard.urls.scope import LOGOUT
from crawlyard.worker.access import AccessWatch
from crawlyard.worker.crawl import Visitor
from crawlyard.worker.equipment import Equipment
from crawlyard.worker.heartbeat import Pulse
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.pages import PageVisitor
from crawlyard.worker.rules import Rules
from crawlyard.worker.sitemaps import SitemapVisitor


def crawl_visitors(
    spec: RunSpec,
    equipment: Equipment,
    sandbox: BatchingSandbox,
    frontier: Frontier,
    rules: Rules,
    outbox: Outbox,
    pulse: Pulse,
) -> dict[Kind, Visitor]:
    config, fetcher, ad_hosts = spec.config, equipment.fetcher, frozenset(spec.ad_hosts)

    def is_unwanted(url: str) -> bool:
        return is_ad(url, ad_hosts) or bool(spec.login and compile_pattern(LOGOUT).matches(url))

    is_patch = spec.kind == "patch"
    navigator = Navigator(fetcher, outbox)
    robots = Robots(navigator, enforced=bool(config.use_robots))
    drops_similar = bool(spec.job and spec.job.drops_similar)
    links = LinkJudge(rules, robots, outbox.log, follows=not is_patch, drops_similar=drops_similar)
    resources = ResourceLoader(
        navigator, robots, sandbox, frontier.committed_resources, is_unwanted
    )
    network = Network(navigator, robots.vet, is_unwanted, SharedResponses(), Outages())
    tabs = equipment.tabs
    lanes = Lanes(
        navigator,
        HttpLane(resources, sandbox, config.link_selectors, for_text=spec.job is not None),
        BrowserLane(tabs, network, outbox, config, fetcher.has_ended) if tabs else None,
        http_first=config.renderer == "auto",
        logged_in=spec.login is not None,
    )
    unrecorded = Navigator(fetcher, NoRecorder())
    access = AccessWatch(spec, unrecorded, equipment.sessions, pulse.politeness, pulse.halt)
    return {
        "page": PageVisitor(
            lanes,
            equipment.sessions,
            access,
            robots,
            rules,
            links,
            outbox.log,
            is_patch=is_patch,
            is_batch=bool(spec.job and spec.job.is_batch),
        ),
        "sitemap": SitemapVisitor(navigator, robots, rules, links, outbox.log),
    }
