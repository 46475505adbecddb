from uuid import uuid4

from playwright.sync_api import expect

from tests.support.client import CRAWLER, OWNER, PASSWORD, VIEWER, Client, ok


def test_a_login_leads_to_the_page_that_was_asked_for_and_ends(org, admin, visit):
    member, slug = org.new_member(OWNER), org.info()["slug"]
    window = visit(path=f"/orgs/{slug}/items?type=upload")
    window.fill(Email=member.email, Password="not-the-password")
    window.press("Log in")
    window.role("alert").wait_for()
    window.check("login")
    window.fill(Password=PASSWORD)
    window.press("Log in")
    window.role("link", "Settings").wait_for()
    assert window.page.url.endswith(f"/orgs/{slug}/items?type=upload")
    window.check("items-empty")

    token = window.page.evaluate("localStorage.getItem('crawlyard.token')")
    window.press("Role 40")
    window.press("Log out", "menuitem")
    window.role("heading", "Log in").wait_for()
    assert Client(org.server, token).get("/users/me").status_code == 401
    ok(admin.delete(f"/orgs/{org.id}"))
    window.fill(Email=member.email, Password=PASSWORD)
    window.press("Log in")
    window.sees("Your account belonged to no other, and was deleted too")
    window.check("login-org-deleted")


def test_an_invited_viewer_joins_by_the_link_and_sees_no_controls(org, stack, visit):
    email = f"{uuid4().hex}@example.com"
    org.collect(name="Elections")
    owner = visit(org.new_member(OWNER), "settings?tab=invitations")
    owner.press("Invite someone")
    owner.fill(Email=email)
    owner.press("Invite")
    owner.sees("This server sends no mail")
    link = owner.role("textbox", "Invitation link").input_value()
    owner.check("invitation-link")

    viewer = visit(Client(stack.url, "a-stale-token"), link)
    viewer.sees("with the role of viewer")
    viewer.check("join")
    viewer.fill(Your_name="Vera Viewer", Password=PASSWORD)
    viewer.press("Join")
    viewer.role("navigation").get_by_role("link", name="Collections").click()
    viewer.role("link", "Elections").wait_for()
    expect(viewer.role("link", "Settings")).to_have_count(0)
    expect(viewer.role("button", "New collection")).to_have_count(0)
    viewer.press("Elections", "link")
    viewer.press("Items", "tab")
    viewer.sees("This collection is empty")
    expect(viewer.role("tab")).to_have_text(["Replay", "Items", "About"])
    expect(viewer.role("main").get_by_role("button")).to_have_count(0)
    viewer.go(link).sees("The invitation is used")
    assert link.split("/join/")[1].split("?")[0] not in stack.output


def test_a_member_accepts_an_invitation_and_switches_between_orgs(org, admin, stack, visit):
    member, other = org.new_member(VIEWER), admin.new_org()
    first, second = org.info(), other.info()
    invite = ok(other.post("/invite", json={"email": member.email, "role": OWNER}))
    window = visit(Client(stack.url, "a-stale-token"), invite["link"])
    window.fill(Email=member.email, Password=PASSWORD)
    window.press("Log in")
    window.sees("with the role of admin")
    window.check("accept-invite")
    window.press("Accept invitation")
    window.role("link", "Settings").wait_for()
    assert window.page.url.endswith(f"/orgs/{second['slug']}")
    expect(window.role("textbox")).to_be_focused()  # Later, that would close the menu.
    window.choose("Organisation", first["name"])
    expect(window.role("link", "Settings")).to_have_count(0)
    assert window.page.url.endswith(f"/orgs/{first['slug']}")
    assert invite["token"] not in stack.output
    ok(admin.delete(f"/orgs/{org.id}"))
    window.go("/").sees(f"{first['name']} was deleted")
    window.check("org-deleted")


def test_a_password_is_reset_and_the_account_is_changed(org, admin, stack, visit):
    member, new_email = org.new_member(CRAWLER), f"{uuid4().hex}@example.com"
    window = visit(member, "/forgot-password")
    window.fill(Email=member.email)
    window.press("Ask for a link")
    window.sees("ask the person who runs it")
    window.check("forgot-password")
    window.go(admin.unsent_link(member.email, "/reset-password"))
    window.fill(New_password="a-second-password")
    window.check("reset-password")
    window.press("Change password")
    window.sees("Your password is changed")

    window.go("/account")  # The reset has ended this window's login.
    window.role("heading", "Log in").wait_for()
    window.fill(Email=member.email, Password="a-second-password")
    window.press("Log in")
    window.fill(Name="Cora Crawler", Email=new_email, Your_password="a-second-password")
    window.check("account-new-address")
    window.press("Save")
    window.press("Ask for a link")
    window.sees("It works for an hour")
    window.fill(Current_password="a-second-password", New_password="a-third-password")
    window.press("Change password")
    expect(window.page.get_by_label("Current password")).to_be_empty()
    window.check("account")
    stranger = visit(path=admin.unsent_link(new_email, "/verify"))
    stranger.sees("Confirm only if you chose this account's password")
    stranger.check("verify-elsewhere")
    window.go(admin.unsent_link(new_email, "/verify")).sees("Your address is confirmed")
    window.check("verify")
    user = ok(Client.log_in(stack.url, new_email, "a-third-password").get("/users/me"))
    assert (user["name"], user["is_verified"]) == ("Cora Crawler", True)
