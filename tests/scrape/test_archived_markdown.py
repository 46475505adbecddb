"""Any item's pages as markdown, with nothing fetched again."""

import gzip
import json

from tests.support import revisits
from tests.support.client import ok, refusal
from tests.support.sdk import article
from tests.support.site import Reply, come_back_later, image, redirect
from tests.support.waiting import eventually


def test_pages_of_a_running_crawl_an_ended_one_and_an_upload(org, site):
    packed = gzip.compress("<meta charset=windows-1251><p>Здравствуй".encode("cp1251"))
    site.serve(
        {
            "/": article("Front", "/ru", "/file.png", "/lost", "/later"),
            "/ru": Reply(packed, headers={"Content-Encoding": "gzip"}),
            "/file.png": image(),
            "/lost": redirect("http://nowhere.invalid/"),
            "/later": come_back_later(),
        }
    )
    crawl = org.start(site.url()).wait_for_pages(4)
    ids = {it["url"].removeprefix(site.url("")): it["id"] for it in crawl.pages()}

    def exported(item):
        lines = map(json.loads, org.get(f"/all-crawls/{item}/markdown.jsonl").iter_lines())
        return {it["metadata"]["url"]: it.get("markdown") for it in lines}

    front = crawl.get(f"/pages/{ids['/']}/markdown")
    assert (front.headers["Content-Type"], front.text[:7]) == (
        "text/markdown; charset=utf-8",
        "# Front",
    )
    assert (
        "Menu" in crawl.get(f"/pages/{ids['/']}/markdown", params={"onlyMainContent": False}).text
    )
    assert refusal(crawl.get(f"/pages/{ids['/file.png']}/markdown")) == (422, "no_markdown")
    assert refusal(crawl.get(f"/pages/{ids['/lost']}/markdown")) == (404, "capture_not_found")
    while_running = exported(crawl.id)
    assert (len(while_running), while_running[site.url()]) == (4, front.text)
    assert while_running[site.url("/ru")].strip() == "Здравствуй"

    ok(crawl.post("/stop"))
    assert exported(crawl.wait("stopped_by_user").id) == while_running
    uploaded = exported(ok(org.upload(crawl.get("/download").content))["id"])
    assert uploaded[site.url("/ru")] == while_running[site.url("/ru")]
    assert (site.hits("/"), site.hits("/ru")) == (1, 1)


def test_an_uploaded_revisit_has_the_text_of_its_original_in_another_file(org, tmp_path):
    files = [("uploads", it) for it in revisits.original_and_revisit(tmp_path)]
    item = f"/uploads/{ok(org.put('/uploads/formdata', files=files))['id']}"
    [again] = org.items(f"{item}/pages", url=revisits.REVISITED_URL)
    assert org.get(f"{item}/pages/{again['id']}/markdown").text.startswith("# Otters")
    found = eventually(lambda: not (it := ok(org.get("/search?q=hands")))["indexing"] and it)
    assert {it["url"] for it in found["items"]} == {revisits.FIRST_URL, revisits.REVISITED_URL}
