from uuid import uuid4

from playwright.sync_api import expect

from tests.support.client import CRAWLER, OWNER, VIEWER, Client, Org, ok
from tests.support.site import Reply


def answer(window, button):
    window.role("dialog").get_by_role("button", name=button, exact=True).click()
    expect(window.role("dialog")).to_have_count(0)


def test_an_admin_runs_the_organisation(org, stack, site, visit):
    member, slug = org.new_member(VIEWER), uuid4().hex
    ok(org.post("/invite", json={"email": f"{slug}@example.com", "role": CRAWLER}))
    window = visit(org.new_member(OWNER), "settings")
    window.fill(Short_name=slug)
    with window.page.expect_event("load"):
        window.role("region", "Organisation").get_by_role("button", name="Save").click()
    expect(window.role("textbox", "Short name")).to_have_value(slug)
    window.check("settings-general")

    window.press("Members", "tab")
    window.choose("Role of Role 10", "Crawler")
    expect(window.role("combobox", "Role of Role 10")).to_have_value("Crawler")
    window.check("settings-members")
    window.press("Remove Role 10")
    answer(window, "Remove")
    expect(window.role("cell", member.email, exact=False)).to_have_count(0)

    window.press("Invitations", "tab")
    window.check("settings-invitations")
    window.press(f"Withdraw {slug}@example.com")
    answer(window, "Withdraw")
    window.sees("No invitation is waiting")

    window.press("API keys", "tab")
    window.press("New API key")
    window.fill(Name="Catalogue")
    window.press("Create key")
    script = Org(stack.url, window.role("textbox", "Key").input_value(), org.id)
    assert script.info()["slug"] == slug
    window.page.get_by_text("Connect an MCP client").click()
    configuration = window.role("textbox", "MCP configuration").input_value()
    assert f"{stack.url}/mcp" in configuration
    assert f"Bearer {script.token}" in configuration
    window.check("settings-new-key")
    answer(window, "Done")
    window.role("button", "Revoke Catalogue").wait_for()
    assert script.token not in window.page.content()
    window.check("settings-keys")
    window.press("Revoke Catalogue")
    answer(window, "Revoke")
    window.sees("No API keys yet")

    site.fallback = Reply(status=503)
    window.press("Webhooks", "tab")
    window.press("Choose events")
    window.fill(Collection_deleted=site.url("/hook"))
    answer(window, "Save")
    ok(org.delete(f"/collections/{org.collect()}"))
    window.press("Show secret")
    expect(window.role("textbox", "Secret")).to_have_value(ok(org.get("/webhook-secret"))["secret"])
    window.sees("refused it, with status 503")
    window.check("settings-webhooks")
    with window.page.expect_response("**/retry"):
        window.press("Retry")

    window.press("Audit log", "tab")
    window.sees("Retried a delivery")
    window.check("settings-audit")
    window.choose("Filter by action", "Changed a member's role")
    expect(window.role("row")).to_have_count(2)
    window.sees(f"{member.email} · as crawler")


def test_the_superuser_runs_the_server(admin, stack, site, visit):
    name = f"Library {uuid4().hex[:12]}"
    window = visit(Client(stack.url, admin.token), "/admin")
    window.press("New organisation")
    window.fill(Name=name)
    answer(window, "Create")

    def manage(what):
        window.press(f"Manage {name}")
        window.press(what, "menuitem")

    expect(window.role("row")).to_have_count(2)
    manage("Quotas")
    window.fill(Storage_in_GB="2.5", Crawls_at_once="3")
    window.check("admin-quotas")
    answer(window, "Save")
    window.sees("0 B of 2.5 GB")
    (made,) = ok(admin.get("/orgs", params={"search": name}))["items"]
    assert made["quotas"]["maxConcurrentCrawls"] == 3

    org = admin.within(made["id"])
    site.hold("/")
    crawl = org.start(site.url(), workflow={"name": f"Crawl of {name}"})
    window.press("Running crawls", "tab")
    window.role("link", f"Crawl of {name}").wait_for()
    window.check("admin-crawls")
    ok(crawl.post("/cancel"))
    ok(org.post("/invite", json={"email": f"{uuid4().hex}@example.com", "role": OWNER}))
    window.press("Unsent mail", "tab")
    window.check("admin-mail")
    window.role("button", "Show link").first.click()
    assert window.role("textbox", "Link").input_value().startswith(stack.url)
    answer(window, "Close")

    window.press("Organisations", "tab")
    window.fill(Find_an_organisation=name)
    expect(window.role("row")).to_have_count(2)
    manage("Read-only")
    window.role("switch").check()
    window.fill(Reason="The subscription has ended.")
    answer(window, "Save")
    expect(window.role("row").last).to_contain_text("Read-only")
    window.check("admin-orgs")
    manage("Delete")
    expect(window.role("button", "Delete for good")).to_be_disabled()
    window.role("dialog").get_by_role("textbox").fill(made["slug"])
    answer(window, "Delete for good")
    window.sees("No organisation matches")
