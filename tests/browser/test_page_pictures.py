import io
import json
import zipfile

from PIL import Image

from crawlyard.archive.warc import resource_record
from crawlyard.clock import now
from tests.support.client import VIEWER, ok, refusal
from tests.support.modern_site import html, png


def foreign_wacz(url, **records):
    """With a plain index, as other tools write it. Every record claims to be a PNG."""
    warc, index, packed = b"", "", io.BytesIO()
    for kind, content in records.items():
        name = f"urn:{kind}:{url}"
        record, _ = resource_record(name, now(), "image/png", content)
        entry = {"url": name, "offset": len(warc), "length": len(record), "filename": "a.warc.gz"}
        warc, index = warc + record, f"{index}{name} 20240101000000 {json.dumps(entry)}\n"
    with zipfile.ZipFile(packed, "w") as wacz:
        wacz.writestr("datapackage.json", '{"profile": "data-package", "resources": []}')
        wacz.writestr("archive/a.warc.gz", warc)
        wacz.writestr("indexes/index.cdxj", index)
        rows = [{"format": "json-pages-1.0"}, {"url": url, "ts": "2024-01-01T00:00:00Z"}]
        wacz.writestr("pages/pages.jsonl", "\n".join(map(json.dumps, rows)))
    return packed.getvalue()


def test_pictures_come_from_a_running_crawl_without_a_snapshot(org, site, stack):
    site.serve({"/": html("<a href='/held'>Words</a>")})
    site.hold("/held")
    crawl = org.start(site.url(), renderer="browser").wait_for_pages(1)
    viewer = org.new_member(VIEWER)
    at = f"/all-crawls/{crawl.id}/pages/{crawl.pages()[0]['id']}"

    def pictures():
        replies = [viewer.get(f"{at}/{it}") for it in ("thumbnail", "screenshot")]
        return [
            (it.headers["Content-Type"], Image.open(io.BytesIO(it.content)).size) for it in replies
        ]

    both = [("image/jpeg", (640, 360)), ("image/png", (1920, 1080))]
    assert pictures() == both
    assert all("/segments/" in it for it in stack.stored_objects(org.id))
    site.hold("/held").release()
    crawl.wait()
    assert pictures() == both
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert refusal(viewer.get(f"{at}/thumbnail")) == (404, "page_not_found")


def test_an_unchanged_page_gives_the_same_records_and_no_caret(org, site):
    words = "<p>Some words, and <a href='#'>a link</a>. " * 40
    field = "<input autofocus style='outline:0;%s'><script></script>"
    site.serve({"/": html(field % "" + words), "/bare": html(field % "caret-color:#0000" + words)})
    crawls = [org.crawl(site.url(), site.url("/bare"), renderer="browser") for _ in range(2)]
    first, second = (it.download().resources for it in crawls)
    for kind in ("view", "thumbnail", "text", "markup"):
        assert first[f"urn:{kind}:{site.url()}"] == second[f"urn:{kind}:{site.url()}"], kind
    view = first[f"urn:view:{site.url()}"]
    assert view == first[f"urn:view:{site.url('/bare')}"]
    assert Image.open(io.BytesIO(view)).mode == "P"

    run = crawls[0].run_qa()
    assert crawls[0].download(f"/qa/{run}").resources[f"urn:view:{site.url()}"] == view


def test_an_upload_gives_its_pictures_but_only_if_they_are_images(org):
    url, picture = "https://a.test/a|b", png("red").body
    wacz = foreign_wacz(url, thumbnail=picture, view=b"<svg onload='alert(1)'/>")
    pages = f"/uploads/{ok(org.upload(wacz))['id']}/pages"
    at = f"{pages}/{org.items(pages)[0]['id']}"
    assert org.get(f"{at}/thumbnail").content == picture
    assert refusal(org.get(f"{at}/screenshot")) == (404, "image_not_found")
