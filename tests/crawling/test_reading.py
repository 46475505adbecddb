"""Both lanes find the same links and the same words in a page, however its markup offers them."""

import gzip

import pytest

from crawlyard.content.compression import DAMAGED
from crawlyard.content.html import MAX_HTML_BYTES
from tests.support.client import ok
from tests.support.site import Reply, image, page

SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:l="http://www.w3.org/1999/xlink">{}</svg>'
OFFERS = """<!doctype html><title>Offers</title><base target=_top><base href="/to/">
<img src=/map.png usemap=#m><map name=m><area href=area></map>
<svg><a xlink:href=xlink><text>a</text></a><a href=svg><text>b</text></a></svg>
<noscript><a href=noscript>c</a></noscript>
<div><template shadowrootmode=open><a href=shadow>d</a><img src=/shadow.png></template></div>
<template><a href=/unused>e</a></template>
<iframe srcdoc="<a href=srcdoc>f</a><img src=/srcdoc.png>"></iframe>
<object data=/object.svg></object><img src=/picture.svg>
<a href=/alone.svg>g</a> <a href=/page.xml>h</a> <a href=/frames>i</a>
<a href=" \\to\\sla&#10;shes ">j</a> <a href="http:scheme">k</a> <a href="x/%2E./dots">l</a>
<a href=/koi8>m</a>"""
XHTML = """<html xmlns="http://www.w3.org/1999/xhtml" xmlns:h="http://www.w3.org/1999/xhtml">
<head><title/></head><body><h:a href="/to/xhtml">a</h:a><![CDATA[<a href="/unused">]]></body></html>
"""
WORDS = """<title>Words</title><header>The Daily</header>
<article><header><h1>Mayor denies it</h1></header>
<p>It is un<b>believ</b>able,
says H<sub>2</sub>O<sup>1</sup>.<br>More<table><tr><td>one<td>two</table>
<pre>a = 1
b = <i>2</i></pre><footer><a href=/>Tag</a><a href=/>Other</a></footer></article>"""


def svg(target):
    return Reply(SVG.format(f'<a l:href="{target}"><text>a</text></a>'), mime="image/svg+xml")


@pytest.mark.parametrize("renderer", ["http", "browser"])
def test_every_link_that_markup_offers_is_followed(org, site, renderer):
    pictures = ("/map.png", "/shadow.png", "/srcdoc.png")
    site.serve(
        {
            "/": Reply(OFFERS + WORDS),
            "/object.svg": svg("/to/object"),
            "/picture.svg": svg("/unused"),
            "/alone.svg": svg("/to/alone"),
            "/page.xml": Reply(XHTML, mime="application/xml"),
            "/frames": Reply("<frameset><frame src=/frame></frameset>"),
            "/frame": page("/to/frame"),
            "/koi8": Reply('<meta charset=koi8-r><a href="/to/я?я&#8364;">a</a>'.encode("koi8-r")),
            **dict.fromkeys(pictures, image()),
        }
    )
    site.fallback = Reply("The end", mime="text/plain")
    crawl = org.crawl(site.url("/"), renderer=renderer, screenshots=False, behaviors="")

    names = "area xlink svg noscript shadow srcdoc object alone xhtml frame slashes scheme dots"
    asked = {it.path for it in site.requests}
    assert {it[4:] for it in asked if it.startswith("/to/")} == {
        *names.split(),
        "%D1%8F?%D1%26%238364%3B",
    }
    assert asked.issuperset(pictures)
    assert "/unused" not in asked
    text = next(it["text"] for it in crawl.download().pages if it["url"] == site.url("/"))
    assert text.splitlines()[-9:] == [
        "The Daily",
        "Mayor denies it",
        "It is unbelievable, says H2O 1.",
        "More",
        "one",
        "two",
        "a = 1",
        "b = 2",
        "Tag Other",
    ]


def test_whatever_is_only_partly_read_is_reported(org, site):
    def packed(start, mime):
        body = gzip.compress(start + b" " * (MAX_HTML_BYTES + 1), 1)
        return Reply(body, mime=mime, headers={"Content-Encoding": "gzip"})

    damaged = gzip.compress(str(list(range(9000))).encode())[:2000]
    site.serve(
        {
            "/": page("/long", "/damaged", "/deep", extra="<link rel=stylesheet href=/long.css>"),
            "/long": packed(b"<a href=/early>a</a>", "text/html"),
            "/long.css": packed(b"", "text/css"),
            "/early": page(),
            "/damaged": Reply(damaged, headers={"Content-Encoding": "gzip"}),
            "/deep": Reply("<iframe src=/deep1></iframe>"),
            **{f"/deep{n}": Reply(f"<iframe src=/deep{n + 1}></iframe>") for n in range(1, 9)},
        }
    )
    crawl = org.crawl(site.url("/"))

    assert "/early" in crawl.paths()
    reasons = {it["url"]: it["reason"] for it in ok(crawl.get("/urls"))["items"] if it["reason"]}
    assert reasons == {
        site.url("/long"): "Archived, but only its first 16 MiB were read",
        site.url("/long.css"): "Archived, but only its first 16 MiB were read",
        site.url("/damaged"): DAMAGED,
        site.url("/deep"): "Archived, but its innermost frames were not read",
    }


def feed(*links, extra=""):
    items = "".join(f"<item><link>{it}</link></item>" for it in links)
    return f'<?xml version="1.0"?>{extra}<rss version="2.0"><channel>{items}</channel></rss>'


def test_a_seed_that_is_a_feed_or_a_sitemap_has_its_entries_crawled(org, site):
    style = '<?xml-stylesheet href="/feed.xsl"?>'
    elsewhere = site.url("/elsewhere", host="b.test")
    index = "<sitemapindex><sitemap><loc>/maps/part.xml</loc></sitemap></sitemapindex>"
    site.serve(
        {
            "/blog/feed/": Reply(feed("/blog/post#top", "/private", elsewhere, extra=style)),
            "/blog/post": page("/blog/about", "/blog/feed/linked.xml"),
            "/blog/feed/linked.xml": Reply(feed("/blog/feed/in", "/out"), mime="text/xml"),
            "/maps/one.xml": Reply("<urlset><loc>/listed</loc></urlset>", mime="text/plain"),
            "/maps/index.xml": Reply(index, mime="application/xml"),
            "/maps/part.xml": Reply("<urlset><loc>/maps/deep</loc></urlset>", mime="text/xml"),
        }
    )
    site.fallback = page()
    seeds = ("/blog/feed/", "/maps/one.xml", "/maps/index.xml")
    crawl = org.crawl(*map(site.url, seeds), exclude=["private"])

    found = ("/blog/post", "/blog/feed/linked.xml", "/blog/feed/in", "/listed", "/maps/deep")
    assert crawl.paths() == sorted(seeds + found)
    assert site.hits("/feed.xsl") == 1
    assert crawl.info()["concerns"] == []


@pytest.mark.outside
def test_the_browser_reads_a_false_label_and_reports_damage(org, site):
    labelled = {"Content-Encoding": "gzip"}
    damaged = gzip.compress(str(list(range(9000))).encode())[:2000]
    site.serve({"/": Reply("<a href=/cut>Plain</a>", headers=labelled)})
    site.serve({"/cut": Reply(damaged, headers=labelled)})
    crawl = org.crawl(site.url(), renderer="browser", screenshots=False, behaviors="")
    assert [it["problem"] for it in crawl.pages()] == [None, DAMAGED]
