import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.client import ok
from tests.support.modern_site import data, html, png
from tests.support.site import Reply

GET = "const get = async (url, how) => (await fetch(url, how)).text();"


def crawl_of(org, site, path="/", **config):
    return org.crawl(site.url(path), **{"renderer": "browser", "screenshots": False, **config})


def text_of(crawl, site, path="/"):
    return next(it for it in crawl.download().pages if it["url"] == site.url(path)).get("text", "")


def paths(crawl):
    return {"/" + it["url"].split("/", 3)[3] for it in crawl.pages()}


def asked(site, prefix):
    return sorted({it.path for it in site.requests if it.path.startswith(prefix)})


def echo(request):
    return Reply(f"The content of {request.path}", mime="text/plain")


def test_controls_are_found_by_what_they_are_and_do(org, site):
    site.fallback = echo
    body = f"""<style>.hand {{ cursor: pointer }}</style>
    <button role=tab onclick="open_('tab')">Second</button>
    <details ontoggle="open_('details')"><summary>How do I delete my account?</summary></details>
    <div id=plain>A plain box</div> <span class=hand data-name=delegated>Delegated</span>
    <a href="#" id=fake>A link to nowhere</a> <div id=hover>Menu</div> <x-part></x-part>
    <select onchange="open_(this.value)"><option>one<option>two<option>three</select>
    <iframe src="/frame"></iframe> <div id=out></div>
    <script>{GET}
    const open_ = async (name) => {{
      out.innerHTML = `<p>${{await get("/part/" + name)}}</p>`;
      if (name === "tab") out.innerHTML += `<button onclick="open_('nested')">Inside</button>`;
    }};
    plain.addEventListener("mousedown", () => open_("plain"));
    document.addEventListener("click", (it) => it.target.dataset.name && open_(it.target.dataset.name));
    fake.onclick = () => (setTimeout(open_, 1500, "late"), false);
    hover.addEventListener("mouseenter", () => open_("hover"));
    const shadow = document.querySelector("x-part").attachShadow({{ mode: "open" }});
    shadow.innerHTML = "<button>In a shadow</button>";
    shadow.firstChild.onclick = () => open_("shadow");
    </script>"""
    site.serve({"/": html(body), "/frame": html("<button onclick=\"fetch('/part/frame')\">Go")})
    crawl = crawl_of(org, site)
    names = [
        "delegated",
        "details",
        "frame",
        "hover",
        "late",
        "nested",
        "one",
        "plain",
        "shadow",
        "tab",
        "three",
        "two",
    ]
    assert asked(site, "/part/") == [f"/part/{it}" for it in names]
    text = text_of(crawl, site)
    assert [it for it in names if it != "frame" and f"content of /part/{it}" not in text] == []
    assert [(it["problem"], it["loadState"]) for it in crawl.pages()] == [(None, 4)]


def test_more_is_loaded_to_the_end_and_links_are_gathered_all_along(org, site):
    site.fallback = html("An item")
    more = f"""<ul id=list></ul><button id=more>Load more</button>
    <div id=pane style="height:200px;overflow:auto"><div style="height:1000px"><a id=row></a></div></div>
    <img id=slide src="/slide/0"><div id=arrow style="cursor:pointer">›</div>
    <script>{GET} let [n, shown] = [0, 0];
    more.onclick = async () => {{
      await get(`/batch/${{++n}}`);
      list.innerHTML += `<li>Entry ${{n}} of the list`;
      if (n === 14) more.outerHTML = '<a href="/last">The last</a>';
    }};
    pane.onscroll = () => (row.href = `/row/${{Math.floor(pane.scrollTop / 300)}}`);
    arrow.onclick = () => {{
      arrow.className = `at-${{(shown = (shown + 1) % 6)}}`;
      if (shown > 3) slide.src = `/slide/${{shown}}`;
    }};
    </script>"""
    site.serve({"/": html(more)} | {f"/batch/{it}": data(it) for it in range(1, 15)})
    site.serve({f"/slide/{it}": png((it, 0, 0)) for it in range(6)})
    crawl = crawl_of(org, site)
    assert paths(crawl) == {"/", "/last", "/row/0", "/row/1", "/row/2"}
    assert asked(site, "/slide/") == ["/slide/0", "/slide/4", "/slide/5"]
    entries = [f"Entry {it} of the list" for it in range(1, 15)]
    assert text_of(crawl, site).split("\n")[:14] == entries


def test_no_click_writes_to_the_site(org, site):
    site.fallback = data("done")
    handlers = [
        "fetch('/w/items/7', {method: 'DELETE'})",
        "fetch('/w/items/8', {method: 'PUT', body: '{}'})",
        "fetch('/w/thing', {method: 'POST'})",
        "fetch('/w/search', {method: 'POST', body: 'q=1'})",
        "setTimeout(() => fetch('/w/later', {method: 'POST'}), 2000)",
        "addEventListener('pagehide', () => fetch('/w/leaving', {method: 'POST', keepalive: true}))",
        "fetch('/w/cart/add?item=7')",
        "navigator.sendBeacon('/w/beacon')",
        "new Image().src = '/w/item?action=delete&id=3'",
        "location = '/w/posts/9/delete'",
        "window.open('/w/logout')",
        "document.forms[0].submit()",
        "document.forms[1].requestSubmit()",
        "post('/graphql', {query: 'mutation { star(id: 1) }'})",
        "post('/graphql', {query: 'query A { a } mutation B { b }', operationName: 'B'})",
        "post('/data', {op: 'touch', page: 1})",
        "post('/data', {op: 'list', page: 1, nonce: 5})",
        "post('/data', {op: 'list', page: 1, first_name: 'Ada'})",
        "localStorage.unsent = 1; document.cookie = 'lang=de'",
        "post('/graphql', {query: '{ items(after: 2) { name } }'})",
        "post('/data', {op: 'list', page: 2})",
    ]
    buttons = "".join(
        f'<button onclick="{it}">Option {at}</button>' for at, it in enumerate(handlers)
    )
    body = f"""{buttons}<form method=post action=/w/form><button>More</button></form>
    <form action=/w/get-form><input name=q value=1><input type=submit></form>
    <button onclick="fetch('/w/7')">Delete</button><i class="icon-trash" onclick="fetch('/w/8')">.</i>
    <a href=# onclick="fetch('/w/9')">Delete this comment for good</a>
    <button title=Like onclick="fetch('/w/10')">12</button>
    <form onclick=""><input name=matches><input name=children><input name=parentNode></form>
    <a href=/next>Next page</a><script>
    const post = (url, it) => fetch(url, {{method: "POST", body: JSON.stringify(it)}});
    post("/data", {{op: "list", page: 1}})</script>"""
    flush = "<script>if (localStorage.unsent) fetch('/w/flush', {method: 'POST'})</script>"
    site.serve({"/": html(body), "/next": html(flush)})
    crawl = crawl_of(org, site, workers=1)
    assert asked(site, "/w/") == []
    assert [json.loads(it.body) for it in site.requests if it.body] == [
        {"op": "list", "page": 1},
        {"query": "{ items(after: 2) { name } }"},
        {"op": "list", "page": 2},
    ]
    assert [it.headers.get("Cookie") for it in site.requests if it.path == "/next"] == [None]
    assert [(it["problem"], it["loadState"]) for it in crawl.pages()] == [(None, 4)] * 2
    refused = ok(crawl.get("/urls", params={"reason": "action"}))["items"]
    assert {site.url("/w/items/7"), site.url("/w/posts/9/delete")} <= {it["url"] for it in refused}


def test_more_that_needs_an_unproven_post_marks_the_page_until_it_is_allowed(org, site):
    code = "fetch('/ajax', {method: 'POST', body: 'n=2'}).then((it) => it.text()).then((it) => this.after(it))"
    site.serve({"/": html(f'<button onclick="{code}">Load more</button>'), "/ajax": echo})
    crawl = crawl_of(org, site)
    assert [it["code"] for it in ok(crawl.get(""))["concerns"]] == ["not_replayable"]
    assert crawl.pages()[0]["problem"].startswith(
        f"“Load more” needs a POST to {site.url('/ajax')}"
    )
    assert site.hits("/ajax") == 0
    allowed = crawl_of(org, site, allowActions=["/ajax$"])
    assert ok(allowed.get(""))["concerns"] == []
    assert "The content of /ajax" in text_of(allowed, site)


def test_a_click_never_loses_the_page(org, site):
    site.fallback = html("Elsewhere")
    losing = [
        "location = '/assigned'",
        "location.reload()",
        "history.back()",
        "window.close()",
        "window.open('/popup')",
        "window.open().location = '/late-popup'",
        "history.pushState(0, '', '/pushed'); document.body.innerHTML = 'Another view'",
        "document.write('Gone')",
        "location = 'about:blank'",
        "fetch('/reached')",
    ]
    buttons = "".join(f'<button onclick="{it}">Way {at}</button>' for at, it in enumerate(losing))
    choice = (
        '<select onchange="location = this.value"><option>Go<option value=/chosen>There</select>'
    )
    endless = "<p>Kept</p><button onclick='for (;;);'>Spin</button>"
    site.serve(
        {"/": html(f"<h1>Home</h1>{buttons}{choice}<a href=/spin></a>"), "/spin": html(endless)}
    )
    crawl = crawl_of(org, site)
    assert paths(crawl) == {
        "/",
        "/assigned",
        "/popup",
        "/late-popup",
        "/pushed",
        "/chosen",
        "/spin",
    }
    assert (site.hits("/"), site.hits("/reached")) == (1, 1)
    assert text_of(crawl, site).startswith("Home\nWay 0")
    assert text_of(crawl, site, "/spin") == "Kept\nSpin"
    assert {it["lane"] for it in crawl.pages() if it["url"].endswith("/spin")} == {"browser"}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"behaviors": "autoscroll,autoplay,autofetch,siteSpecific"}, []),
        ({"behaviors": "autoclick", "clickSelector": ".chosen"}, ["/part/b"]),
    ],
)
def test_behaviors_and_click_selector_say_what_is_clicked(org, site, config, expected):
    site.fallback = echo
    code = "<script>onclick = (it) => fetch(`/part/${it.target.id}`)</script>"
    site.serve({"/": html(f"<button id=a>One</button><p id=b class=chosen>Two</p>{code}")})
    crawl_of(org, site, **config)
    assert asked(site, "/part/") == expected


def test_endless_more_ends_at_the_time_out_and_says_so(org, site):
    site.fallback = echo
    code = f"{GET} let n = 0; more.onclick = async () => more.before(await get(`/n/${{n++}}`))"
    site.serve({"/": html(f"<button id=more>More</button><script>{code}</script>")})
    (page,) = crawl_of(org, site, behaviorTimeout=4).pages()
    assert (page["loadState"], page["problem"]) == (3, "It still had more to open after 4 s")


def test_a_zoomable_picture_is_fetched_to_its_corners(org, site):
    def tile(request):
        z, x, y = (int(it[0]) for it in parse_qs(urlsplit(request.path).query).values())
        return png((z, x, y)) if max(x, y) < min(2**z, 7) else Reply(status=404)

    site.fallback = tile
    viewer = """<div id=viewer style="width:600px;height:400px"></div><script>let z = 1;
    const show = () => viewer.innerHTML = [0, 1].flatMap((x) => [0, 1].map((y) =>
      `<img src="/tile?z=${z}&x=${2 ** (z - 1) - x}&y=${2 ** (z - 1) - y}">`)).join("");
    viewer.onwheel = () => z < 3 && show(z++);
    show()</script>"""
    site.serve({"/": html(viewer)})
    crawl = crawl_of(org, site)
    sides = {z: range(min(2**z, 7)) for z in range(4)}
    tiles = {f"/tile?z={z}&x={x}&y={y}" for z, side in sides.items() for x in side for y in side}
    assert tiles <= set(asked(site, "/tile"))
    assert ok(crawl.get(""))["concerns"] == []


def test_routes_become_pages_and_get_the_data_that_only_a_click_loads(org, site):
    hashes = """<a href="#/">Home</a><a href="#/one">One</a><a href="#!two">Two</a><a href="#top">Top</a>
    <main id=top></main><script>(onhashchange = () => document.querySelector("main").innerHTML =
      `<h1 id=part>View ${location.hash}</h1>` + (location.hash === "#/one" ? '<a href="#/one?id=part"></a>' : ""))()</script>"""
    pushing = """<a href=/app/a>A</a><a href=/app/b>B</a><a href=/app/secret>Secret</a><script>
    onclick = (it) => (it.preventDefault(), history.pushState(0, "", it.target.href), fetch(`/json${location.pathname}`));
    </script>"""
    site.fallback = echo
    site.serve(
        {"/hash": html(hashes)} | dict.fromkeys(("/app/", "/app/a", "/app/b"), html(pushing))
    )
    assert paths(crawl_of(org, site, "/hash", scopeType="path")) == {
        "/hash",
        "/hash#/one",
        "/hash#!two",
    }
    crawl = crawl_of(org, site, "/app/", exclude=["secret"])
    assert paths(crawl) == {"/app/", "/app/a", "/app/b"}
    assert asked(site, "/json/") == ["/json/app/a", "/json/app/b"]


def test_sliders_filters_and_earlier_months_are_reached_from_where_a_reader_starts(org, site):
    site.fallback = lambda it: data({"text": f"The news of {it.path}"})
    months = {f"/month/{it}": data({"text": f"The news of month {it}"}) for it in range(1, 10)}
    body = f"""<p><button id=back>Previous</button><button id=on>Next</button></p><div id=month></div>
    <input type=range min=1 max=5 value=3 oninput="get(`/level/${{this.value}}`)">
    <div role=slider id=year aria-valuenow=2002>Year</div>
    <form id=filter action=/town><select name=name onchange="form.requestSubmit()"><option>a<option>b</select></form>
    <script>{GET} let shown = 5;
    const turn = async (by) => {{
      shown = Math.max(1, Math.min(9, shown + by));
      month.innerHTML = `<p><b>${{JSON.parse(await get(`/month/${{shown}}`)).text}}</b>`;
    }};
    back.onclick = () => turn(-1), on.onclick = () => turn(1), turn(0);
    year.onkeydown = ({{key}}) => {{
      year.ariaValueNow = Math.max(2000, Math.min(2003, +year.ariaValueNow + (key == "ArrowLeft" ? -1 : 1)));
      get(`/year/${{year.ariaValueNow}}`);
    }};
    filter.onsubmit = (it) => (it.preventDefault(), get(`/town/${{filter.elements.name.value}}`))</script>"""
    site.serve({"/": html(body)} | months)
    crawl_of(org, site)
    assert asked(site, "/month/") == list(months)
    assert asked(site, "/level/") == [f"/level/{it}" for it in range(1, 6)]
    assert asked(site, "/year/") == [f"/year/{it}" for it in range(2000, 2004)]
    assert "/town/b" in asked(site, "/town")


def test_a_link_that_a_script_takes_over_is_clicked_among_many_plain_ones(org, site):
    site.fallback = echo
    script = f"""<script>{GET} document.addEventListener("click", (it) => {{
      if (it.target.dataset.peek) it.preventDefault(), get(it.target.dataset.peek)}})</script>"""
    pages = {
        f"/{it}": html(f"<p><a href=/{it + 1}>Chapter {it + 1}</a>{script}") for it in range(4)
    }
    last = html(f"<p><a href=/5 data-peek=/peek>Chapter 5</a>{script}")
    site.serve(pages | {"/4": last, "/5": html("The end")})
    crawl_of(org, site, "/0", scopeType="host", workers=1)
    assert site.hits("/peek") == 1


def test_qa_sees_that_replay_gives_the_first_page_for_the_second(org, site):
    site.fallback = lambda it: Reply("Some more stories", mime="text/plain")
    body = f"""<button onclick="get('/list?page=2')">Load more</button>
    <button onclick="get('/count?_=' + Math.random())">Refresh</button>
    <script>{GET} get("/list?page=1"), get("/count?_=" + Math.random())</script>"""
    site.serve({"/": html(body)})
    crawl = crawl_of(org, site, behaviors="autoscroll")
    (page,) = ok(crawl.get(f"/qa/{crawl.run_qa()}/pages"))["items"]
    (fault,) = page["qa"]["faults"]
    assert fault["subject"] == site.url("/list?page=2")
    assert "“Load more” needs it. A similar request's answer shows" in fault["message"]
    assert page["qa"]["behaviorMatch"] < 1


def test_what_a_click_closes_or_changes_is_reached_all_the_same(org, site):
    site.fallback = echo
    body = f"""<button onclick="fill('all')">All</button><button onclick="fill('sport')">Sport</button>
    <div id=list></div><form id=pager><button>Load more</button></form>
    <button aria-expanded=false onclick="menu.hidden = !menu.hidden">Regions</button><div id=menu hidden></div>
    <button onclick="box.showModal()">Photos</button><dialog id=box><button onclick="go(-1)">Previous</button>
    <img id=photo><button onclick="go(1)">Next</button><button onclick="box.close()">Close</button></dialog>
    <script>{GET} let [filter, page, shown] = ["all", 1, 0];
    const fill = async (it) => ([filter, page] = [it, 1], list.innerHTML = `<p>${{await get(`/list/${{it}}/1`)}}`);
    pager.onsubmit = async (it) => {{
      it.preventDefault();
      if (page < 3) list.insertAdjacentHTML("beforeend", `<p>${{await get(`/list/${{filter}}/${{++page}}`)}}`);
    }};
    menu.innerHTML = ["north", "south", "west"].map((it) => `<button>${{it}}</button>`).join("");
    menu.onclick = (it) => (get(`/region/${{it.target.textContent}}`), menu.hidden = true);
    const go = (by) => (photo.src = `/photo/${{(shown = Math.max(1, Math.min(20, shown + by)))}}`);
    onclick = () => fetch("/collect", {{method: "POST"}});
    fill("all")</script>"""
    site.serve({"/": html(body)} | {f"/photo/{it}": png((it, 0, 0)) for it in range(1, 21)})
    crawl = crawl_of(org, site)
    assert asked(site, "/list/") == [
        f"/list/{it}/{n}" for it in ("all", "sport") for n in (1, 2, 3)
    ]
    assert asked(site, "/region/") == ["/region/north", "/region/south", "/region/west"]
    assert (len(asked(site, "/photo/")), site.hits("/collect")) == (20, 0)
    assert crawl.info()["concerns"] == []
