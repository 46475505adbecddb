"""robots.txt as RFC 9309 and Google's parser read it. In these files, `|` ends a line."""

import pytest

from crawlyard.capture.robots import crawler_names
from crawlyard.content.robots_txt import RobotsTxt

ALL = "User-agent: *|"


def read(text, user_agent=None):
    data = text if isinstance(text, bytes) else text.replace("|", "\n").encode()
    return RobotsTxt.read(data, crawler_names(user_agent))


def forbids(text, path="/private", user_agent=None):
    return not read(text, user_agent).allows(f"http://a.test{path}")


@pytest.mark.parametrize(
    "text",
    [
        "User-agent: Crawlyard|Some-Field: x|User-agent: *|Disallow: /private",
        "User-agent: Crawlyard|Sitemap: /s.xml||Crawl-delay: 1|User-agent: b|Disallow: /private",
        "User-agent: crawl|Allow: /|User-agent: *|Disallow: /private",
        "User-agent: Crawlyard|Disallow: /a|User-agent: b|Allow: /|User-agent: crawlyard|"
        "Disallow: /private",
        "USER-AGENT : CRAWLYARD/2.1 (and more)|\tDISALLOW\t:/private # a comment",
        "User-agent: * and more|Disallow: /private",
        "useragent crawlyard|disalow /private",
        b"User-agent: *\rDisallow: /private\r",
        b"\xef\xbb\xbfUser-agent: *\r\nDisallow: /private",
        b"\xef\xbbUser-agent: *\n# \xe9\xff\nDisallow: /private",
        "User-agent: *\nDisallow: /private".encode("utf-16"),
    ],
)
def test_these_files_forbid_a_path(text):
    assert forbids(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Disallow: /|User-agent: *",
        "User-agent: crawl|User-agent: yard|User-agent: Crawlyard-News|Disallow: /",
        "User-agent: *bot|User-agent:|Disallow: /",
        "User-agent: Crawlyard|Disallow:|User-agent: *|Disallow: /",
        "User-agent: *|Disallow: /|User-agent: Crawlyard",
        "User-agent: *|# \u2028Disallow: /|\ufeffDisallow: /",
    ],
)
def test_these_do_not(text):
    assert not forbids(text)


@pytest.mark.parametrize(
    ("rules", "forbidden", "allowed"),
    [
        ("Disallow: /", "/", "/robots.txt"),
        ("Disallow: /a", "/ab?c", "/A /b/a"),
        ("Allow: /a|Disallow: /a/b|Disallow: /c|Allow: /c", "/a/b", "/a/c /c"),
        ("Allow: /doc|Disallow: /*.zip", "/doc.zip", "/doc"),
        ("Disallow: /*a*a$|Disallow: /b$c", "/aa /aaba /b$c", "/a /aab /aa?x /b"),
        ("Disallow: *?|Disallow: /end$", "/a? /end /end#top", "/a /end/"),
        ("Disallow: /|Allow: /a/index.html", "/a/b /a/index.htm", "/a/ /a/index.html"),
        ("Disallow: /é|Disallow: /%c3%b8|Disallow: /a b", "/%C3%A9 /%c3%a9 /%C3%B8 /a%20b", "/e"),
        ("Disallow: /~a|Disallow: /%7Eb|Disallow: /c%2Fd", "/%7Ea /~b /%7eb /c%2fd", "/c/d"),
        ("Disallow: /|Allow: /%61|Allow: /b", "/a", "/%61 /%62"),
        ("Disallow: /a-%2A|Disallow: /b-%24", "/a-* /b-$", "/a-x /b-"),
        ("Disallow: /?to=http://b|Disallow: /x?%2F", "/?to=http%3A%2F%2Fb /x?/", "/?to=http"),
        ("Disallow: /" + "*a" * 500 + "b", "/" + "a" * 500 + "b", "/" + "a" * 7000),
    ],
    ids=lambda it: it[:30],
)
def test_the_longest_matching_rule_decides(rules, forbidden, allowed):
    paths = [*forbidden.split(), *allowed.split()]
    assert [it for it in paths if forbids(ALL + rules, it)] == forbidden.split()


@pytest.mark.parametrize(
    "agent",
    [
        "LibraryBot",
        "LibraryBot/2 (+https://a.test/about/)",
        "Mozilla/5.0 (compatible; librarybot; +https://a.test/)",
        "Mozilla/5.0 (X11; Linux) AppleWebKit/537.36 Chrome/140.0 Safari/537.36 LibraryBot/2",
    ],
)
def test_a_user_agent_of_ones_own_adds_its_name(agent):
    assert crawler_names(agent) == {"crawlyard", "librarybot"}
    text = "User-agent: LibraryBot|Disallow: /a|User-agent: Crawlyard|Disallow: /b|"
    text += ALL + "Disallow: /c"
    assert [forbids(text, it, agent) for it in ("/a", "/b", "/c")] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        (ALL + "Crawl-delay: 0.5|User-agent: other|Crawl-delay: 60", 0.5),
        ("User-agent: other|Crawl-delay: 60|" + ALL + "Disallow: /a", 0),
        (ALL + "Crawl-delay: 9|Allow: /|User-agent: Crawlyard|Allow: /|Crawl-delay: 2", 2),
        (ALL + "Crawl-delay: nan|Crawl-delay: -1", 0),
    ],
)
def test_a_crawl_delay_is_for_the_crawlers_named_above_it(text, seconds):
    assert read(text).crawl_delay == seconds


def test_sitemaps_belong_to_no_group():
    text = "Sitemap: http://a.test/é.xml|User-agent: other|sitemap: /b.xml # more|Sitemap:"
    assert read(text).sitemaps == ["http://a.test/é.xml", "/b.xml"]
