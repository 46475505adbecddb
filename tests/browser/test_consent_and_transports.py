import io
import json
import re
from base64 import b64encode

from PIL import Image

from tests.support.client import ok
from tests.support.modern_site import VIDEO, data, html, png, script
from tests.support.site import Reply

DIALOG = """<h1>Tides</h1><p>High water is at noon.</p><div id=embed></div>
<div id=box style="position:fixed;inset:0;background:red">We and our partners use cookies.
<button onclick="answer('no')">Only necessary</button><button onclick="answer('yes')">Accept all</button></div>
<script>const answer = (it) => {
  fetch(`/answered/${it}`); fetch("/log", {method: "POST"}); document.cookie = `consent=${it}`; apply();
};
const apply = () => {
  box.hidden = document.cookie.includes("consent");
  if (document.cookie.includes("yes")) embed.innerHTML = '<img src="/embed.png">';
}; apply()</script>"""


def in_browser(org, *seeds, **config):
    return org.crawl(*seeds, **{"renderer": "browser", "screenshots": False, **config})


def qa_of(crawl):
    rows = ok(crawl.get(f"/qa/{crawl.run_qa()}/pages"))["items"]
    return {"/" + it["url"].split("/", 3)[3]: it["qa"] for it in rows}


def corner(crawl, page):
    picture = crawl.org.get(f"/all-crawls/{crawl.id}/pages/{page['id']}/screenshot").content
    return Image.open(io.BytesIO(picture)).convert("RGB").getpixel((1000, 1000))


def test_a_consent_dialog_is_accepted_before_text_and_screenshot(org, site):
    site.fallback = data(1)
    site.serve({"/": html(DIALOG), "/embed.png": png("blue")})
    crawl = in_browser(org, site.url(), screenshots=True)
    assert [it["text"] for it in crawl.download().pages] == ["Tides\nHigh water is at noon."]
    assert corner(crawl, crawl.pages()[0]) == (255, 255, 255)
    assert [it.path for it in site.requests if it.path != "/favicon.ico"][1:] in (
        ["/answered/yes", "/embed.png"],
        ["/embed.png", "/answered/yes"],
    )
    scores = qa_of(crawl)["/"]
    assert (scores["textMatch"], scores["screenshotMatch"], scores["faults"]) == (1, 1, [])


def test_the_links_of_a_dialog_that_is_gone_once_accepted_are_crawled(org, site):
    dialog = """<div style="position:fixed;inset:0">We process your personal information.
    <a href=/policy>Why</a><button onclick="parentNode.remove()">Accept</button></div>"""
    maker = f"document.body.insertAdjacentHTML('beforeend', atob('{b64encode(dialog.encode()).decode()}'))"
    site.serve({"/": html(f"<h1>Tides</h1><script>{maker}</script>"), "/policy": html("Reasons")})
    crawl = in_browser(org, site.url())
    assert [it["text"] for it in crawl.download().pages] == ["Tides", "Reasons"]


def test_content_about_cookies_is_not_taken_for_a_dialog(org, site):
    bodies = {
        "/recipe": '<div class="category-cookies">Kept: <a href=/x>allow the cookies to cool</a></div>',
        "/policy": "<div id=cookie-policy>Kept: we use cookies. <a href=/x>I agree to more</a></div>",
        "/app": '<div style="position:fixed;inset:0">Kept: your data <button>Continue</button></div>',
        "/tab": "<div class=cookies hidden>Kept: oatmeal cookies <button>Show more</button></div>",
    }
    site.serve({path: html(f"<h1>Title</h1>{body}") for path, body in bodies.items()})
    crawl = in_browser(org, *map(site.url, bodies), scopeType="page")
    assert ["Kept" in it["text"] for it in crawl.download().pages] == [True] * 4


def test_nothing_is_accepted_for_a_user_or_when_it_is_switched_off(org, site):
    site.fallback = data(1)
    site.serve({"/": html(DIALOG)})
    as_user = in_browser(org, site.url().replace("//", "//reader:secret@"), screenshots=True)
    assert [it["text"] for it in as_user.download().pages] == ["Tides\nHigh water is at noon."]
    assert corner(as_user, as_user.pages()[0]) == (255, 255, 255)
    untouched = in_browser(org, site.url(), dismissConsent=False)
    assert "use cookies" in untouched.download().pages[0]["text"]
    assert [it.path for it in site.requests if it.path.startswith("/answered")] == []


def test_each_request_gets_its_own_answer_in_replay(org, site):
    def item(request):
        if request.headers.get("X-Part"):
            return Reply("<p>Only the fragment of it", headers={"Vary": "X-Part"})
        return html(f"<h1>The whole page</h1>{load}", headers={"Vary": "X-Part"})

    load = """<script>fetch("/item", {headers: {"X-Part": "1"}}).then((it) => it.text())
      .then((it) => document.body.insertAdjacentHTML("beforeend", it))</script>"""
    posts = """<script>(async () => { for (let page = 1; page < 9; page++) {
      const body = JSON.stringify({page, key: uuid(), at: Date.now()});
      const headers = {"Content-Type": "application/json"};
      document.body.append(await (await fetch("/api", {method: "POST", body, headers})).text());
    }})(); function uuid() {
      return "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".replace(/x/g, () => "0123456789abcdef"[Math.random() * 16 | 0]);
    }</script>"""
    mended = """<script>async function greet() { document.body.append("Called. ") }
      addEventListener("message", (it) => it.data === "hi" && document.body.append("Heard."))</script>
      <script>greet(); window.postMessage("hi", "*")</script>"""
    # Replay asks in another order, as a reader does who begins at a table's last page.
    table = """<script>(async () => { const all = [], order = ["start=0", "start=1", "start=2"];
      if ("_wb_wombat" in window) order.reverse();
      for (const [n, it] of order.entries()) all.push(it + await (await fetch(`/rows?draw=${n * 5}&${it}`)).text());
      document.body.append(all.sort().join(" "));
    })()</script>"""
    links = "".join(f"<a href=/{it}></a>" for it in ("item", "posts", "mended", "table"))
    site.serve({"/": html(f"Home{links}{load}"), "/item": item})
    site.serve({"/mended": html(f"<p></p>{mended}"), "/table": html(table)})
    site.fallback = lambda it: data(it.path.partition("&")[2])
    site.serve({"/posts": html(posts), "/api": lambda it: data(json.loads(it.body)["page"])})
    crawl = in_browser(org, site.url())
    scores = qa_of(crawl)
    assert {path: it["textMatch"] for path, it in scores.items()} == dict.fromkeys(
        ("/", "/item", "/posts", "/mended", "/table"), 1
    )
    assert "Called. Heard." in [it.get("text") for it in crawl.download().pages]


def test_what_a_click_asks_of_a_web_worker_is_waited_for(org, site):
    slow = """postMessage(""); onmessage = () =>
      setTimeout(async () => postMessage(await (await fetch("/sum")).json()), 400)"""
    start = 'const it = new Worker("/sums.js"); it.onmessage = ({data}) => out.append(data)'
    button = '<button onclick="it.postMessage(1)">Total</button><p id=out></p>'
    site.serve({"/": html(f"{button}<script>{start}</script>"), "/sums.js": script(slow)})
    site.serve({"/sum": data("Twelve")})
    assert "Twelve" in in_browser(org, site.url()).download().pages[0]["text"]


def test_what_a_service_worker_makes_is_archived_and_marked_if_replay_never_asks(org, site):
    worker = """onactivate = (it) => it.waitUntil(clients.claim());
    onfetch = (it) => { if (it.request.url.includes("/made/")) it.respondWith(new Response("Made inside")) }"""
    show = 'fetch("/made/%s").then((it) => it.text()).then((it) => document.body.append(it))'
    lenient = f'register("/sw.js").catch(() => {{}}); navigator.serviceWorker.ready.then(() => {show % "a"})'
    strict = (
        f'register("/sw.js").then(() => navigator.serviceWorker.ready).then(() => {show % "b"})'
    )
    for path, code in {"/lenient": lenient, "/strict": strict}.items():
        site.serve({path: html(f"<script>navigator.serviceWorker.{code}</script>")})
    site.serve({"/sw.js": script(worker)})
    seeds = [
        site.url(it, host="127.0.0.1") for it in ("/lenient", "/strict")
    ]  # It counts as secure.
    crawl = in_browser(org, *seeds)
    assert [it.get("text") for it in crawl.download().pages] == ["Made inside"] * 2
    (concern,) = crawl.info()["concerns"]
    assert (concern["code"], concern["examples"]) == ("not_replayable", seeds[1:])
    scores = qa_of(crawl)
    assert (scores["/lenient"]["textMatch"], scores["/lenient"]["behaviorMatch"]) == (1, 1)
    assert scores["/strict"]["behaviorMatch"] == 0


def test_qa_finds_what_is_broken_for_a_reader(org, site):
    away = "('_wb_wombat' in window ? '/never/captured' : '%s')"
    tab = f"fetch({away % '/tab.json'}).then((it) => it.json()).then((it) => out.append(it.text))"
    video = f"<video id=film></video><script>film.src = {away % '/teal.webm'}</script>"
    site.serve(
        {"/": html("".join(f"<a href=/{it}></a>" for it in ("tab", "video", "socket", "sound")))}
    )
    site.serve({"/tab": html(f'<button role=tab onclick="{tab}">Hours</button><p id=out>')})
    site.serve({"/tab.json": data({"text": "Open until six"}), "/video": html(video)})
    site.serve({"/teal.webm": Reply(VIDEO, mime="video/webm")})
    site.serve({"/socket": html("<script>new WebSocket(`ws://${location.host}/live`)</script>")})
    site.serve({"/sound": html('<video src="/teal.webm"></video><img src="/gone.png">')})
    crawl = in_browser(org, site.url())
    marked = next(it for it in crawl.info()["concerns"] if it["code"] == "not_replayable")
    assert marked["examples"] == [site.url("/socket")]
    assert "It opens a WebSocket" in marked["message"]

    scores = qa_of(crawl)
    said = {
        path: [(it["kind"], re.sub(".*/", "", it["subject"])) for it in qa["faults"]]
        for path, qa in scores.items()
    }
    assert said == {
        "/": [],
        "/sound": [],  # The site's own 404 replays as it was.
        "/tab": [("control", "Hours"), ("request", "captured")],
        "/video": [("media", "captured"), ("request", "captured")],
        "/socket": [("control", "The page")],
    }
    assert {path for path, it in scores.items() if it["behaviorMatch"] == 1} == {"/", "/sound"}
    assert all(scores[it]["resourceCounts"]["replayBad"] for it in ("/tab", "/video", "/socket"))


def test_saved_storage_comes_back_in_replay_without_the_secrets_of_a_login(org, site):
    token = "eyJhbGciOiJIUzI1NiJ9.c2VjcmV0LXNlc3Npb24.Zm9yLXRoZS10ZXN0"
    code = f"""if (!("_wb_wombat" in window)) {{
      localStorage.name = "Zoë"; sessionStorage.step = "2";
      localStorage.accessToken = [..."{token[::-1]}"].reverse().join("");
    }}
    document.body.append(`${{localStorage.getItem("name")}} ${{sessionStorage.getItem("step")}}`)"""
    site.serve({"/": html(f"<script>{code}</script>")})
    crawl = in_browser(org, site.url().replace("//", "//reader:secret@"), saveStorage=True)
    assert qa_of(crawl)["/"]["textMatch"] == 1
    records = crawl.download().files[0].raw_records
    assert (b"accessToken" in records, token.encode() in records) == (True, False)
    assert b"WARC-JSON-Metadata" not in in_browser(org, site.url()).download().files[0].raw_records
