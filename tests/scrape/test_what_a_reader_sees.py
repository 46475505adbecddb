"""Pages whose text is somewhere else: in frames, behind a forward, in a route or a shadow root."""

import io
import json

import pytest
from warcio import StatusAndHeaders, WARCWriter

from crawlyard.content.marks import without_marks
from tests.fidelity import packages
from tests.support.client import ok
from tests.support.sdk import FILLER, article, failure
from tests.support.site import Reply, redirect
from tests.support.waiting import eventually

MENU = "<nav>" + "<a href=#top>A section of the site</a> " * 800 + "</nav>"
ROUTER = f"""<main>{FILLER * 5}</main><script>
if (/guide/.test(location.hash)) document.querySelector("main").innerHTML = "<h1>The guide</h1>";
</script>"""
SHADOWS = """<style>.gone { display: none } .row { display: flex }</style><main><x-card>
<b slot=late>third</b><b slot=early>first</b><b slot=none>unslotted</b></x-card>
<p class=gone><i>styled away</i></p><p class=row><span>a &amp; b</span><span>c</span></p></main>
<noscript><img src=/counter></noscript><script>
const fill = (host, markup) => Object.assign(host.attachShadow({mode: "open"}), {innerHTML: markup})
const card = fill(document.querySelector("x-card"), `<p><slot name=early>unused</slot></p><x-in>
  <slot name=late></slot></x-in><p><slot name=absent>fourth</slot></p>`);
fill(card.querySelector("x-in"), "<p>second</p><p><slot></slot></p>");
</script>"""


def refresh(to, seconds=0, text=""):
    return Reply(f"<meta http-equiv=refresh content='{seconds}; url={to}'>{text}")


def scraped(scraping, url, **options):
    return ok(scraping.http.post("/v2/scrape", json={"url": url, **options}))["data"]


def of_job(scraping, path, **body):
    """A job's documents, by the URL that was asked for."""
    job = scraping.ended(f"{path}/{ok(scraping.http.post(path, json=body))['id']}")
    return {it["metadata"]["sourceURL"]: it for it in job["data"]}


def each_way(scraping, urls, **options):
    """The documents of these URLs from single scrapes, and then from a batch."""
    yield [scraped(scraping, it, **options) for it in urls]
    batch = of_job(scraping, "/v2/batch/scrape", urls=urls, **options)
    yield [batch[it] for it in urls]


def exported(org, item_id):
    lines = map(json.loads, org.get(f"/all-crawls/{item_id}/markdown.jsonl").iter_lines())
    return {it["metadata"]["url"]: it.get("markdown") for it in lines}


def found(org, words):
    reply = eventually(lambda: not (it := ok(org.get(f"/search?q={words}")))["indexing"] and it)
    return [it["url"] for it in reply["items"]]


def serve_frames(site, word="otters"):
    others = f"""<iframe src=/hidden hidden></iframe><iframe src=/gone></iframe>
    <iframe src={site.url("/advert", "b.test")}></iframe>"""
    return site.serve(
        {
            "/": Reply(
                "<title>Set</title><frameset rows='*,*'><frame src=/moved><frameset cols=*>"
                f"<frame src={site.url('/last', 'sub.a.test')}></frameset></frameset>"
            ),
            "/moved": redirect("/in/first"),
            "/in/first": Reply(
                f"<p>First {word}. {FILLER}<a href=more>More</a></p>"
                f"<iframe srcdoc='<p>Inline text'></iframe>{others}"
            ),
            "/last": Reply(f"<p>Last words. {FILLER}"),
            "/in/more": article("More"),
            "/hidden": Reply("Unseen"),
            "/advert": Reply("Unseen"),
        }
    )


def check_frames(markdown, site):
    parts = ["First otters", f"[More]({site.url('/in/more')})", "Inline text", "Last words"]
    assert sorted(parts, key=markdown.index) == parts
    assert "Unseen" not in markdown
    assert "Not found" not in markdown


@pytest.mark.parametrize("renderer", ["auto", "browser"])
def test_a_scrape_has_its_frames_in_place(scraping, site, renderer):
    url = serve_frames(site)
    for [document] in each_way(scraping, [url], renderer=renderer, formats=["markdown", "rawHtml"]):
        check_frames(document["markdown"], site)
        assert f"{site.url('/gone')} could not be read" in document["warning"]
        assert "crawlyard" not in document["rawHtml"]
        assert document["metadata"]["renderer"] == renderer.replace("auto", "http")


@pytest.mark.parametrize("renderer", ["http", pytest.param("browser", marks=pytest.mark.large)])
def test_an_archive_has_frames_in_markdown_search_and_changes(org, site, renderer):
    url = serve_frames(site)
    first = org.crawl(url, renderer=renderer, scopeType="page")
    check_frames(markdown := exported(org, first.id)[url], site)
    assert found(org, "otters") == [url]

    serve_frames(site, "badgers")
    second = org.run(first.workflow_id).wait()
    assert [it["kind"] for it in ok(second.get("/changes"))["items"]] == ["changed"]
    assert "badgers" in json.dumps(ok(second.get("/changes/diff", params={"url": url}))["diff"])
    assert exported(org, ok(org.upload(first.get("/download").content))["id"])[url] == markdown


@pytest.mark.large
def test_markdown_search_and_changes_agree_on_shadow_roots_and_formulas(org, site):
    def serve(word, power):
        formula = f"<math><msup><mn>10</mn><mn>{power}</mn></msup></math></main>"
        page = SHADOWS.replace("second", word).replace("</main>", formula)
        return site.serve({"/": Reply(page)})

    url = serve("otters", 3)
    first = org.crawl(url, scopeType="page", renderer="auto")
    said = ["**first**", "otters", "**third**", "fourth", "a & b c", "$10^{3}$"]
    assert exported(org, first.id)[url].split("\n\n") == said
    assert found(org, "otters") == [url]

    serve("badgers", 4)
    diff = ok(org.run(first.workflow_id).wait().get("/changes/diff", params={"url": url}))["diff"]
    added = [line for it in diff if it["op"] == "added" for line in it["lines"]]
    assert added == ["badgers", "10^{4}"]


def test_scripts_that_fill_the_main_region_a_frame_or_a_route_are_run(scraping, site):
    fill = "<script>document.getElementsByTagName('p')[0].append('Fil' + 'led')</script>"
    site.serve(
        {
            "/menu": Reply(f"{MENU}<main><p>Wird geladen </p></main>{fill}"),
            "/host": article("Host", extra="<iframe src=/frame></iframe>"),
            "/frame": Reply(f"<p></p>{fill}"),
            "/app": redirect("/app/"),
            "/app/": Reply(ROUTER),
        }
    )
    expected = {
        "/menu": ("Filled", "/menu", "browser"),
        "/host": ("Filled", "/host", "browser"),
        "/app/#top": ("quick brown", "/app/", "http"),
        "/app/#/guide": ("# The guide", "/app/#/guide", "browser"),
        "/app#!/guide": ("# The guide", "/app/#!/guide", "browser"),
    }
    for documents in each_way(scraping, [site.url(it) for it in expected], maxAge=60_000):
        for document, (text, path, lane) in zip(documents, expected.values(), strict=True):
            about = document["metadata"]
            assert text in document["markdown"]
            assert (about["url"].removesuffix("#top"), about["renderer"]) == (site.url(path), lane)
    again = scraped(scraping, site.url("/app/#/guide"), maxAge=60_000)
    assert (again["metadata"]["cacheState"], again["markdown"].strip()) == ("hit", "# The guide")
    assert "none was run" in scraped(scraping, site.url("/app/#/guide"), renderer="http")["warning"]


@pytest.mark.parametrize(
    "renderer", ["http", "auto", pytest.param("browser", marks=pytest.mark.large)]
)
def test_a_page_that_only_forwards_gives_its_target(scraping, site, renderer):
    site.serve(
        {
            "/meta": refresh("/latest/"),
            "/header": Reply("Moved", headers={"Refresh": "5; url=/meta"}),
            "/script": Reply("<script>location.replace('/slow')</script>"),
            "/slow": refresh("/latest/", 8, "We have moved."),
            "/latest/": article("Latest"),
            "/stays": refresh("/latest/", 60, article("Stays").body),
            "/ping": refresh("/pong"),
            "/pong": refresh("/ping"),
        }
    )
    urls = [site.url(it) for it in ("/meta", "/header", "/script", "/stays", "/ping")]
    for *led, stays, loop in each_way(scraping, urls, renderer=renderer):
        for document, url in zip(led, urls, strict=False):
            about = document["metadata"]
            assert document["markdown"].startswith("# Latest")
            assert (about["sourceURL"], about["url"]) == (url, site.url("/latest/"))
        assert stays["markdown"].startswith("# Stays")
        assert "in a circle" in (loop.get("warning") or loop["metadata"]["error"])


def test_a_crawl_job_begins_where_its_seed_forwards_to(scraping, site):
    url = site.serve({"/": refresh("/app#/guide"), "/app": Reply(ROUTER)})
    [document] = of_job(scraping, "/v2/crawl", url=url, limit=1, sitemap="skip").values()
    assert document["markdown"].strip() == "# The guide"


def test_forwards_and_frames_pass_the_guard(scraping, org, site):
    # The platform's own port is refused even where private addresses are allowed.
    own = f"{org.server}/api/settings"
    site.serve({"/meta": refresh(own), "/script": Reply(f"<script>location = '{own}'</script>")})
    site.serve({"/host": Reply("<iframe src=/frame></iframe>"), "/frame": redirect(own)})
    reply = scraping.http.post("/v2/scrape", json={"url": site.url("/meta")})
    assert failure(reply) == (403, "address_refused")
    reply = scraping.http.post("/v2/scrape", json={"url": site.url("/script")})
    assert failure(reply) == (422, "target_unreachable")
    assert "could not be read" in scraped(scraping, site.url("/host"))["warning"]


def test_shadow_roots_are_read_in_order_and_written_into_the_markup(scraping, org, site):
    url = site.serve({"/": Reply(SHADOWS)})
    document = scraped(scraping, url, formats=["markdown", "rawHtml"])
    words = document["markdown"].replace("*", "").split()
    assert (words[:4], words[-2:]) == (["first", "second", "third", "fourth"], ["b", "c"])
    assert "unslotted" not in words
    raw = document["rawHtml"]
    assert '<x-in><template shadowrootmode="open"><p>second</p><p><slot></slot></p>' in raw
    assert "<span>a &amp; b</span>" in raw
    assert "<noscript><img src=/counter></noscript>" in raw
    crawl = org.crawl(url, renderer="browser", screenshots=False)
    archive = crawl.download()
    assert archive.pages[0]["text"].split("\n")[:4] == ["first", "second", "third", "fourth"]
    assert "unslotted" not in archive.pages[0]["text"]
    markup = archive.resources[f"urn:markup:{url}"].decode()
    assert '<p data-crawlyard-display="none" class="gone"><i>' in markup
    assert '<span data-crawlyard-display="block">c</span>' in markup
    assert without_marks(markup) == raw


@pytest.mark.large
def test_frames_as_the_browser_shows_them(scraping, site):
    frames = """<style>.off { display: none }</style><iframe class=off src=/unseen></iframe>
    <iframe id=written></iframe><iframe sandbox src=/boxed></iframe><x-box></x-box>
    <iframe src=/refuses></iframe><p style="height: 20000px"></p>
    <iframe loading=lazy src=/lazy></iframe>
    <script>written.contentDocument.body.innerHTML = "Written " + "in";
    document.querySelector("x-box").attachShadow({ mode: "open" }).innerHTML =
      "<iframe src=/shadowed></iframe>"</script>"""
    url = site.serve({"/": article("Host", extra=frames)})
    site.serve({f"/{it}": Reply(f"Text {it}") for it in ("unseen", "boxed", "shadowed", "lazy")})
    site.serve({"/refuses": Reply("Text refused", headers={"X-Frame-Options": "deny"})})
    for [document] in each_way(scraping, [url], renderer="browser"):
        for text in ("Written in", "Text boxed", "Text shadowed", "Text lazy"):
            assert text in document["markdown"]
        assert "unseen" not in document["markdown"]
        assert "/refuses could not be read" in document["warning"]


@pytest.mark.large
def test_a_stalled_frame_and_scripts_that_forward_in_a_circle_cost_no_scrape(scraping, site):
    site.serve({"/": article("Host", extra="<iframe src=/stalls></iframe>")})
    site.hold("/stalls")
    document = scraped(scraping, site.url(), timeout=6000)
    assert document["markdown"].startswith("# Host")
    assert "/stalls could not be read" in document["warning"]
    for here, there in ("ab", "ba"):
        site.serve({f"/{here}": Reply(f"Wait<script>location = '/{there}'</script>")})
    assert "in a circle" in scraped(scraping, site.url("/a"), timeout=15_000)["warning"]


def test_a_frame_that_forwards_is_archived_with_its_target(scraping, site):
    site.serve({"/": Reply("<frameset><frame src=/stub></frameset>"), "/stub": refresh("/real")})
    site.serve({"/real": article("Stoats")})
    for archive in (False, True):
        assert "# Stoats" in scraped(scraping, site.url(), archive=archive)["markdown"]


def test_an_uploaded_warc_has_its_frames_in_markdown_and_search(org):
    pages = {"/": b"<title>Set</title><frameset><frame src=a></frameset>", "/a": b"<p>Weasels"}
    writer = WARCWriter(warc := io.BytesIO())
    for path, body in pages.items():
        head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        parts = {"payload": io.BytesIO(body), "length": len(body), "http_headers": head}
        writer.write_record(writer.create_warc_record(f"http://a.test{path}", "response", **parts))
    item_id = ok(org.upload(warc.getvalue(), "site.warc.gz"))["id"]
    assert exported(org, item_id)["http://a.test/"].strip() == "Weasels"
    assert "http://a.test/" in found(org, "weasels")


@pytest.mark.outside
def test_a_route_of_docsify(scraping, site):
    script = (packages.modules() / "docsify/lib/docsify.min.js").read_bytes()
    site.serve(
        {
            "/": Reply(
                "<div id=app></div><script>$docsify = {}</script><script src=d.js></script>"
            ),
            "/d.js": Reply(script, mime="text/javascript"),
            "/README.md": Reply("# Home\n\nSee [the guide](guide.md).", mime="text/markdown"),
            "/guide.md": Reply("# Guide\n\nTurn it on.\n\n## Later", mime="text/markdown"),
        }
    )
    urls = [site.url(it) for it in ("/", "/#/guide", "/#/guide?id=later")]
    for documents in each_way(scraping, urls, maxAge=60_000):
        assert ["Turn it on." in it["markdown"] for it in documents] == [False, True, True]
    for seed in urls[:2]:
        crawled = of_job(scraping, "/v2/crawl", url=seed, sitemap="skip")
        assert "Turn it on." in crawled[urls[1]]["markdown"]
