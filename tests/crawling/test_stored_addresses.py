"""The addresses in a crawl's rows lead to its records, as warcio reads them."""

import io

from warcio import ArchiveIterator

from tests.support.site import Reply, image, page, redirect

RELOADING = "<script>document.cookie = 'seen=1'; location.reload()</script>"


def test_pages_and_resources_of_both_lanes_are_at_their_addresses(org, site, stack):
    def app(handler):
        return page(extra="<img src=/b.png>") if handler.headers["Cookie"] else Reply(RELOADING)

    site.serve({"/": page("/app", extra="<img src=/moved>"), "/moved": redirect("/a.png")})
    site.serve({"/app": app, "/a.png": image("a"), "/b.png": image("b")})
    crawl = org.crawl(site.url(), renderer="auto")
    with stack.database() as database:
        [file] = database.files.find({"item_id": crawl.id})
        pages = {it["url"]: it["addresses"] for it in database.pages.find({"item_id": crawl.id})}
        rows = database.ledger.find({"run_id": crawl.id, "kind": "resource", "served.status": 200})
        resources = {it["url"]: it["served"]["address"] for it in rows}
    wacz = crawl.get("/download", params={"preferSingleWACZ": True}).content

    def at(address):
        start = file["shifts"][address["segment"]] + address["offset"]
        record = next(ArchiveIterator(io.BytesIO(wacz[start : start + address["length"]])))
        assert record.rec_headers["WARC-Payload-Digest"] == address["digest"]
        return record.content_stream().read()

    front, drawn = pages[site.url()], pages[site.url("/app")]
    assert (list(front), at(front["response"])) == (["response"], site.routes["/"].body.encode())
    assert drawn.keys() == {"response", "text", "pageinfo", "view", "thumbnail"}
    assert at(drawn["response"]).endswith(b"<img src=/b.png>")
    assert at(drawn["view"]).startswith(b"\x89PNG")
    assert at(resources[site.url("/moved")]) == image("a").body
    assert at(resources[site.url("/b.png")]) == image("b").body
