"""URL WIDTH: follows links and reads titles with Scrapy, and archives nothing."""

import sys
import time
from urllib.parse import urldefrag

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

URL, WIDTH = sys.argv[1], int(sys.argv[2])
titles, seen = [], {URL}


class Follow(scrapy.Spider):
    name = "follow"
    start_urls = (URL,)

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        titles.append(response.xpath("//title/text()").get())
        # Far cheaper than its link extractor, and than a Request for its own filter to drop.
        for href in {it.partition("#")[0] for it in response.selector.root.xpath("//a/@href")}:
            url = urldefrag(response.urljoin(href))[0]
            if url.startswith(URL) and url not in seen:
                seen.add(url)
                yield scrapy.Request(url)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": WIDTH,
        "CONCURRENT_REQUESTS_PER_DOMAIN": WIDTH,
        "DOWNLOAD_DELAY": 0,
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        **dict.fromkeys(
            ("LOG_ENABLED", "COOKIES_ENABLED", "HTTPPROXY_ENABLED", "TELNETCONSOLE_ENABLED"), False
        ),
    }
)
process.crawl(Follow)
started = time.perf_counter()
process.start()
print(len(titles), time.perf_counter() - started)
