"""Feeds and sitemaps are told by their content, and give up their links however they are made."""

import gzip

import pytest

from crawlyard.content.listing import read_listing
from crawlyard.content.sitemap import is_mislabelled_list, kind_of_list

URL = "http://a.test/blog/feed/"
POST, SOUND = "http://a.test/blog/post?a=1&copy=2", "http://b.test/sound.mp3"
ESCAPED = POST.replace("&", "&amp;")
ENCLOSURE = f"<enclosure url='{SOUND}'/>"
FEEDS = {
    "RSS": f"""<?xml version="1.0"?><!-- made --><rss version="2.0"><channel><link>/</link>
        <atom:link rel="self" href="/no"/><image><link>/no</link></image>
        <item><guid>http://a.test/no</guid><link> {ESCAPED} </link>{ENCLOSURE}
        <description><![CDATA[<link>/no</link>]]></description></item></channel></rss>""",
    "only a guid": f"<rss><item><guid>{POST}</guid>{ENCLOSURE}</item>"
    "<item><guid isPermaLink='false'>http://a.test/no</guid></item></rss>",
    "after a warning": f"<br /><b>Warning</b>: oops <?xml version='1.0'?><rss><item>"
    f"<link><![CDATA[{POST}]]></link><media:content url='{SOUND}'/></item><item><link>http://cu",
    "RDF": f"""<rdf:RDF xmlns:rdf="x" xmlns="http://purl.org/rss/1.0/"><channel><items/></channel>
        <item rdf:about="x"><link>{ESCAPED}</link>{ENCLOSURE}</item></rdf:RDF>""",
    "Atom": f"""<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="/blog/old/">
        <a:entry xml:base="../"><a:source><a:link href="/no"/></a:source>
        <a:link rel="edit" href="/no"/><a:link href="post?a=1&amp;copy=2"/>
        <a:link rel="enclosure" href="{SOUND}"/></a:entry></a:feed>""",
    "JSON": f"""{{"version": "https:\\/\\/jsonfeed.org\\/version\\/1.1", "items": [7, {{"url": 7}},
        {{"url": "{POST}", "attachments": [{{"url": "{SOUND}"}}]}}]}}""",
}


def listing_of(data):
    return read_listing(kind_of_list(data), data, URL, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", FEEDS)
def test_a_feed_gives_its_items_and_enclosures(name, encoding):
    listing = listing_of(FEEDS[name].encode(encoding))
    assert (listing.kind, listing.links, listing.own) == ("feed", [POST, SOUND], [POST, SOUND])


def test_a_feed_owns_only_items_on_its_site_or_on_the_one_that_it_names():
    links = [f"http://{host}/" for host in ("www.a.test", "b.test", "c.test")]
    items = "".join(f"<item><link>{it}</link></item>" for it in links)
    listing = listing_of(f"<rss><channel><link>http://b.test/</link>{items}".encode())
    assert (listing.links, listing.own) == (links, links[:2])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("text", [f"<urlset><url><loc>{ESCAPED}</loc></url></urlset>", f"{POST}\n"])
def test_a_sitemap_gives_its_pages(text, pack):
    listing = listing_of(pack(text.encode()))
    assert (listing.kind, listing.own) == ("sitemap", [POST])


@pytest.mark.parametrize(
    "text", ["<!doctype html><p>Write <rss version>", "<h1>jsonfeed</h1>", "<svg><rdf:RDF rss>"]
)
def test_a_page_about_feeds_is_none(text):
    assert not is_mislabelled_list(text.encode())
