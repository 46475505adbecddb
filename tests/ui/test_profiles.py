from playwright.sync_api import expect

from tests.support.client import CRAWLER, ok
from tests.support.site import Reply, page
from tests.support.waiting import eventually

# The field is far from the corner, so a click finds it only if it is scaled to the picture.
FORM = """<h1>Members</h1><form method="post">
<input name="secret" style="position:fixed;left:900px;top:600px;width:80px;height:40px"
 onfocus="fetch('/focused')"></form><script>onload = () => fetch("/loaded")</script>"""


def test_a_login_is_made_in_the_remote_browser_and_saved(org, site, visit):
    def login(request):
        if request.body != b"secret=Open+sesame":
            return Reply(FORM)
        return Reply(status=303, headers={"Location": "/inside", "Set-Cookie": "id=1"})

    site.serve({"/login": login, "/inside": page()})
    window = visit(org.new_member(CRAWLER), "profiles")
    window.sees("No login profiles yet")
    window.press("New profile")
    window.fill(Address_of_the_login_page=f"a.test:{site.port}/login")
    window.press("Open browser")
    screen = window.role("textbox", "Page in the browser")
    screen.wait_for()
    eventually(lambda: site.hits("/loaded"))
    window.check("profile-browser")

    def click_on_the_field():
        scale = screen.bounding_box()["width"] / 1280
        screen.click(position={"x": 940 * scale, "y": 620 * scale})
        return site.hits("/focused")

    eventually(click_on_the_field)
    window.page.keyboard.type("Open ")
    window.page.keyboard.insert_text("sesame")
    window.page.keyboard.press("Enter")
    expect(window.role("textbox", "Address")).to_have_value(site.url("/inside"))
    browser_page = window.page.url
    window.page.keyboard.press("Escape")
    window.page.keyboard.press("Enter")
    window.fill(Name="Member")
    window.press("Save")

    window.press("Actions for Member")
    window.press("Edit details", "menuitem")
    window.fill(Description="The library's account")
    window.press("Save")
    expect(window.role("table", "Login profiles")).to_contain_text("The library's account")
    expect(window.role("dialog")).to_have_count(0)
    window.check("profiles")

    def delete():
        window.press("Actions for Member")
        window.press("Delete", "menuitem")
        window.press("Delete profile")

    profile = org.items("/profiles")[0]["id"]
    workflow = ok(org.add_workflow(site.url(), name="Minutes", profileid=profile))["id"]
    delete()
    window.sees("these workflows: Minutes")
    window.press("Close")
    ok(org.delete(f"/crawlconfigs/{workflow}"))
    delete()
    window.sees("No login profiles yet")
    window.go(browser_page).sees("This browser has closed")


def test_a_cookie_file_makes_a_profile_and_replaces_its_login(org, visit):
    window = visit(org.new_member(CRAWLER), "profiles")

    def choose(text):
        file = {"name": "cookies.txt", "mimeType": "text/plain", "buffer": text.encode()}
        window.page.locator("input[type=file]").set_input_files(file)

    window.press("New profile")
    window.page.get_by_text("From a cookie file").click()
    window.fill(Name="Member")
    old = "a.test\tFALSE\t/\tFALSE\t1000\told\t1\n"
    choose(old)
    window.press("Save")
    window.sees("Every cookie in the file has expired")
    window.check("profile-from-file")
    choose(f"{old}a.test\tFALSE\t/\tFALSE\t0\tid\t1\n")
    window.press("Save")
    window.sees("with 1 cookie. Left out: 1 expired.")

    window.press("Actions for Member")
    window.press("Log in again", "menuitem")
    window.page.get_by_text("From a cookie file").click()
    choose('[{"name": "id", "value": "2", "domain": "b.test"}]')
    window.press("Replace login")
    expect(window.role("table", "Login profiles")).to_contain_text("https://b.test")
