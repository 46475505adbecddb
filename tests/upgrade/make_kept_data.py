"""CHECKOUT: has the release in that checkout write a data directory, and keeps it in `kept/`.

The checkout needs its own `.venv`. Make one directory for each release, and never make it again.
It has two organisations. In the settled one nothing is going on, so a later release must say of it
what this one said. The busy one has runs and tasks under way when the server is killed.
"""

import json
import lzma
import signal
import subprocess
import sys
import tarfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.client import CRAWLER, Client, ok
from tests.support.instance import Instance
from tests.support.made_documents import line, pdf
from tests.support.site import Reply, come_back_later, image, page, redirect
from tests.support.waiting import eventually
from tests.upgrade.kept_data import KEPT, kept_site, replies, url

_LEFT_OUT = ("logs", "scratch", "lock", "garage.toml")
_LISTS = (
    *("all-crawls", "crawls", "uploads", "crawlconfigs", "collections", "profiles", "files"),
    *("api-keys", "metrics", "all-crawls/tagCounts", "audit-log?action=add_user"),
    *("search?q=otter", "search?q=voles", "search?q=mended"),
)
_OF_A_CRAWL = ("report", "urls", "seeds", "errors", "logLines", "logs", "access", "qa")
_FILLER = "The quick brown fox jumps over the lazy dog, and then it does so once more. " * 4


def article(title, *links, extra=""):
    return page(*links, title=title, extra=f"<main><h1>{title}</h1><p>{_FILLER}{extra}</main>")


def start_job(key, kind, **body):
    path = f"/v2/{kind}"
    return f"{path}/{ok(key.post(key.server + path, json=body))['id']}"


def new_key(org):
    secret = ok(org.post("/api-keys", json={"name": "kept", "role": CRAWLER}))["key"]
    return Client(org.server, secret)


def crawl_and_patch(org, site):
    """A crawl with a URL of each outcome, one of which a patch then captures."""
    links = ("otter", "moved", "gone", "broken", "dropped", "private", "excluded", "voles.pdf")
    site.serve(
        {
            "/river/": article("River", *links, "http://elsewhere.test/"),
            "/river/otter": article("An otter", extra='<img src="otter.png"><img src="no.png">'),
            "/river/otter.png": image(),
            "/river/moved": redirect("/river/landing"),
            "/river/landing": article("Landing"),
            "/river/broken": Reply("Down", 403),
            "/river/dropped": redirect("http://nowhere.invalid/"),
            "/river/voles.pdf": Reply(pdf(line("Typed voles")), mime="application/pdf"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /river/private", mime="text/plain"),
        }
    )
    crawl = org.crawl(
        url("/river/"), exclude=["excluded"], useRobots=True, workflow={"tags": ["rivers"]}
    )
    site.serve({"/river/broken": article("Mended"), "/river/landing": article("Landing anew")})
    crawl.patch(urls=[url("/river/broken"), url("/river/landing")])
    ok(crawl.post(f"/pages/{crawl.pages()[0]['id']}/notes", json={"text": "A note"}))
    return crawl


def save_profile(org, site):
    site.serve({"/login": Reply("<title>In</title>", headers={"Set-Cookie": "member=kept"})})
    browser = ok(org.post("/profiles/browser", json={"url": url("/login")}))["browserid"]
    eventually(lambda: "url" in ok(org.get(f"/profiles/browser/{browser}")))
    eventually(lambda: org.post(f"/profiles/browser/{browser}/ping").json().get("origins"))
    return ok(org.post("/profiles", json={"browserid": browser, "name": "Member"}))["id"]


def pause_a_crawl(org, site):
    site.serve(
        {
            "/paused/": article("Paused", "moved", "later", "unwanted"),
            "/paused/moved": redirect("/paused/"),
            "/paused/later": come_back_later(),
            "/paused/unwanted": come_back_later(),
        }
    )
    paused = org.start(url("/paused/").replace("//", "//me:password@")).wait_for_pages(1)
    ok(paused.post("/pause"))
    ok(paused.wait("paused").post("/exclusions", params={"regex": "unwanted"}))
    return paused


def fill_settled(org, site, target):
    """Gives the ids of what it made, and the paths at which the API tells of it."""
    patched = crawl_and_patch(org, site)
    script = "<script>document.write('Drawn by ' + 'a script')</script>"
    site.serve({"/app/": article("App", "more", extra=script), "/app/more": article("More")})
    rendered = org.crawl(url("/app/"), renderer="browser")
    qa = rendered.run_qa()
    (target / "export.wacz").write_bytes(export := rendered.get("/download").content)
    upload = ok(org.upload(export))["id"]
    collection = org.collect(patched.id, upload, access="public")
    ok(org.upload_seeds(url("/river/")))
    key = new_key(org)
    job = start_job(key, "crawl", url=url("/river/"), sitemap="skip")
    eventually(lambda: ok(key.get(key.server + job))["status"] == "completed")
    paused = pause_a_crawl(org, site)
    made = {
        "org": org.id,
        "member": org.new_member(CRAWLER).email,
        "key": key.token,
        "patched": patched.id,
        "rendered": rendered.id,
        "paused": paused.id,
        "collection": collection,
        "profile": save_profile(org, site),
    }

    paths = [*_LISTS, f"crawls/{paused.id}/queue?offset=0&count=9"]
    paths += [f"collections/{collection}{it}" for it in ("", "/pages", "/download")]
    for item in org.items("/all-crawls"):
        own = f"all-crawls/{item['id']}"
        paths += [f"{own}/{it}" for it in ("replay.json", "pages", "markdown.jsonl", "download")]
        if item["type"] == "crawl":
            paths += [f"crawls/{item['id']}/{it}" for it in _OF_A_CRAWL]
    of_qa = f"crawls/{rendered.id}/qa/{qa}"
    paths += [f"{of_qa}/{it}" for it in ("pages", "replay.json", "download")]
    paths.append(f"{of_qa}/stats?screenshotThresholds=0.5&textThresholds=0.5")
    for page_id in (it["id"] for it in rendered.pages()):
        paths += [f"crawls/{rendered.id}/pages/{page_id}/{it}" for it in ("markdown", "screenshot")]
        paths += [f"{of_qa}/pages/{page_id}/{it}" for it in ("diff", "screenshot")]
    paths.append(f"crawls/{patched.id}/urls?reason=excluded")
    eventually(lambda: org.items("/search", q="voles") and org.items("/search", q="mended"))
    eventually(lambda: not ok(org.get("/search", params={"q": "otter"}))["indexing"])
    paths = [f"/api/orgs/{org.id}/{it}" for it in paths]
    return made, [f"/api/orgs/{org.id}", *paths], [job, f"{job}/errors"]


def start_slow_crawl(org, site, stack):
    """Leaves it running. One page is committed long after its record, as it waits for an image."""
    steps = [f"/slow/{number}" for number in range(20)]
    site.serve({it: article("Step", following) for it, following in pairwise(steps)})
    site.serve(
        {
            "/slow/": article("Slow", "pictured", steps[0]),
            "/slow/pictured": article("Pictured", extra='<img src="picture.png">'),
            "/slow/picture.png": image(),
            steps[-1]: article("Last step", "/slow/held", "/slow/unwanted"),
        }
    )
    picture, gates = site.hold("/slow/picture.png"), [site.hold(it) for it in steps]
    held, _ = site.hold("/slow/held"), site.hold("/slow/unwanted")
    crawl = org.start(url("/slow/"))
    for done, gate in enumerate(gates, 1):
        crawl.wait_for_pages(done)
        gate.release()
    picture.release()
    held.wait_until_reached()
    crawl.wait_for_pages(len(steps) + 2)
    with stack.database() as database:
        assert database.pages.find_one({"url": url("/slow/pictured")})["sequence"] > len(steps)
    ok(crawl.get("/replay.json", params={"partial": True}))  # This makes a snapshot.
    return crawl


def fill_busy(admin, site, stack):
    org, deleted_org = admin.new_org(), admin.new_org()
    site.serve(
        {"/one": article("One"), "/hook": Reply(status=503), "/job/": article("Job", "held")}
    )
    one, deleted = org.crawl(url("/one")), org.crawl(url("/one"))
    replayed = org.crawl(url("/one"), renderer="browser")
    deleted_org.crawl(url("/one"))
    hook = url("/hook").replace("//", "//me:password@")
    ok(org.post("/event-webhook-urls", json={"crawlDeleted": hook}))
    scheduled = ok(org.add_workflow(url("/one"), schedule="0 0 1 1 *"))["id"]
    slow, key = start_slow_crawl(org, site, stack), new_key(org)
    site.hold("/job/held")
    jobs = [
        start_job(key, "crawl", url=url("/job/"), sitemap="skip", webhook=url("/hook")),
        start_job(key, "batch/scrape", urls=[url("/job/"), url("/job/held")]),
    ]
    eventually(lambda: all(ok(key.get(key.server + it))["data"] for it in jobs))

    # Nothing that is asked from here on is carried out.
    stack.role("controller").send_signal(signal.SIGSTOP)
    ok(slow.post("/exclusions", params={"regex": "unwanted"}))
    ok(one.post("/patch", json={"urls": [url("/added")]}))
    collection = org.collect(replayed.id)
    ok(org.post("/crawls/delete", json={"crawl_ids": [deleted.id]}))
    ok(admin.delete(f"/orgs/{deleted_org.id}"))
    return {
        "org": org.id,
        "key": key.token,
        "slow": slow.id,
        "jobs": jobs,
        "patching": one.id,
        "replayed": replayed.id,
        "qa": ok(replayed.post("/qa/start"))["started"],
        "collection": collection,
        "scheduled": scheduled,
        "deleted": deleted.id,
        "deleted_org": deleted_org.id,
    }


def kill_roles(stack):
    """MongoDB and the bucket are left to stop cleanly, so that no journal has to be kept."""
    with stack.database() as database:
        database.client.local.startup_log.drop()  # It names the machine and its paths.
        # A queue's address has a process id, which must be nobody's wherever the data is opened.
        nobodys = {"$set": {"queue_url": "unix:///proc/0/cwd/queue.sock"}}
        database.runs.update_many({"queue_url": {"$ne": None}}, nobodys)
    roles = ("worker", "controller", "api")
    for process in [it for role in roles for it in stack.processes(f"crawlyard {role}")]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def main(checkout):
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=checkout)
    (target := KEPT / commit.decode().strip()).mkdir(parents=True)
    command = [checkout / ".venv/bin/python", "-m", "crawlyard"]
    with TemporaryDirectory() as folder, kept_site() as (site, settings):
        lasting = {"job_lifetime_seconds": 10**9, "webhook_attempts": 100}
        with Instance(Path(folder), command, **settings, **lasting) as stack:
            admin = stack.admin()
            settled, paths, job_paths = fill_settled(admin.new_org(), site, target)
            # The settled organisation has had time to settle when the busy one is made.
            busy = fill_busy(admin, site, stack)
            said = {
                "settled": settled,
                "busy": busy,
                "to_admin": replies(stack.url, admin.token, paths),
                "to_key": replies(stack.url, settled["key"], job_paths),
            }
            kill_roles(stack)
        (target / "said.json.xz").write_bytes(lzma.compress(json.dumps(said).encode()))
        with tarfile.open(target / "data.tar.xz", "w:xz") as kept:
            for path in stack.data_dir.iterdir():
                if path.name not in _LEFT_OUT:
                    kept.add(path, path.name, filter=_without_journal)


def _without_journal(member):
    """After a clean stop MongoDB does without it."""
    return None if "/journal/" in member.name else member


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
