import io
import json
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from tests.support.client import CRAWLER, ok, refusal
from tests.support.instance import Instance
from tests.support.modern_site import html, script
from tests.support.site import Reply, page
from tests.support.waiting import eventually


def colour(reply):
    assert reply.headers["X-Content-Type-Options"] == "nosniff", reply.text
    with Image.open(io.BytesIO(reply.content)) as image:
        assert reply.headers["Content-Type"] == image.get_format_mimetype()
        return image.convert("RGB").getpixel((300, 300))


def test_qa_flags_what_the_archive_lacks_and_never_asks_the_live_site(org, site, tmp_path):
    def lost_in_replay(path):
        """An expression for a file that is there at capture, and missing from the archive later."""
        return f"('_wb_wombat' in window ? '/never/captured' : '{path}')"

    style, words = lost_in_replay("/look.css"), lost_in_replay("/words.js")
    site.serve({"/look.css": Reply("body { background: #06c }", mime="text/css")})
    site.serve({"/words.js": script("document.write('Many words. '.repeat(50))")})
    site.serve({"/": page("/unstyled", "/wordless", "/file.pdf"), "/hook": Reply()})
    site.serve(
        {
            "/unstyled": html(
                f"Hello<script>document.write(`<link rel=stylesheet href=${{{style}}}>`)</script>"
            )
        }
    )
    site.serve(
        {
            "/wordless": html(
                f"Hello<script>document.write(`<script src=${{{words}}}><\\/script>`)</script>"
            )
        }
    )
    site.serve({"/file.pdf": Reply(b"%PDF", mime="application/pdf")})
    hooks = dict.fromkeys(("qaAnalysisStarted", "qaAnalysisFinished"), site.url("/hook"))
    ok(org.post("/event-webhook-urls", json=hooks))
    crawl = org.crawl(site.url(), renderer="auto")
    asked = len(site.requests)
    run = crawl.run_qa()

    def scored(**query):
        found = ok(crawl.get(f"/qa/{run}/pages", params=query))["items"]
        return {it["url"].rpartition("/")[2]: it["qa"] for it in found}

    scores = scored()
    assert scores[""] == {
        "screenshotMatch": None,
        "textMatch": 1,
        "behaviorMatch": 1,
        "faults": [],
        "resourceCounts": {"replayGood": 1, "replayBad": 0},
    }
    assert scores["unstyled"]["screenshotMatch"] < 0.1
    assert scores["unstyled"]["resourceCounts"] == {
        "crawlGood": 2,
        "crawlBad": 0,
        "replayGood": 1,
        "replayBad": 1,
    }
    assert scores["wordless"]["textMatch"] < 0.1 < scores["unstyled"]["textMatch"] == 1
    assert next(iter(scored(sortBy="textMatch", sortDirection=1))) == "wordless"
    assert list(scored(filterQABy="screenshotMatch", gte=0, lt=0.5)) == ["unstyled"]
    assert list(scored(filterQABy="textMatch", lte=0)) == []
    assert refusal(crawl.get(f"/qa/{run}/pages?filterQABy=textMatch")) == (400, "range_missing")
    pdf = crawl.pages(url=site.url("/file.pdf"))[0]
    assert ok(crawl.get(f"/qa/{run}/pages/{pdf['id']}"))["qa"] is None

    worst = list(scored(sortBy="lowestMatch", sortDirection=1))
    assert set(worst[:2]) == {"unstyled", "wordless"}
    at = {it["url"].rpartition("/")[2]: f"/pages/{it['id']}" for it in crawl.pages()}
    looks = (crawl.get(f"{side}{at['unstyled']}/screenshot") for side in ("", f"/qa/{run}"))
    assert [colour(it) for it in looks] == [(0, 102, 204), (255, 255, 255)]
    lost = ok(crawl.get(f"/qa/{run}{at['wordless']}/diff"))["diff"]
    assert ["Many words." in it["lines"][0] for it in lost if it["op"] == "removed"] == [True]
    assert ok(crawl.get(f"/qa/{run}{at['']}/diff")) == {"diff": []}
    assert refusal(crawl.get(f"/qa/{run}{at['file.pdf']}/diff")) == (404, "text_not_found")
    for path in (f"{at['']}/thumbnail", f"/qa/{run}{at['']}/screenshot"):
        assert refusal(crawl.get(path)) == (404, "image_not_found")

    stats = ok(crawl.get(f"/qa/{run}/stats?screenshotThresholds=0.9,0.7&textThresholds=0,0.5,1"))
    assert {name: [tuple(it.values()) for it in buckets] for name, buckets in stats.items()} == {
        "screenshotMatch": [("0.0", 1), ("0.7", 0), ("0.9", 1), ("No data", 1)],
        "textMatch": [("0.0", 1), ("0.5", 2)],
    }
    for wrong in ("x", "nan", "1.5", ""):
        query = {"screenshotThresholds": wrong, "textThresholds": "0.5"}
        assert refusal(crawl.get(f"/qa/{run}/stats", params=query)) == (400, "invalid_thresholds")

    download = crawl.download(f"/qa/{run}")
    download.validate(tmp_path)
    assert {it["id"] for it in download.pages} == {it["id"] for it in crawl.pages()} - {pdf["id"]}
    eventually(lambda: site.hits("/hook") == 2)
    assert {it.path for it in site.requests[asked:]} == {"/hook"}
    events = {(body := json.loads(it.body))["event"]: body for it in site.requests[asked:]}
    assert {(it["itemId"], it["qaRunId"]) for it in events.values()} == {(crawl.id, run)}
    assert len(events["qaAnalysisFinished"]["resources"]) == 1
    info, account = crawl.info(), org.info()
    assert (info["qaRunCount"], info["lastQAState"], info["pageCount"]) == (1, "complete", 4)
    assert info["qaCrawlExecSeconds"] == sum(account["qaCrawlExecSeconds"].values()) > 0
    assert account["bytesStored"] == info["fileSize"]
    ok(org.post("/recalculate-storage"))
    assert org.info()["bytesStored"] == info["fileSize"]


def test_one_run_at_a_time_and_stopping_cancelling_and_deleting(org, site, stack, admin):
    site.serve_pages(300)
    crawl = org.crawl(site.url())
    ok(org.delete(f"/crawlconfigs/{crawl.workflow_id}"))
    assert refusal(crawl.post("/qa/stop")) == (400, "qa_not_running")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: crawl.post("/qa/start"), range(8)))
    (stopped,) = (it.json()["started"] for it in replies if it.is_success)
    assert {refusal(it) for it in replies if not it.is_success} == {(400, "qa_already_running")}
    assert refusal(crawl.get(f"/qa/{stopped}/download")) == (400, "qa_run_not_finished")
    assert refusal(crawl.post("/qa/delete", json={"qa_run_ids": [stopped]})) == (
        404,
        "crawl_qa_not_found",
    )
    assert (
        org.get(f"/crawls/{stopped}").status_code
        == org.post(f"/crawls/{stopped}/pause").status_code
        == 404
    )

    def scores_of(run):
        return ok(crawl.get(f"/qa/{run}/pages"))["total"]

    def end(run, how, state):
        eventually(lambda: (crawl.info()["activeQAStats"] or {}).get("done"))
        first = ok(crawl.get(f"/qa/{run}/pages"))["items"][0]
        assert ok(crawl.get(f"/qa/{run}/pages/{first['id']}/diff")) == {"diff": []}
        ok(crawl.post(f"/qa/{how}"))
        crawl.wait_for_qa(run, state)

    end(stopped, "stop", "stopped_by_user")
    end(cancelled := ok(crawl.post("/qa/start"))["started"], "cancel", "canceled")
    assert scores_of(cancelled) == 0 < scores_of(stopped) < 301
    assert [it["id"] for it in ok(crawl.get("/qa"))] == [cancelled, stopped]
    assert [it["id"] for it in ok(crawl.get("/qa?skipFailed=true"))] == [stopped]
    assert ok(admin.get(f"/orgs/all/crawls/{crawl.id}/qa/{stopped}/replay.json"))["fileCount"] == 1

    assert crawl.post("/qa/delete", json={"qa_run_ids": [stopped, "$x.y"]}).status_code == 404
    assert ok(
        org.new_member(CRAWLER).post(
            f"/crawls/{crawl.id}/qa/delete", json={"qa_run_ids": [stopped]}
        )
    ) == {"deleted": 1}
    assert (crawl.info()["qaRunCount"], crawl.info()["lastQAState"]) == (1, "canceled")
    with stack.database() as database:
        eventually(
            lambda: (
                not database.pages.count_documents(
                    {"item_id": crawl.id, "qa": {"$nin": [None, {}]}}
                )
            )
        )
    running = ok(crawl.post("/qa/start"))["started"]
    eventually(lambda: stack.workers(running))
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    eventually(lambda: not stack.processes(running) and not stack.stored_objects(org.id))
    assert org.info()["bytesStored"] == 0


def test_what_qa_refuses(org, site, long_crawl):
    assert refusal(long_crawl.post("/qa/start")) == (400, "crawl_not_finished")
    ok(long_crawl.post("/cancel"))
    assert refusal(long_crawl.wait("canceled").post("/qa/start")) == (400, "crawl_did_not_succeed")
    only_a_file = org.crawl(site.url("/page/0001.png"))
    assert refusal(only_a_file.post("/qa/start")) == (400, "invalid_crawl_for_qa")
    ok(org.post("/read-only", json={"readOnly": True}))
    assert refusal(only_a_file.post("/qa/start")) == (403, "org_set_to_read_only")


def test_the_oldest_crawler_is_compared_as_a_version_and_several_files_replay_together(
    tmp_path, site
):
    shared = "<script src='/shared.js'></script><link rel='stylesheet' href='/shared.css'>"
    site.serve({"/shared.css": Reply("body { background: #06c }", mime="text/css")})
    site.serve({"/": html(f"{shared}<a href='/2'></a>"), "/2": html(f"Second{shared}")})
    site.serve({"/shared.js": script("document.write('Shared words')")})
    second = site.hold("/2")
    with Instance(tmp_path, min_qa_crawler_version="1.9", wacz_bytes=1) as stack:
        crawl = stack.admin().new_org().start(site.url(), renderer="browser").wait_for_pages(1)
        with stack.database() as database:  # A slow page is spread over several commits.
            so_far = {"$lte": database.runs.find_one(crawl.id)["sequence"]}
        second.release()
        assert crawl.wait().info()["fileCount"] > 1
        assert refusal(crawl.post("/qa/start")) == (400, "qa_not_supported_for_crawl")
        with stack.database() as database:
            database.items.update_one({"_id": crawl.id}, {"$set": {"crawler_version": "1.10.0"}})
        pages = ok(crawl.get(f"/qa/{crawl.run_qa()}/pages"))["items"]
        assert [(it["qa"]["screenshotMatch"], it["qa"]["textMatch"]) for it in pages] == [
            (1, 1)
        ] * 2
        for it in pages:
            assert colour(crawl.get(f"/pages/{it['id']}/screenshot")) == (0, 102, 204)

        # The stylesheet was archived with the first page. Without its files, the second lacks it.
        with stack.database() as database:
            database.files.delete_many({"item_id": crawl.id, "first_sequence": so_far})
        query = {"url": site.url("/2")}
        (second,) = ok(crawl.get(f"/qa/{crawl.run_qa()}/pages", params=query))["items"]
        assert (
            second["qa"]["screenshotMatch"] < 0.1,
            second["qa"]["resourceCounts"]["replayBad"],
        ) == (True, 2)


def test_qa_waits_and_speaks_as_the_crawl_did(org, site):
    later = "setTimeout(() => document.body.append(navigator.language.repeat(9)), 6000)"
    url = site.serve({"/": html(f"<script>{later}</script>")})
    crawl = org.crawl(url, renderer="browser", screenshots=False, lang="de", postLoadDelay=7)
    assert crawl.download().pages[0]["text"] == "de" * 9
    run = ok(crawl.post("/qa/start"))["started"]
    eventually(lambda: ok(crawl.get("/qa"))[0]["finished"], 180)
    assert ok(crawl.get(f"/qa/{run}/pages"))["items"][0]["qa"]["textMatch"] == 1
