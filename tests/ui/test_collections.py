from io import BytesIO

from PIL import Image
from playwright.sync_api import expect

from tests.support.archives import Download
from tests.support.client import OWNER, Client
from tests.support.site import page

DESCRIPTION = """# What is here

Sites of **all parties**. See [the catalogue](https://a.test/), not [this](javascript:alert(1)).

<img src=x onerror=alert(1)> ![A poster](https://a.test/poster.png)
"""


def picture():
    content = BytesIO()
    Image.linear_gradient("L").save(content, "PNG")
    return {"name": "cover.png", "mimeType": "image/png", "buffer": content.getvalue()}


def test_a_collection_is_published_and_opens_without_a_login(org, stack, site, visit):
    results = page(title="Results", extra="<h1>The count is in</h1>")
    org.crawl(
        site.serve({"/": page("/results"), "/results": results}), workflow={"name": "Parties"}
    )
    window = visit(org.new_member(OWNER), "collections")
    window.press("New collection")
    window.fill(Name="Elections", Summary="The campaign, as it was on the web.")
    window.press("Create")
    window.press("Add Parties")
    window.sees("In this collection")
    window.check("collection-adding")
    window.press("Done")

    window.press("Edit", "tab")
    window.fill(Description=DESCRIPTION)
    window.press("Save")
    window.page.locator("input[type=file]").set_input_files(picture())
    window.role("button", "Remove picture").wait_for()
    window.press("Choose a page")
    window.press("Choose Results")
    window.sees("/results, as it was on")
    expect(window.role("dialog")).to_have_count(0)
    window.check("collection-edit")
    with window.page.expect_download() as download:
        window.press("Download")
    Download(download.value.path().read_bytes())

    window.press("Replay", "tab")
    expect(window.archived.get_by_text("The count is in")).to_be_visible()
    window.check("collection")

    window.press("Share", "tab")
    window.role("radio", "Public").check()
    window.press("Save")
    link = window.role("textbox", "Link").input_value()
    window.check("collection-share")
    window.press("Switch it on in the settings.", "link")
    window.role("switch", "Show the gallery").check()
    window.fill(Introduction="What our library has kept of the web.", Website="https://a.test/")
    window.role("region", "Public gallery").get_by_role("button", name="Save").click()
    window.role("link", "Open the gallery").wait_for()
    window.press("Collections", "link")
    window.role("link", "Elections").wait_for()
    window.check("collections")

    visitor = visit(Client(stack.url, "a-stale-token"), link.rpartition("/")[0])
    visitor.sees("What our library has kept")
    visitor.check("gallery")
    visitor.press("Elections", "link")
    expect(visitor.archived.get_by_text("The count is in")).to_be_visible()
    visitor.check("public-collection")
    visitor.press("About", "tab")
    about = visitor.role("region", "About this collection")
    expect(about.locator("strong")).to_have_text("all parties")
    expect(about).to_contain_text("<img src=x")
    expect(about.locator("img")).to_have_count(0)
    expect(about.get_by_role("link")).to_have_text(["the catalogue", "A poster"])
    visitor.check("public-about")

    window.press("Elections", "link")
    window.press("Items", "tab")
    window.press("Remove Parties")
    window.sees("This collection is empty")
    window.press("Edit", "tab")
    window.press("Delete collection")
    window.press("Delete")
    window.sees("No collections yet")
    visitor.go(link).sees("There is no collection at this address")
