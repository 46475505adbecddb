"""A crawl says what its archive lacks, while it runs and at its end, and nothing if it is whole."""

from tests.support.client import ok
from tests.support.reports import checked_report
from tests.support.site import Reply, come_back_later, image, page, redirect
from tests.support.waiting import eventually


def concerns_of(crawl):
    """Each concern's count and the paths of its examples, by its code."""
    return {
        it["code"]: (it["count"], sorted("/" + url.split("/", 3)[3] for url in it["examples"]))
        for it in crawl.info()["concerns"]
    }


def sitemap(site, *paths):
    urls = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    return Reply(f"<urlset>{urls}</urlset>", mime="application/xml")


def test_a_whole_crawl_has_none(org, site):
    photos = {f"/in/photo/{n}": page(title="Photo", extra=f'<img src="{n}.png">') for n in range(6)}
    aliases = ["/in/about", "/in/about/", "/in/about/index.html", "/in/about?from=a", "/in/about?b"]
    moved = [f"/in/moved/{n}" for n in range(5)]
    onward = page(title="Redirecting", extra='<meta http-equiv="refresh" content="0; url=/in/">')
    unwanted = ["/out", "/in/excluded", "/in/forbidden"]
    site.serve(
        {
            "/in/": page(*photos, *aliases, *moved, *unwanted, "/in/old", title="Home"),
            "/in/old": redirect("/in/"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /in/forbidden", mime="text/plain"),
            "/sitemap.xml": sitemap(site, "/in/", "/in/old", *unwanted),
            **photos,
            **dict.fromkeys(moved, onward),
            **{f"{path}.png": image(path) for path in photos},
            **dict.fromkeys(aliases, page(title="About")),
        }
    )
    crawl = org.crawl(site.url("/in/"), useSitemap=True, useRobots=True, exclude="excluded")
    assert crawl.info()["concerns"] == []
    assert (crawl.info()["stats"]["failed"], len(set(crawl.paths()) & set(photos))) == (0, 6)


def test_failures_are_counted_apart_and_named_until_a_patch_mends_them(org, site):
    site.serve(
        {
            "/": page("/gone", "/private", "/also-gone", extra='<img src="/logo.png">'),
            "/private": Reply(status=403),
            "/sitemap.xml": sitemap(site, "/gone"),
        }
    )
    crawl = org.crawl(site.url(), useSitemap=True)
    info = crawl.info()
    assert (info["pageCount"], info["stats"]["done"], info["stats"]["failed"]) == (1, 1, 3)
    assert concerns_of(crawl) == {
        "failed_pages": (3, ["/also-gone", "/gone", "/private"]),
        "failed_resources": (1, ["/logo.png"]),
        "sitemap_missed": (1, ["/gone"]),
    }
    assert info["concerns"][0]["message"] == "3 pages did not load. Most often: HTTP status 404."
    assert all(it["action"] for it in info["concerns"])
    assert org.items("/all-crawls")[0]["concerns"] == info["concerns"]
    assert org.workflow(crawl.workflow_id)["lastCrawlConcerns"] == info["concerns"]

    site.serve({it: page(title=it) for it in ("/gone", "/private", "/also-gone")})
    site.serve({"/logo.png": image(), "/gone": page("/", "/child"), "/child": page(title="Child")})
    crawl.patch(retryFailed=True)
    assert concerns_of(crawl) == {"unfollowed_links": (1, ["/child"])}
    info = crawl.patch(addMissed=True)
    assert (info["concerns"], info["stats"]["done"], info["stats"]["failed"]) == ([], 5, 0)
    assert ok(org.get("/metrics"))["pageCount"] == 5
    checked_report(crawl)


def test_a_crawl_whose_only_seed_is_an_error_page_has_failed(org, site):
    info = org.crawl(site.url("/nothing"), ending="failed").info()
    assert (info["stats"]["done"], info["stats"]["failed"], info["pageCount"]) == (0, 1, 0)
    assert "404" in info["stateReason"]
    assert [it["code"] for it in info["concerns"]] == ["failed_pages"]


def test_a_limit_is_named_only_if_it_left_something_out(org, site):
    site.serve_pages(4)
    cut, whole = org.start(site.url(), limit=3), org.start(site.url(), limit=5)
    assert concerns_of(cut.wait()) == {"limit_reached": (2, ["/page/0002", "/page/0003"])}
    assert cut.info()["concerns"][0]["message"].endswith("The page limit is 3.")
    assert concerns_of(whole.wait()) == {}


def test_a_broken_sitemap_and_a_forbidden_seed_are_named(org, site):
    site.serve_pages(1)
    robots = f"User-agent: *\nDisallow: /closed\nSitemap: {site.url('/map.xml')}"
    site.serve({"/robots.txt": Reply(robots, mime="text/plain")})
    crawl = org.crawl(site.url(), site.url("/closed"), useSitemap=True, useRobots=True)
    assert concerns_of(crawl) == {
        "skipped_seeds": (1, ["/closed"]),
        "failed_sitemaps": (1, ["/map.xml"]),
    }


def test_pages_that_all_lead_to_one_text_are_named(org, site):
    stories = [f"/story/{n}" for n in range(5)]
    site.serve({"/": page(*stories), **{it: redirect(f"/away?from={it}") for it in stories}})
    site.fallback = page(title="Away", extra="We are back on Monday.")
    assert concerns_of(org.crawl(site.url()))["same_text"][0] == 5


def test_they_show_while_it_runs_and_a_stop_adds_what_was_not_reached(org, site):
    stories = [f"/story/{n}" for n in range(5)]
    site.serve({"/": page("/gone", *stories), "/later": come_back_later()})
    site.serve({it: page(title="Sorry", extra=f"{it} was not found.") for it in stories})
    crawl = org.start(site.url(), site.url("/later", "b.test"))
    live = {"failed_pages": (1, ["/gone"]), "same_text": (5, stories)}
    eventually(lambda: concerns_of(crawl) == live, 60)
    assert crawl.info()["state"] == "running"
    ok(crawl.post("/stop"))
    assert concerns_of(crawl.wait("stopped_by_user")) == live | {"ended_early": (1, ["/later"])}
