"""Open registration and mail, against a real SMTP server that insists on TLS and a login."""

import re

from crawlyard.localstack.ports import free_port
from tests.support.client import CRAWLER, PASSWORD, VIEWER, Client, ok, refusal
from tests.support.instance import Instance
from tests.support.smtp import LOGIN, smtp_server
from tests.support.waiting import eventually


def token_in(message):
    return re.search(r"https://crawl\.test/[\w-]+\?token=(\S+)", message.get_content())[1]


def test_verification_reset_and_invitation_arrive_even_if_the_server_was_away(tmp_path, authority):
    port = free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    settings = {
        "smtp_url": f"smtp://{LOGIN}@127.0.0.1:{port}",
        "ca_bundle": tmp_path / "ca.pem",
        "public_url": "https://crawl.test",
        "registration_enabled": True,
    }
    with Instance(tmp_path, **settings) as stack, Client(stack.url) as anonymous:
        account = {"email": "new@example.com", "password": PASSWORD}
        user = ok(anonymous.post("/auth/register", json=account), 201)
        assert (user["is_verified"], user["orgs"][0]["default"], user["orgs"][0]["role"]) == (
            False,
            True,
            CRAWLER,
        )
        assert (
            refusal(anonymous.post("/auth/register", json=account))[1]
            == "user_already_is_org_member"
        )
        wrong = account | {"password": "someone-elses"}
        assert (
            refusal(anonymous.post("/auth/register", json=wrong))[1] == "invalid_current_password"
        )
        admin = stack.admin()
        (waiting,) = eventually(lambda: ok(admin.get("/users/unsent-mail"))["items"])
        assert (waiting["link"], "cannot be reached" in waiting["error"]) == (None, True)

        with smtp_server(port, authority) as received:
            verify = {"token": token_in(eventually(lambda: received)[0])}
            assert (
                refusal(anonymous.post("/auth/verify", json={"token": "x"}))[1]
                == "verify_user_bad_token"
            )
            ok(anonymous.post("/auth/verify", json=verify))
            for path, body in (("/auth/verify", verify), ("/auth/request-verify-token", account)):
                assert refusal(anonymous.post(path, json=body))[1] == "verify_user_already_verified"

            ok(
                anonymous.post("/auth/forgot-password", json=account, headers={"Host": "b.test"}),
                202,
            )
            reset = {
                "token": token_in(eventually(lambda: received[1:])[0]),
                "password": "changed-it",
            }
            ok(anonymous.post("/auth/reset-password", json=reset))
            Client.log_in(stack.url, account["email"], "changed-it")

            org = admin.within(
                ok(admin.post("/orgs/create", json={"name": "Æ\r\nBcc: x@b.test"}))["id"]
            )
            invited = ok(org.post("/invite", json={"email": "guest@example.com", "role": VIEWER}))
            message = eventually(lambda: received[2:])[0]
            assert (message["To"], message["Bcc"]) == ("guest@example.com", None)
            assert message.greeting == "crawl.test"
            assert message["Subject"] == "Join Æ Bcc: x@b.test"
            mailed = re.search(r"https://crawl\.test/join/([\w-]+)", message.get_content())[1]
            assert mailed not in str(invited)
            guest = {"email": "guest@example.com", "password": PASSWORD, "inviteToken": mailed}
            assert ok(anonymous.post("/auth/register", json=guest), 201)["is_verified"]
        eventually(lambda: not ok(admin.get("/users/unsent-mail"))["items"])
        assert "ss-word" not in stack.output
        assert reset["token"] not in stack.output
