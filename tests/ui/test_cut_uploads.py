from playwright.sync_api import expect

A_MINUTE_LATER = "() => { const now = performance.now(); performance.now = () => now + 60_000 }"


def test_an_upload_that_a_proxy_cuts_off_names_the_likely_cause(visit, org):
    window = visit(org)
    window.go("items")
    window.press("Upload")
    file = {"name": "a.wacz", "mimeType": "text/plain", "buffer": b"PK"}
    window.page.locator("input[type=file]").set_input_files(file)

    def time_out(route):
        window.page.evaluate(A_MINUTE_LATER)
        route.fulfill(status=504, body="Gateway Timeout")

    window.page.route("**/uploads/stream?*", time_out)
    window.press("Start upload")
    expect(window.role("dialog").get_by_role("alert")).to_contain_text("time limit of the proxy")
