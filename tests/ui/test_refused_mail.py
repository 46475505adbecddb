"""Mail that the server refuses, as the superuser sees it."""

import re

from crawlyard.localstack.ports import free_port
from tests.support.client import VIEWER, ok
from tests.support.instance import Instance
from tests.support.smtp import LOGIN, smtp_server
from tests.support.waiting import eventually


def test_refused_mail_is_listed_with_the_answer_and_without_its_link(tmp_path, authority, browser):
    port, tokens, busy = free_port(), [], {"later@example.com"}

    def refusal(letter):
        if letter["To"] in busy:
            return "451 4.7.1 Greylisted"
        if letter["To"] == "wary@example.com":
            link = letter.get_content().split()[-1]
            tokens.append(token := re.search(r"/join/([\w-]+)", link)[1])
            return f"554 5.7.1 Spam: <{link}> ({token[:20]}...), see https://mail.test/help"
        return None

    authority.cert_pem.write_to_path(bundle := tmp_path / "ca.pem")
    settings = {"smtp_url": f"smtp://{LOGIN}@127.0.0.1:{port}", "ca_bundle": bundle}
    with (
        smtp_server(port, authority, refusal=refusal) as received,
        Instance(tmp_path, **settings) as stack,
        stack.admin() as admin,
        admin.within(ok(admin.post("/orgs/create", json={"name": "Library"}))["id"]) as org,
    ):

        def listed():
            return {
                it["to"].partition("@")[0]: it
                for it in ok(admin.get("/users/unsent-mail"))["items"]
            }

        for name in ("wary", "later"):
            ok(org.post("/invite", json={"email": f"{name}@example.com", "role": VIEWER}))
        eventually(lambda: len(listed()) == 2)
        wary, later = map(listed().get, ("wary", "later"))
        answer = "554 5.7.1 Spam: [link] [link] see https://mail.test/help"
        assert wary["error"] == f"The mail server refused the letter: {answer}"
        assert (wary["subject"], wary["link"], wary["nextAttempt"]) == ("Join Library", None, None)
        assert (later["link"], bool(later["nextAttempt"])) == (None, True)
        assert later["error"].endswith("451 4.7.1 Greylisted")

        busy.clear()
        eventually(lambda: list(listed()) == ["wary"])
        assert [it["To"] for it in received] == ["later@example.com"]

        window = browser.window(stack.url, admin).go("/admin")
        window.press("Unsent mail", "tab")
        window.sees(answer)
        window.sees("Given up")
        assert window.role("button", "Show link").count() == 0
        window.check("admin-refused-mail")
        assert not window.problems
        (token,) = tokens
        assert token[:20] not in stack.output
