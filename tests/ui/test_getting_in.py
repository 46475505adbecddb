from tests.support.client import OWNER, PASSWORD


def test_a_login_leads_to_the_page_that_was_asked_for(org, visit):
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
