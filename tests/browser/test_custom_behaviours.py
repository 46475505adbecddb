import json
from uuid import UUID

from tests.support.client import ok, refusal
from tests.support.git_server import Repository
from tests.support.modern_site import html
from tests.support.site import Reply, image, page
from tests.support.waiting import eventually

BROWSER = {"renderer": "browser", "screenshots": False, "behaviors": "siteSpecific"}


def behaviour(path, run="", more="", name=None):
    return f"""class Behaviour {{
      static id = "{name or path}";
      static isMatch() {{ return location.pathname === "{path}" }}
      static init() {{ return {{ state: {{ seen: 0 }} }} }}
      async *run(ctx) {{ const {{ Lib }} = ctx; {run} }}
      {more}
    }}"""


def serve_files(site, **files):
    site.serve({f"/{name}.js": Reply(text, mime="text/plain") for name, text in files.items()})
    return [site.url(f"/{name}.js", "b.test") for name in files]


def said(crawl, url=None, context="behaviorScriptCustom"):
    lines = ok(crawl.get("/behaviorLogs", params={"pageSize": 1000}))["items"]
    own = (
        it for it in lines if it["context"] == context and url in (None, it["details"].get("url"))
    )
    return [it["message"] for it in own]


def texts(crawl):
    return {"/" + it["url"].split("/", 3)[3]: it.get("text", "") for it in crawl.download().pages}


def new_profile(org):
    cookie = "a.test\tFALSE\t/\tFALSE\t0\tsession\ts3cr3tvalue"
    return ok(org.post("/profiles/cookies", params={"name": "Member"}, content=cookie))["id"]


def test_behaviours_from_a_file_and_a_repository_act_link_fetch_and_log(org, site, tmp_path):
    run = """
      for (const it of [...Lib.xpathNodes("//li")]) { it.append(" opened"); yield Lib.getState(ctx, "Opened", "seen") }
      await Lib.addLink("/in/added"); await Lib.addLink("/outside"); await self.__bx_addLink("/secret");
      await Lib.waitForNetworkIdle(10);
      ctx.log(`${await Lib.doExternalFetch("/full.png")} ${await Lib.addToExternalSet("a")} ${await Lib.addToExternalSet("a")}`);
      ctx.log(document.cookie, "warn");
      Lib.assertContentValid(() => false, "no_gallery");
    """
    more = """static onPageInit() { window.early = document.body === null }
      async awaitPageLoad({ Lib }) { await Lib.sleep(100); document.body.append(`early ${early}`) }"""
    saved = f"\ufeff// Ours\n/* class */\n{behaviour('/in/', run, more)};\n// The end"
    files = serve_files(site, gallery=saved.replace("\n", "\r\n"))
    repository = Repository(site, tmp_path)
    framed = behaviour("/frame", "yield 'In the frame'", "static runInIframe = true")
    repository.commit({"a.js": framed, "b.js": behaviour("/frame2", "yield 'Only on top'")})
    strict = {"Content-Security-Policy": "script-src 'none'"}
    site.serve({"/in/": Reply('<li>One<li>Two</li><a href="/outside"></a>', headers=strict)})
    site.serve({"/in/added": html('<iframe src="/frame"></iframe><iframe src="/frame2"></iframe>')})
    probe = "<script>document.write(Object.keys(self).filter((it) => it.startsWith('__bx')).length)</script>"
    site.serve({"/outside": html(f'{probe}<a href="/further"></a>'), "/full.png": image()})
    site.serve({"/frame": page(), "/frame2": page()})
    config = BROWSER | {"renderer": "auto", "workers": 1, "exclude": "secret"}
    crawl = org.crawl(
        site.url("/in/"),
        workflow={"profileid": new_profile(org)},
        customBehaviors=[*files, repository.url],
        alwaysAddBehaviorLinks=True,
        **config,
    )
    assert texts(crawl) == {
        "/in/": "One opened\nTwo opened\nearly true",
        "/in/added": "",
        "/outside": "0",
    }
    expected = ["Opened", "Opened", "true true false", "session=***********"]
    assert said(crawl, site.url("/in/")) == expected
    assert said(crawl, site.url("/in/added")) == ["In the frame"]
    assert "Content check failed: no_gallery" in said(crawl, context="behavior")
    second = [it for it in ok(crawl.get("/behaviorLogs"))["items"] if it["message"] == "Opened"][1]
    assert second["details"] == {"state": {"seen": 2}, "url": site.url("/in/"), "behavior": "/in/"}
    archived = {it["url"] for it in ok(crawl.get("/urls", params={"outcome": "captured"}))["items"]}
    assert site.url("/full.png") in archived
    assert not [it for it in archived if "b.test" in it]
    assert (site.hits("/gallery.js"), site.hits("/secret")) == (1, 0)


def test_no_behaviour_and_no_page_can_lose_a_page_flood_the_log_or_fail_the_crawl(org, site):
    files = serve_files(
        site,
        throws=behaviour("/throws", "yield 'Begun'; null.click()"),
        endless=behaviour("/endless", "for (;;) yield 'Again'"),
        waits=behaviour("/waits", "await Lib.waitUntil(() => false)"),
        back=behaviour("/back", "history.back(); await Lib.sleep(200)"),
        hostile=behaviour("/hostile", "await self.__bx_addLink('/outside')"),
    )
    hostile = """__bx_contentCheckFailed("not_logged_in");
      Object.prototype.awaitPageLoad = (ctx) => ctx.Lib.assertContentValid(() => false);
      for (let n = 0; n < 50000; n++) __bx_log({ data: { msg: "spam ".repeat(4000) }, type: "fatal" })"""
    paths = ["/throws", "/endless", "/waits", "/back"]
    site.serve({path: html("Kept") for path in paths})
    site.serve({"/hostile": html(f"Kept<script>{hostile}</script>")})
    crawl = org.crawl(
        *map(site.url, [*paths, "/hostile"]),
        workflow={"profileid": new_profile(org)},
        customBehaviors=files,
        failOnContentCheck=True,
        scopeType="page",
        behaviorTimeout=3,
        **BROWSER,
    )
    assert texts(crawl) == dict.fromkeys([*paths, "/hostile"], "Kept")
    assert {it["lane"] for it in crawl.pages()} == {"browser"}
    thrown = "run() failed: TypeError: Cannot read properties of null (reading 'click')"
    assert said(crawl, site.url("/throws")) == ["Begun", thrown]
    assert said(crawl, site.url("/endless")) == ["Again"] * 200
    assert said(crawl, site.url("/hostile")) == ["spam " * 200] * 200
    cut = "The behaviour was cut short, because behaviorTimeout was reached"
    for path in paths:
        assert (cut in said(crawl, site.url(path), "behavior")) == (path in ("/endless", "/waits"))


def test_a_recording_is_played_with_real_input_and_its_repeated_click_goes_on(org, site):
    app = """<input aria-label="Find" onkeydown="if (event.key == 'Enter') out.append(` ${this.value} ${event.isTrusted}`)">
      <select onchange="out.append(` ${this.value}`)"><option>old<option>new</select>
      <p id="host"></p><iframe src="/frame"></iframe><p style="height: 3000px" id="out"></p>
      <button onclick="out.append(` ${++more}`); if (more == 5) this.remove()">Load more</button>
      <script>more = 0; host.attachShadow({ mode: "open" }).innerHTML = `<b onmouseover="out.append(' hovered')">Menu</b>`</script>"""
    frame = """<p ondblclick="parent.out.append(' twice')">Zoom in</p>"""
    site.serve({"/app": html(app), "/frame": html(frame), "/other": html("Untouched")})
    more = {"type": "click", "selectors": [["#gone"], ['aria/Load more[role="button"]']]}
    steps = [
        {"type": "setViewport", "width": 800, "height": 600},
        {"type": "navigate", "url": site.url("/app")},
        {"type": "click", "selectors": [["#banner"]], "timeout": 100},
        {"type": "change", "selectors": [["aria/Find"]], "value": "maps", "target": "main"},
        {"type": "keyDown", "key": "Enter"},
        {"type": "keyUp", "key": "Enter"},
        {"type": "change", "selectors": ["xpath///select"], "value": "new"},
        {"type": "hover", "selectors": [["#host", "b"]]},
        {"type": "doubleClick", "selectors": [["text/Zoom"]], "frame": [0], "offsetX": 5},
        {"type": "waitForElement", "selectors": ["pierce/b"], "count": 1, "operator": "=="},
        {"type": "scroll", "y": 900},
        {"type": "waitForExpression", "expression": "scrollY == 900"},
        *[more | {"timeout": 300}] * 3,
    ]
    site.serve({"/flow.json": Reply(json.dumps({"title": "Browse", "steps": steps}))})
    seeds, files = [site.url("/app"), site.url("/other")], [site.url("/flow.json")]
    crawl = org.crawl(*seeds, customBehaviors=files, **BROWSER)
    assert texts(crawl)["/app"].endswith("maps true new hovered twice 1 2 3 4 5"), said(crawl)
    lines = said(crawl, seeds[0])
    assert [it for it in lines if not it.endswith(" done")] == [
        "Step 1 (click) failed: its element was not found",
        *["Step 13 (click) repeated"] * 2,
    ]
    assert said(crawl, seeds[1]) == []


def test_a_failed_content_check_fails_the_crawl_and_needs_a_profile(org, site, stack):
    check = (
        """async awaitPageLoad({ Lib }) { Lib.assertContentValid(() => false, document.title) }"""
    )
    site.serve({"/": page(title="not_logged_in")})
    config = BROWSER | {"customBehaviors": serve_files(site, check=behaviour("/", more=check))}
    wanted, needs = {"failOnContentCheck": True}, (400, "fail_on_content_check_requires_profile")
    assert refusal(org.add_workflow(site.url(), config=config | wanted)) == needs
    cid = ok(org.add_workflow(site.url(), config=config))["id"]
    assert refusal(org.patch(f"/crawlconfigs/{cid}", json={"config": wanted})) == needs
    with stack.database() as database:  # As an earlier release has stored it.
        stored = {"$set": {"config.fail_on_content_check": True}}
        database.workflows.update_one({"_id": UUID(cid)}, stored)
    ok(org.patch(f"/crawlconfigs/{cid}", json=org.workflow(cid) | {"name": "Renamed"}))
    crawl = org.run(cid).wait("failed_not_logged_in")
    assert crawl.info()["stateReason"] == f"A behaviour found that {site.url()} is not logged in"
    assert [it["id"] for it in org.items("/crawls", state="failed_not_logged_in")] == [crawl.id]

    site.serve({"/": page(title="sold_out")})
    assert org.run(cid).wait("failed").info()["stateReason"].endswith(f"{site.url()}: sold_out")


def test_a_bad_file_fails_a_new_crawl_and_pauses_one_that_has_pages(org, site):
    site.serve({"/": page("/last"), "/last": page()})
    (url,) = files = serve_files(site, mine="// Mine\nclass Mine {\n  run( }\n")
    crawl = org.crawl(site.url(), ending="failed", customBehaviors=files, **BROWSER)
    reason = f"The custom behaviour {url} cannot be used: "
    assert crawl.info()["stateReason"] == f"{reason}SyntaxError: Unexpected token '}}' (line 3)"
    assert site.hits("/") == 0

    serve_files(site, mine=behaviour("/last", "yield 'Resumed'"))
    gate = site.hold("/last")
    crawl = org.run(crawl.workflow_id).wait_for_pages(1)
    ok(crawl.post("/pause"))
    crawl.wait("paused")
    gate.release()
    working = site.routes.pop("/mine.js")
    ok(crawl.post("/resume"))
    eventually(lambda: crawl.info()["stateReason"] == f"{reason}HTTP status 404")
    crawl.wait("paused")
    site.serve({"/mine.js": working})
    ok(crawl.post("/resume"))
    assert said(crawl.wait()) == ["Resumed"]


def test_settings_are_checked_and_those_without_effect_are_named_in_the_log(org, site, tmp_path):
    def validate(entry):
        return org.post("/crawlconfigs/validate/custom-behavior", json={"customBehavior": entry})

    repository, files = Repository(site, tmp_path), serve_files(site, mine=behaviour("/"))
    repository.commit({"a.js": behaviour("/")})
    assert [ok(validate(it)) for it in (*files, repository.url)] == [{"success": True}] * 2
    assert refusal(validate(site.url("/gone.js"))) == (404, "custom_behavior_not_found")
    assert refusal(validate(f"git+{site.url('/gone')}")) == (404, "custom_behavior_not_found")
    no_branch = (404, "custom_behavior_branch_not_found")
    assert refusal(validate(f"{repository.url}?branch=dev")) == no_branch
    assert refusal(validate("git+ssh://b.test/repo.git")) == (400, "invalid_custom_behavior")

    seed = site.serve({"/": page()})
    bad = org.add_workflow(seed, config={"clickSelector": "a["})
    assert refusal(bad) == (400, "invalid_click_selector")
    config = {"behaviors": "autoscrol,autoplay", "clickSelector": "x-tab:defined:not(:open)"}
    unknown, unused = said(org.crawl(seed, customBehaviors=files, **config), context="behavior")
    assert unknown.startswith("Unknown behaviours are ignored: autoscrol. ")
    assert unused == "The custom behaviours will not run, because this crawl uses no browser"
