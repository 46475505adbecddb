import io

from PIL import Image
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.foreign_archives import arc_records, gzipped, response, url_of
from tests.support.made_documents import line, pdf


def test_a_damaged_arc_and_files_alone_open_in_replay(org, visit):
    Image.new("RGB", (40, 30)).save(picture := io.BytesIO(), "PNG")
    report = response(url_of("report.pdf"), pdf(line("The annual report")), "application/pdf")
    files = {
        "old.arc.gz": gzipped(arc_records("otter", "heron"))[:-12],
        "files.warc": report + response(url_of("map.png"), picture.getvalue(), "image/png"),
    }
    form = [("uploads", it) for it in files.items()]
    item_id = ok(org.put("/uploads/formdata?name=Río/1", files=form))["id"]
    window = visit(org, f"items/{item_id}")
    window.sees(f"old.arc.gz: The response record {url_of('heron')} is cut short")
    window.check("damaged-upload")
    window.press("Replay", "tab")
    expect(window.archived.locator("p")).to_have_text("The otter lives here")
    window.role("button", "report.pdf", exact=False).click()
    expect(window.archived.get_by_text("The annual report")).to_be_visible()
    window.role("button", "map.png", exact=False).click()
    expect(window.archived.locator("img")).to_have_js_property("naturalWidth", 40)
    with window.page.expect_download() as download:
        window.press("Download")
    assert download.value.suggested_filename == "Río-1.wacz"


def test_every_rejected_line_of_a_pasted_list_can_be_seen(org, visit):
    window = visit(org, "workflows/new")
    window.fill(Seeds="\n".join(["a.test", *(f"row {it}" for it in range(1, 1003))]))
    notes = window.role("table", "Notes on lines")
    expect(notes).to_contain_text("row 1000")
    window.page.get_by_label("next page of notes").click()
    expect(notes).to_contain_text("row 1002")
    window.check("seed-notes")
    with window.page.expect_download() as download:
        window.press("Download the notes")
    assert download.value.path().read_text().count("Left out") == 1002
