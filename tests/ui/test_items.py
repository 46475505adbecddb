import json

from playwright.sync_api import expect

from tests.support.damage import DAMAGE, damage_object, keys_in
from tests.support.site import Reply, page


def test_the_report_changes_search_and_an_upload(org, site, visit, tmp_path):
    site.serve({"/": page("/news", "/old", "https://elsewhere.test/"), "/old": page(title="Old")})
    site.serve({"/news": page(title="News", extra="<p>The otter is away")})
    first = org.crawl(site.url(), workflow={"name": "The river"})
    site.serve({"/": page("/news", "/flaky"), "/flaky": Reply("No", 404)})
    site.serve({"/news": page(title="News", extra="<p>The 🦦 otter is back")})
    second = org.run(first.workflow_id).wait()

    window = visit(org, f"items/{second.id}?tab=changes")
    expect(window.role("row").filter(has_text="/old")).to_contain_text("Removed")
    window.check("changes")
    window.press("Feed options")
    with window.page.expect_download() as download:
        window.press("With chunks, for a vector store", "menuitem")
    rows = {
        it["url"]: it for it in map(json.loads, download.value.path().read_bytes().splitlines())
    }
    assert rows[site.url("/old")]["op"] == "delete"
    assert "is back" in rows[site.url("/news")]["chunks"][0]["markdown"]
    window.press("News")
    expect(window.role("dialog")).to_contain_text("otter is away")
    window.page.keyboard.press("Escape")

    window.press("URL report", "tab")
    row = window.role("table", "URLs").get_by_role("row").filter(has_text="/flaky")
    expect(row).to_contain_text("Failed")
    window.check("report")
    with window.page.expect_download() as download:
        window.press("Download CSV")
    assert site.url("/flaky") in download.value.path().read_text()
    site.serve({"/flaky": page(title="Mended")})
    window.press("Retry failed")
    expect(row).to_contain_text("Captured")

    window.press("Search", "link")
    window.role("searchbox").fill("otter back")
    expect(window.page.locator("mark")).to_have_text(["otter", "back"])
    window.check("search")
    window.press("News", "link")
    expect(window.archived.locator("p")).to_have_text("The 🦦 otter is back")

    window.go("items")
    window.press("Upload")
    chooser = window.page.locator("input[type=file]")
    chooser.set_input_files({"name": "a.wacz", "mimeType": "text/plain", "buffer": b"nonsense" * 9})
    window.press("Start upload")
    expect(window.role("dialog").get_by_role("alert")).to_contain_text("WACZ")
    window.check("upload")
    (tmp_path / "river.wacz").write_bytes(first.get("/download").content)
    chooser.set_input_files(tmp_path / "river.wacz")
    window.press("Start upload")
    window.press("Replay", "tab")
    window.role("button", "Old", exact=False).click()
    expect(window.role("textbox", "Archived address")).to_have_value(site.url("/old"))
    expect(window.archived.locator("title")).to_have_js_property("text", "Old")

    window.press("Actions for river.wacz")
    window.press("Edit name and tags", "menuitem")
    window.role("dialog").get_by_label("Tags").first.fill("kept, wet")
    window.press("Save")
    expect(window.role("dialog")).to_have_count(0)
    window.go("items")
    expect(window.role("row")).to_have_count(4)
    window.check("items")
    window.choose("Type", "Uploads")
    expect(window.role("row")).to_have_count(2)
    window.page.reload()
    expect(window.role("row").last).to_contain_text("wet")
    window.press("Actions for river.wacz")
    window.press("Delete", "menuitem")
    window.press("Delete")
    window.sees("No item matches")


def test_a_damaged_file_is_shown_on_its_item(org, site, stack, visit):
    crawl = org.crawl(site.serve({"/": page()}))
    [key] = keys_in(stack, org, "files")
    damage_object(stack, key, DAMAGE["missing"])
    assert crawl.get("/download").status_code == 500
    window = visit(org, f"items/{crawl.id}")
    expect(window.role("alert")).to_contain_text(f"{key.rpartition('/')[2]} is missing")
    window.check("damaged")
    window.go("items")
    expect(window.role("table", "Archived items")).to_contain_text("Damaged")
