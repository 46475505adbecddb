import base64
import io

from PIL import Image

from tests.support.client import ok
from tests.support.sdk import Scraping, article, failure
from tests.support.site import Reply

APP = """<!doctype html><title>App</title><div id="root"></div><script>
fetch("/data").then((it) => it.text()).then((text) => (root.innerHTML = `<h1>${text}</h1>`));
</script>"""
FORM = """<!doctype html><title>Form</title><button id="more">More</button>
<form action="/found"><input name="q"></form><div style="height: 3000px"></div><script>
more.onclick = () => setTimeout(() => document.body.insertAdjacentHTML("beforeend", "<p id=late>Late"), 50);
</script>"""


def picture(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


def test_the_browser_is_used_only_when_the_text_needs_it(sdk, site):
    site.serve({"/app": Reply(APP), "/data": Reply("Drawn by a script", mime="text/plain")})
    site.serve({"/text": article("Plain", extra='<script src="/tracker.js"></script>')})
    drawn, plain = sdk.scrape(site.url("/app")), sdk.scrape(site.url("/text"))
    assert (drawn.markdown.strip(), drawn.metadata.extras["renderer"]) == (
        "# Drawn by a script",
        "browser",
    )
    assert plain.metadata.extras["renderer"] == "http"
    assert (site.hits("/app"), site.hits("/tracker.js")) == (1, 0)
    assert "Drawn" not in sdk.scrape(site.url("/app"), fast_mode=True).markdown


def test_actions_and_screenshots(sdk, site):
    site.serve(
        {
            "/": Reply(FORM),
            "/found?q=two+words": article("Found", extra="<p style='height:2000px'>End"),
        }
    )
    actions = [
        {"type": "click", "selector": "#more"},
        {"type": "wait", "selector": "#late"},
        {"type": "scrape"},
        {"type": "scroll", "direction": "down"},
        {"type": "executeJavascript", "script": "scrollY > 0"},
        {"type": "executeJavascript", "script": "const n = await 6; return {n}"},
        {"type": "screenshot", "quality": 50},
        {"type": "pdf", "format": "A4"},
        {"type": "click", "selector": "input"},
        {"type": "write", "text": "two words"},
        {"type": "press", "key": "Enter"},
        {"type": "wait", "selector": "main"},
    ]
    whole = {"type": "screenshot", "full_page": True, "viewport": {"width": 800, "height": 600}}
    document = sdk.scrape(site.url(), formats=["markdown", whole], actions=actions)

    assert document.markdown.startswith("# Found")
    assert (document.metadata.url, document.warning) == (site.url("/found?q=two+words"), None)
    assert (picture(document.screenshot).width, picture(document.screenshot).height > 2000) == (
        800,
        True,
    )
    gave = document.actions
    assert '<p id="late">Late' in gave["scrapes"][0]["html"]
    assert [it["value"] for it in gave["javascriptReturns"]] == [True, {"n": 6}]
    shot = picture(gave["screenshots"][0])
    assert (shot.format, shot.size) == ("JPEG", (800, 600))
    assert base64.b64decode(gave["pdfs"][0].partition(",")[2]).startswith(b"%PDF")


def test_nothing_that_a_page_stores_outlives_its_call(scraping, admin, site):
    script = """document.write(`<h1>[${document.cookie}|${localStorage.length}]</h1>`);
    document.cookie = "seen=1"; localStorage.seen = 1"""
    url = site.serve({"/": Reply(f"<script>{script}</script>")})
    for client in (scraping, scraping, Scraping(admin.new_org())):
        assert "[|0]" in client.v1.scrape_url(url, formats=["rawHtml", "screenshot"]).rawHtml


def test_a_page_that_hangs_or_an_action_that_fails_is_named(scraping, site):
    site.serve({"/hang": Reply("<p>Before<script>for (;;);</script>"), "/": article("Hello")})

    def post(path, **options):
        return scraping.http.post("/v2/scrape", json={"url": site.url(path), **options})

    thrown = post("/", actions=[{"type": "executeJavascript", "script": "nothing.here"}])
    assert failure(thrown) == (422, "SCRAPE_ACTION_ERROR")
    assert "Action 1 (executeJavascript) failed: ReferenceError" in thrown.json()["error"]
    hung = failure(post("/hang", renderJs=True, timeout=4000))
    assert hung in ((422, "browser_failed"), (408, "SCRAPE_TIMEOUT"))
    assert ok(post("/", renderer="chrome"))["data"]["metadata"]["renderer"] == "browser"
