from tests.support.client import CRAWLER, ok
from tests.support.site import Reply, page

SCRIPT = """class { static id = "Greeter"; static isMatch() { return true }
  async *run() { yield "Hello from the page" } }"""


def test_behaviours_are_set_checked_shown_and_read_in_the_log(org, site, visit):
    seed = site.serve({"/": page(), "/mine.js": Reply(SCRIPT)})
    cid = ok(org.add_workflow(seed, config={"renderer": "browser", "screenshots": False}))["id"]
    window = visit(org.new_member(CRAWLER), f"workflows/{cid}/edit")
    window.press("Browser")
    window.role("textbox", "What to click").press_sequentially("a.more[")
    window.press("Use the scripts for Instagram, Telegram, TikTok and X", "checkbox")
    window.press("Dismiss consent dialogs", "checkbox")
    window.press("Archive each page's local and session storage", "checkbox")
    window.press("Custom behaviours")
    window.fill(Behaviour_files=f"{site.url('/mine.js')}\n{site.url('/gone.js')}")
    window.press("Check the addresses")
    window.sees("It can be downloaded.")
    window.sees("cannot be used: HTTP status 404.")
    window.press("Follow the links that behaviours add, even beyond the scope", "checkbox")
    content_check = "Fail the crawl if a behaviour's content check fails"
    window.press(content_check, "checkbox")
    window.press("Save")
    window.sees("What to click must be a CSS selector")
    window.check("workflow-behaviours")
    window.fill(What_to_click="a.more", Behaviour_files=site.url("/mine.js"))
    window.press("Save")
    window.sees("only if the workflow has a login profile")
    window.press(content_check, "checkbox")
    window.press("Save")
    window.press("Settings", "tab")
    window.sees("Followed beyond the scope")
    window.sees(site.url("/mine.js"))
    saved = {
        "behaviors": "autoscroll,autoplay,autofetch,autoclick",
        "clickSelector": "a.more",
        "dismissConsent": False,
        "saveStorage": True,
        "customBehaviors": [site.url("/mine.js")],
        "alwaysAddBehaviorLinks": True,
        "failOnContentCheck": False,
    }
    assert org.workflow(cid)["config"].items() >= saved.items()

    window.go(f"items/{org.run(cid).wait().id}")
    window.press("Errors and log", "tab")
    window.page.get_by_text("Behaviours", exact=True).click()
    window.sees("Hello from the page")
    window.check("log-behaviours")
