"""A site on which little can be seen without running its scripts."""

import io
import json
from pathlib import Path

from PIL import Image, ImageFont

from tests.support.site import Reply, redirect

VIDEO = Path(__file__).with_name("teal.webm").read_bytes()
BATCHES = 10


def html(body, title="A page", **reply):
    return Reply(
        f'<!doctype html><meta charset="utf-8"><title>{title}</title><body>{body}', **reply
    )


def png(colour):
    content = io.BytesIO()
    Image.new("RGB", (300, 200), colour).save(content, "PNG")
    return Reply(content.getvalue(), mime="image/png")


def script(code):
    return Reply(code, mime="text/javascript")


def data(value):
    return Reply(json.dumps(value), mime="application/json")


def ranged(content, mime):
    def route(request):
        if wanted := request.headers.get("Range"):
            start = int(wanted.removeprefix("bytes=").partition("-")[0])
            part = content[start : start + 100]
            span = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
            return Reply(part, 206, mime, {"Content-Range": span})
        return Reply(content, mime=mime, headers={"Accept-Ranges": "bytes"})

    return route


APP = """
const show = async (name) => {
  const view = await (await fetch(`/api/view/${name}`)).json();
  document.querySelector("main").innerHTML = `<h1>${view.heading}</h1>` +
    view.links.map((it) => `<p><a href="${it}">${it}</a>`).join("");
};
show(location.pathname === "/" ? "home" : location.pathname.split("/").pop());
"""
FEED = """<div id="feed"></div><div id="end" style="height:1px"></div><script>
let next = 0;
new IntersectionObserver(async ([entry]) => {
  if (!entry.isIntersecting || next === 10) return;
  const { text } = await (await fetch(`/api/feed/${next++}`)).json();
  feed.insertAdjacentHTML("beforeend", `<p style="height:1300px">${text}`);
}).observe(end);
</script>"""
LAZY = """<h1>Pictures</h1><img src="/top.png" srcset="/top.png 1x, /top-2x.png 2x">
<div style="height:5000px"></div><img loading="lazy" src="/native.png"><img id="late" width="9" height="9">
<script>addEventListener("scroll", () => { if (scrollY > 3000) late.src = "/scrol" + "led.png" })</script>"""
POSTING = """<script>
const ask = (body, type) => fetch("/api/echo", { method: "POST", body, headers: { "Content-Type": type } })
  .then((it) => it.text()).then((it) => document.body.append(it, document.createElement("br")));
ask('{"q": "first one", "n": [1, 2]}', "application/json")
  .then(() => ask('{"q": "second/é", "n": [3]}', "application/json"))
  .then(() => {
    const request = new XMLHttpRequest();
    request.open("POST", "/api/echo");
    request.onload = () => document.body.append(request.responseText);
    request.send(new URLSearchParams({ q: "third" }));
  });
</script>"""
STYLE = """@import "more.css";
@font-face { font-family: Own; src: url(own.otf) }
body { font: 60px Own; background: #fc0 }
@media (max-width: 500px) { body { background: url(narrow.png) } }"""


def serve_modern_site(site):
    """Returns, for each page's path, words that only a working capture of it shows."""
    shell, other = html('<main></main><script src="/app.js"></script>'), site.url("", "b.test")
    words = {
        "/": "Welcome",
        "/app/about": "About us",
        "/lazy": "Pictures",
        "/feed": "Batch 0",
        "/late": "Came late",
        "/post": "Echo q=third",
        "/framed": "Around a frame",
        "/styled": "In a web font",
        "/video": "Ready to play",
        "/worker": "From a worker",
    }
    late = 'fetch("/moved").then((it) => it.json()).then((it) => document.body.append(it))'
    site.serve(
        {
            "/": shell,
            "/app/about": shell,
            "/app.js": script(APP),
            "/api/view/home": data({"heading": "Welcome", "links": list(words)}),
            "/api/view/about": data({"heading": "About us", "links": ["/"]}),
            "/lazy": html(LAZY),
            **{
                f"/{it}.png": png("navy")
                for it in ("top", "top-2x", "native", "scrolled", "narrow")
            },
            "/feed": html(FEED),
            **{f"/api/feed/{n}": data({"text": f"Batch {n}"}) for n in range(BATCHES)},
            "/late": html(f"<script>setTimeout(() => {late}, 1000)</script>"),
            "/moved": redirect("/api/late", 302),
            "/api/late": data("Came late"),
            "/post": html(POSTING),
            "/api/echo": lambda request: Reply(b"Echo " + request.body, mime="text/plain"),
            "/framed": html(
                f'Around a frame<iframe src="{other}/inner" width="900" height="700"></iframe>'
            ),
            "b.test/inner": html(
                "<script>setTimeout(() => document.body.innerHTML = `<img width=800 src=/in${'ner'}.png>`, 300)</script>"
            ),
            "b.test/inner.png": png("crimson"),
            "/styled": html('<link rel="stylesheet" href="style.css">In a web font'),
            "/style.css": Reply(STYLE, mime="text/css"),
            "/more.css": Reply("body { color: purple }", mime="text/css"),
            "/own.otf": Reply(ImageFont.load_default(12).font_bytes, mime="font/otf"),
            "/video": html(
                """<video src="/teal.webm" width="640" preload="auto" onloadeddata="document.body.append('Ready to play')"></video>"""
            ),
            "/teal.webm": ranged(VIDEO, "video/webm"),
            "/worker": html(
                '<script>new Worker("/work.js").onmessage = (it) => document.body.append(it.data)</script>'
            ),
            "/work.js": script(
                'fetch("/api/work").then((it) => it.json()).then((it) => postMessage(it))'
            ),
            "/api/work": data("From a worker"),
        }
    )
    return words
