"""Which pages a crawl takes, and why it leaves the others."""

import pytest

from tests.support.site import Reply, image, page, redirect


def test_seed_that_redirects_to_www_is_followed_and_the_redirect_archived(org, site):
    www = site.url("/", "www.a.test")
    site.serve({"a.test/": redirect(www), "/": page("/1", "/2"), "/1": page(), "/2": page()})
    crawl = org.crawl(site.url())
    assert sorted(it["url"] for it in crawl.pages()) == [www, f"{www}1", f"{www}2"]
    assert crawl.info()["stats"]["found"] == 3
    download = crawl.download()
    assert download.captures[site.url()].status == 301
    assert [row["url"] for row in download.files[0].rows("pages/pages.jsonl")[1:]] == [www]


def test_seed_that_moved_within_its_site_brings_its_new_folder_into_scope(org, site):
    site.serve({"/old/": redirect("/new/"), "/new/": page("a", "/other"), "/new/a": page()})
    assert org.crawl(site.url("/old/")).paths() == ["/new/", "/new/a"]


def test_seed_that_redirects_to_another_site_gives_only_the_landing_page(org, site):
    site.serve({"a.test/": redirect(site.url("/x", "b.test")), "/x": page("/y"), "/y": page()})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/x"]
    assert any("left its scope" in line["message"] for line in crawl.download().log)


def test_redirect_into_an_excluded_path_is_not_followed(org, site, stack):
    site.serve({f"/{n}": page("/go") for n in "123"})
    site.serve({"/": page("/1", "/2", "/3"), "/go": redirect("/private/x", 307)})
    crawl = org.crawl(site.url(), exclude="/private/")
    assert (site.hits("/go"), site.hits("/private/x")) == (1, 0)
    assert crawl.paths() == ["/", "/1", "/2", "/3"]
    assert stack.ledger(crawl.id)[site.url("/private/x")]["reason"] == "excluded"


def test_page_reached_directly_and_by_redirects_is_listed_once(org, site):
    site.serve({"/": page("/dir", "/alias", "/dir/"), "/dir/": page()})
    site.serve({"/dir": redirect("/dir/"), "/alias": redirect("/dir")})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", "/dir/"]
    assert crawl.download().page_urls == [site.url(), site.url("/dir/")]
    assert crawl.info()["stats"] | {"size": 0} == {"found": 2, "done": 2, "failed": 0, "size": 0}


def test_seed_with_a_fragment_is_captured_in_page_scope(org, site):
    site.serve({"/page": page("/other")})
    crawl = org.crawl(site.url("/page#part"), scopeType="page")
    assert crawl.paths() == ["/page#part"]
    assert list(crawl.download().captures) == [site.url("/page")]


@pytest.mark.parametrize("path", ["/q?b=2&a=1", "/a%2Fb/%7euser?x=%41+b&&y", "/bare?", "/x[y]?a|b"])
def test_urls_are_fetched_and_recorded_exactly_as_given(org, site, path):
    site.serve({path: page()})
    crawl = org.crawl(site.url(path))
    assert crawl.download().captures[site.url(path)].status == 200


def test_filtered_links_use_none_of_the_limit(org, site, stack):
    wanted = ["/pages/1", "/pages/2", "/pages/3"]
    site.serve({"/": page("/a", "/b", "/c", *wanted)} | {path: page() for path in wanted})
    crawl = org.crawl(site.url(), scopeType="custom", include="/pages/", limit=3)
    assert crawl.paths() == ["/", "/pages/1", "/pages/2"]
    ledger = stack.ledger(crawl.id)
    assert ledger[site.url("/pages/3")]["reason"] == "limit"
    assert (ledger[site.url("/a")]["reason"], ledger[site.url("/a")]["via"]) == (
        "out_of_scope",
        site.url(),
    )


def test_exclusion_sees_the_query(org, site):
    site.serve({"/": page("/p/1", "/p/1?add-to-cart=9"), "/p/1": page()})
    assert org.crawl(site.url(), exclude=["add-to-cart=", ""]).paths() == ["/", "/p/1"]


def test_xhtml_links_are_followed(org, site):
    xhtml = (
        '<?xml version="1.0" encoding="UTF-8"?><html xmlns="http://www.w3.org/1999/xhtml">'
        '<head><title>X</title><script src="s.js"/></head><body><a href="next">n</a></body></html>'
    )
    site.serve({"/": Reply(xhtml, mime="application/xhtml+xml"), "/next": page()})
    assert org.crawl(site.url()).paths() == ["/", "/next"]


def test_domain_scope_takes_subdomains_but_not_other_sites(org, site):
    others = [site.url("/x", host) for host in ("sub.a.test", "www.a.test", "b.test")]
    site.serve({"/": page(*others), "/x": page()})
    crawl = org.crawl(site.url(), scopeType="domain")
    assert {it["url"] for it in crawl.pages()} == {site.url(), *others[:2]}


def test_spa_scope_keeps_fragments(org, site):
    site.serve({"/app": page("#/a", "#/b", "#", "/other")})
    crawl = org.crawl(site.url("/app"), scopeType="page-spa")
    assert crawl.paths() == ["/app", "/app#/a", "/app#/b"]


def test_depth_is_the_shortest_path_even_when_that_path_is_slow(org, site):
    def slowly(_):
        site.closing.wait(1)
        return page("/target")

    site.serve({"/": page("/slow", "/a"), "/slow": slowly, "/a": page("/b"), "/b": page("/target")})
    site.serve({"/target": page("/child"), "/child": page("/too-deep")})
    assert org.crawl(site.url(), depth=3).paths() == ["/", "/a", "/b", "/child", "/slow", "/target"]


def test_extra_hops_leave_the_scope_last_and_only_so_far(org, site):
    site.serve({"/in/": page("/out/1", "a"), "/in/a": page("b"), "/in/b": page()})
    site.serve({"/out/1": page("/out/2")})
    assert org.crawl(site.url("/in/"), extraHops=1).paths() == ["/in/", "/in/a", "/in/b", "/out/1"]
    assert site.requests[-1].path == "/out/1"


def test_a_seeds_own_rules_replace_the_configs(org, site):
    site.serve({f"/{it}/": page("keep", "drop") for it in "ab"})
    site.fallback = page()
    own = {"url": site.url("/b/"), "exclude": "keep"}
    crawl = org.crawl(site.url("/a/"), own, exclude="drop")
    assert crawl.paths() == ["/a/", "/a/keep", "/b/", "/b/drop"]


def test_endless_relative_link_ends_and_the_pattern_is_named(org, site):
    site.fallback = lambda request: page("www.b.test/privacy/", title=request.path)
    crawl = org.crawl(site.url())
    assert len(crawl.pages()) <= 4
    assert any("/*www.b.test/privacy/*" in it["message"] for it in crawl.download().log)


def test_fake_branch_is_cut_but_a_real_repetitive_path_is_kept(org, site, stack):
    picture = "/img/img/img/a.png"
    site.serve({"/": page("products/", picture, extra=f'<img src="{picture}">'), picture: image()})
    site.fallback = page("products/")
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", picture, "/products/", "/products/products/"]
    assert stack.ledger(crawl.id)[site.url("/products/products/products/")]["reason"] == "trap"


def test_trap_with_many_branches_does_not_explode(org, site):
    site.fallback = lambda request: page(*(f"{it}/" for it in "abcde"), title=request.path)
    assert len(org.crawl(site.url()).pages()) == 1 + 5 + 25


def test_a_trap_is_seen_through_redirects_that_add_the_slash(org, site):
    site.fallback = lambda it: page("a", "b") if it.path[-1] == "/" else redirect(f"{it.path}/")
    assert len(org.crawl(site.url()).pages()) == 1 + 2 + 4


def test_redirects_to_a_known_page_use_none_of_the_limit(org, site):
    site.serve({"/": page(*(f"/old/{n}" for n in range(6)), *(f"/{n}" for n in range(6)))})
    site.fallback = lambda it: redirect("/") if "old" in it.path else page()
    assert org.crawl(site.url(), limit=5).paths() == ["/", "/0", "/1", "/2", "/3"]


def test_a_shared_frames_links_count_even_if_an_error_page_showed_it_first(org, site):
    frame = '<iframe src="/menu"></iframe>'
    site.serve({"/gone": Reply(frame, 404), "/": page(extra=frame)})
    site.serve({"/menu": page("/in-menu"), "/in-menu": page()})
    front = site.hold("/")
    crawl = org.start(site.url("/gone"), site.url()).wait_for_pages(1)
    front.release()
    assert crawl.wait().paths() == ["/", "/gone", "/in-menu"]
    assert site.hits("/menu") == 1


def test_a_redirect_into_another_seeds_scope_is_followed_up_for_that_seed(org, site):
    site.serve({"/a/": page("go"), "/a/go": redirect("/b/branch"), "/b/": page("branch")})
    site.serve({"/b/branch": page("leaf"), "/b/leaf": page()})
    second = site.hold("/b/")
    crawl = org.start(site.url("/a/"), site.url("/b/")).wait_for_pages(2)
    second.release()
    assert crawl.wait().paths() == ["/a/", "/b/", "/b/branch", "/b/leaf"]


def test_a_refresh_header_is_a_link(org, site):
    site.serve({"/": Reply("", headers={"Refresh": "0; url=/next"}), "/next": page()})
    assert org.crawl(site.url()).paths() == ["/", "/next"]
