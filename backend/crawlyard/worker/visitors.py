"""Builds what visits a crawl's pages and sitemaps."""

from functools import partial

from crawlyard.capture.action_guard import ActionGuard
from crawlyard.capture.browser.ads import is_ad
from crawlyard.capture.browser.lane import BrowserLane
from crawlyard.capture.browser.outages import Outages
from crawlyard.capture.browser.replies import SharedResponses
from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.browser.streams import BrowserStreams
from crawlyard.capture.browser.traffic import Network
from crawlyard.capture.credentials import Credentials
from crawlyard.capture.earlier import Revalidator
from crawlyard.capture.http_lane import HttpLane
from crawlyard.capture.lanes import Lanes
from crawlyard.capture.login_observer import LoginObserver
from crawlyard.capture.navigator import Navigator, NoRecorder
from crawlyard.capture.resources import ResourceLoader
from crawlyard.capture.robots import Robots
from crawlyard.capture.stalls import Stalls
from crawlyard.capture.streams.capture import Streams
from crawlyard.capture.streams.files import Means
from crawlyard.content.sandbox import BatchingSandbox
from crawlyard.frontier.queue import Frontier
from crawlyard.protocol.config import DEFAULT_PAGE_TIMEOUT, as_list
from crawlyard.protocol.entries import Kind
from crawlyard.protocol.messages import RunSpec
from crawlyard.worker.access import AccessWatch
from crawlyard.worker.crawl import Visitor
from crawlyard.worker.equipment import Equipment
from crawlyard.worker.heartbeat import HeartbeatLoop
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.login_watch import LoginWatch
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.pages import PageVisitor
from crawlyard.worker.rules import Rules
from crawlyard.worker.sitemaps import SitemapVisitor
from crawlyard.worker.traps.visitor import WatchedVisitor
from crawlyard.worker.traps.watch import TrapWatch


def crawl_visitors(
    spec: RunSpec,
    equipment: Equipment,
    sandbox: BatchingSandbox,
    frontier: Frontier,
    rules: Rules,
    outbox: Outbox,
    heartbeats: HeartbeatLoop,
    for_sites: SiteBehaviours | None,
) -> dict[Kind, Visitor]:
    """Wires the lanes, the guard and the watches into a visitor for each kind of entry."""
    config, fetcher, ad_hosts = spec.config, equipment.fetcher, frozenset(spec.ad_hosts)

    is_unwanted = partial(is_ad, hosts=ad_hosts)
    credentials = Credentials(spec.login, spec.logins, spec.extra_headers)
    guard = ActionGuard(credentials, sandbox.run_among_others, as_list(config.allow_actions))
    stalls = Stalls(config.page_load_timeout or DEFAULT_PAGE_TIMEOUT)
    revalidator = Revalidator(outbox.originals, outbox.scratch) if outbox.originals else None
    navigator = Navigator(fetcher, outbox, guard, stalls, revalidator)
    robots = Robots(navigator, enforced=bool(config.use_robots), user_agent=config.user_agent)
    links = LinkJudge(
        rules,
        robots,
        guard,
        outbox.log,
        follows=spec.follows_links,
        why_not_followed=spec.why_not_followed,
        drops_similar=spec.drops_similar,
    )
    unrecorded, committed = Navigator(fetcher, NoRecorder(), guard), frontier.committed_resources
    means = Means(
        navigator=navigator,
        unrecorded=unrecorded,
        vet=robots.vet,
        is_unwanted=is_unwanted,
        committed=committed,
        archive=outbox,
        is_over_size=heartbeats.over_size,
        has_ended=fetcher.has_ended,
    )
    # A job's caller wants the text of a page, not its films.
    streams = None if spec.renders_only_for_text else Streams(means, sandbox.run_among_others)
    resources = ResourceLoader(navigator, robots, sandbox, committed, is_unwanted, streams)
    in_browser = BrowserStreams(streams, outbox.scratch) if streams else None
    network = Network(navigator, robots.vet, is_unwanted, SharedResponses(), Outages(), in_browser)
    tabs, redactor = equipment.tabs, fetcher.redactor
    lanes = Lanes(
        navigator,
        HttpLane(
            resources,
            sandbox,
            config.link_selectors,
            for_text=spec.renders_only_for_text,
            clicks="autoclick" in config.behaviour_names,
            streams=streams,
        ),
        BrowserLane(tabs, network, outbox.log, config, fetcher.has_ended, redactor, for_sites)
        if tabs
        else None,
        http_first=config.renderer == "auto",
    )
    access = AccessWatch(
        spec, unrecorded, equipment.sessions, heartbeats.politeness, heartbeats.halt
    )
    # What it asks for is never archived, so it shares no responses with the crawl.
    unseen = Network(unrecorded, robots.vet, is_unwanted, SharedResponses())
    observer = LoginObserver(
        config, sandbox.run_among_others, unseen, tabs, outbox.log, fetcher.has_ended
    )
    login = LoginWatch(spec, credentials, observer, rules, equipment.sessions, heartbeats.halt)
    pages: Visitor = PageVisitor(
        lanes, equipment.sessions, access, login, robots, rules, links, outbox, spec
    )
    if spec.follows_links:  # Otherwise a user has named every page.
        evidence, limit = frontier.trap_evidence, spec.page_limit
        watch = TrapWatch(evidence, links, rules.allows_trap, limit, spec.known_traps)
        pages = WatchedVisitor(pages, watch)
    return {"page": pages, "sitemap": SitemapVisitor(navigator, robots, rules, links, outbox.log)}
