"""Crawls with the worker's own judges of links and traps, but with no platform and no network."""

import asyncio
import hashlib
import heapq
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, cycle
from types import SimpleNamespace

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.page import CapturedPage
from crawlyard.clock import now
from crawlyard.content.html import read_html
from crawlyard.content.robot_marks import RobotMarks
from crawlyard.content.text_digest import text_digest
from crawlyard.protocol.config import CrawlConfig, Seed
from crawlyard.protocol.entries import Entry, PageRecord, Served, Settled
from crawlyard.protocol.seeds import encode_seed, seed_entry
from crawlyard.urls.traps import TrapDetector
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.rules import Rules
from crawlyard.worker.traps.watch import TrapWatch

_NO_OBJECTION = SimpleNamespace(known_to_forbid=lambda url: False, judge_link=lambda url: None)


@dataclass
class SimulatedCrawl:
    """It is also its workers' store of evidence."""

    pages: list[str] = field(default_factory=list)
    traps: dict[str, str] = field(default_factory=dict)
    has_ended: bool = False
    seen: set[str] = field(default_factory=set)
    evidence: Counter = field(default_factory=Counter)
    addresses: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)

    async def add(self, pattern, weight):
        self.evidence[pattern] += weight
        return self.evidence[pattern]

    async def has_unseen(self, urls):
        return not self.seen.issuperset(urls)

    async def claim(self, urls):
        return [
            url
            for url, address in urls
            if address in self.seen or self.addresses.setdefault(address, url) != url
        ]

    async def first_fingerprint(self, address, fingerprint):
        first = self.fingerprints.get(address)
        self.fingerprints.setdefault(address, fingerprint)
        return first


def simulate(url, answer, most=3000, workers=1, **config):
    """`answer` gives a URL's markup, or its markup, status and final URL."""
    crawl, settings = SimulatedCrawl(), CrawlConfig(scope_type="host", **config)

    def worker():
        rules = Rules(settings, [], lambda line: None)
        options = {"follows": True, "why_not_followed": None, "drops_similar": False}
        links = LinkJudge(rules, _NO_OBJECTION, _NO_OBJECTION, lambda line: None, **options)
        return links, TrapWatch(crawl, links, rules.allows_trap, 0, [])

    async def run():
        order, team = count(1), cycle([worker() for _ in range(workers)])
        queue = [(0, 0, seed_entry(encode_seed(Seed(url=url)), settings))]
        crawl.seen.add(url)
        while queue and len(crawl.pages) < most:
            entry, (links, watch) = heapq.heappop(queue)[2], next(team)
            async with watch.turn_of(entry) as trap:
                if trap:
                    crawl.traps[entry.url] = trap
                    continue
                page = _captured(entry.url, answer(entry.url))
                record = page.record
                crawl.pages.append(entry.url)
                crawl.seen.add(record.url)
                paths = TrapDetector(record.url, entry.lineage, record.digest, page.links)
                sightings = links.judge(entry, page.links, paths)
                await watch.review(entry, page, sightings)
            for sighting in sightings:
                if (link := sighting.entry).url in crawl.seen:
                    continue
                if sighting.skip == "trap":
                    crawl.traps[link.url] = sighting.detail
                elif sighting.skip is None:
                    crawl.traps.pop(link.url, None)
                    crawl.seen.add(link.url)
                    heapq.heappush(queue, (link.rank, next(order), link))
        crawl.has_ended = not queue

    asyncio.run(run())
    return crawl


def _captured(url, answer):
    markup, status, url = (answer, 200, url) if isinstance(answer, str) else answer
    data = markup.encode()
    record = PageRecord("", url, now(), LoadState.EXTRACTED, status)
    record.digest = hashlib.sha256(data).hexdigest()
    record.mime = "text/plain"
    page = CapturedPage(record, status >= 400, None, marks=RobotMarks(url, data))
    if markup.lstrip().lower().startswith(("<!doctype html", "<html")):
        document = read_html(data, url, "text/html; charset=utf-8")
        record.title, record.text_digest = (
            document.title,
            text_digest(document.title, document.text, document.core_text),
        )
        page.text, record.mime = document.text, "text/html"
        page.links = [] if page.failed else document.links
        page.resources = [
            Settled(Entry(it, "resource"), "captured", served=Served(200, "image/png", 1))
            for it in document.resources
            if it.endswith((".png", ".jpg"))
        ]
    return page
