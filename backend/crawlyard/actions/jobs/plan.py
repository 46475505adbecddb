"""Turns a request for a crawl or a batch into a crawl's config, or refuses it."""

import math
from dataclasses import dataclass, field
from typing import Any

from crawlyard.actions.egress import EgressRules
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.scraping.checks import ScrapeChecks, parse_target
from crawlyard.domain.workflows.validation import check_config
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.job_options import BatchRequest, CrawlRequest, JobKind, JobOptions
from crawlyard.protocol.scrape_options import ScrapeOptions

MAX_WIDTH = 32
BEHAVIOR_SECONDS = 15


@dataclass(frozen=True)
class Plan:
    kind: JobKind
    urls: list[tuple[str, str]]
    """Each as it was given, and parsed."""
    config: CrawlConfig
    options: ScrapeOptions
    job: JobOptions
    width: int
    warnings: list[str]
    drops_similar: bool = False
    invalid_urls: list[str] = field(default_factory=list)


@dataclass
class JobPlanner:
    _egress_rules: EgressRules
    _regex_pool: RegexPool
    _scrape_checks: ScrapeChecks

    async def plan_crawl(self, request: CrawlRequest) -> Plan:
        url, options = parse_target(request.url), request.scrape_options
        if request.prompt:
            raise _unsupported("A crawl's prompt", "Give its options yourself.")
        self._check(request, options)
        depth = request.max_discovery_depth
        config = _config(
            options,
            scope_type="domain" if request.allow_subdomains else "host",
            extra_hops=int(request.allow_external_links),
            depth=-1 if depth is None else depth,
            limit=request.limit,
            use_sitemap=request.sitemap != "skip",
            use_robots=not request.ignore_robots_txt,
            page_extra_delay=math.ceil(request.delay),
            paths=request.path_rules(
                below_seed=not request.crawl_entire_domain,
                ignore_query=request.ignore_query_parameters,
                sitemap_only=request.sitemap == "only",
            ),
        )
        await self._regex_pool.run(
            lambda: check_config(config.model_copy(update={"lang": None}), [])
        )
        width = 1 if request.delay else _width(request)
        warnings, similar = _warnings(request, options), request.deduplicate_similar_urls
        return Plan(
            "crawl", [(request.url, url)], config, options, request, width, warnings, similar
        )

    def plan_batch(self, request: BatchRequest) -> Plan:
        if request.append_to_id:
            raise _unsupported("appendToId", "Start another batch.")
        self._check(request, request)
        urls, invalid = [], []
        for given in request.urls:
            try:
                urls.append((given, parse_target(given)))
            except Invalid:
                if not request.ignore_invalid_urls:
                    raise
                invalid.append(given)
        if not urls:
            raise Invalid("invalid_url", "None of the URLs is valid.")
        config, warnings = _config(request, scope_type="page"), _warnings(request, request)
        return Plan(
            "batch", urls, config, request, request, _width(request), warnings, False, invalid
        )

    def plan_scrape(self, url: str, options: ScrapeOptions) -> Plan:
        """Plans the capture of one page. It refuses what a job would only warn about."""
        target = parse_target(url)
        self._scrape_checks.check_options(options)
        if options.actions:
            raise _unsupported("With archive, actions", "Replay could not repeat them.")
        if options.min_age is not None:
            raise _unsupported("With archive, minAge", "An archived page is always fetched.")
        if _shapes_screenshot(options):
            what = "With archive, a screenshot's fullPage, viewport and quality"
            raise _unsupported(what, "The archive keeps a PNG of the first screen.")
        config = _config(options, scope_type="page")
        return Plan("scrape", [(url, target)], config, options, JobOptions(), 1, [])

    def _check(self, job: JobOptions, options: ScrapeOptions) -> None:
        self._scrape_checks.check_options(options)
        if options.actions:
            raise _unsupported("In a job, actions", "Scrape such pages one by one.")
        if options.min_age is not None:
            raise _unsupported("In a job, minAge", "A job always fetches its pages.")
        if job.webhook:
            self._egress_rules.refuse_private_literal("webhook", job.webhook.url)


def _unsupported(what: str, advice: str) -> Invalid:
    return Invalid("not_supported", f"{what}: not supported. {advice}")


def _config(options: ScrapeOptions, **scope: Any) -> CrawlConfig:
    config = CrawlConfig(
        renderer=options.lane,
        page_load_timeout=math.ceil(options.timeout / 1000),
        post_load_delay=math.ceil(options.wait_for / 1000),
        behaviors="autoscroll,autoplay,autofetch",  # A scrape clicks only where it is told to.
        behavior_timeout=BEHAVIOR_SECONDS,
        screenshots=options.format("screenshot") is not None,
        block_ads=options.block_ads,
        **scope,
    )
    # These two have been checked as headers, which allows more than a workflow's form does.
    agent = options.user_agent and options.user_agent.replace("\t", " ")[:1000]
    return config.model_copy(update={"user_agent": agent, "lang": options.language})


def _width(job: JobOptions) -> int:
    return min(job.max_concurrency or MAX_WIDTH, MAX_WIDTH)


def _shapes_screenshot(options: ScrapeOptions) -> bool:
    shot = options.format("screenshot")
    return bool(shot and (shot.full_page or shot.viewport or shot.quality))


def _warnings(job: JobOptions, options: ScrapeOptions) -> list[str]:
    warnings = job.warnings()
    if _shapes_screenshot(options):
        warnings.append("In a job, a screenshot is a PNG of the first screen, whatever is asked.")
    if (job.max_concurrency or 0) > MAX_WIDTH:
        warnings.append(f"maxConcurrency was lowered to {MAX_WIDTH}.")
    return warnings
