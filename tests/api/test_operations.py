"""What an operator's tools see."""

import json

from tests.support.client import OWNER, Client, ok
from tests.support.instance import METRICS_TOKEN


def test_metrics_are_not_public(stack, org, admin, anonymous, long_crawl):
    url = f"{stack.url}/metrics"
    assert (anonymous.get(url).status_code, org.new_member(OWNER).get(url).status_code) == (
        401,
        403,
    )
    for client in (admin, Client(stack.url, METRICS_TOKEN)):
        figures = dict(
            it.rsplit(" ", 1) for it in client.get(url).text.splitlines() if it[0] != "#"
        )
        assert float(figures['crawlyard_crawls{state="running"}']) >= 1
        assert float(figures["crawlyard_controllers"]) >= 1
        assert (
            float(
                figures[
                    'crawlyard_http_requests_total{method="GET",route="get_crawl",status="200"}'
                ]
            )
            >= 1
        )
    assert Client(stack.url, METRICS_TOKEN).get("/orgs").status_code == 401


def test_each_request_has_an_id_and_a_json_log_line_without_its_token(stack, admin, anonymous):
    reply = anonymous.get(
        "/users/me", params={"auth_bearer": admin.token}, headers={"X-Request-ID": "trace-1"}
    )
    assert reply.headers["X-Request-ID"] == "trace-1"
    assert (
        anonymous.get("/settings", headers={"X-Request-ID": "a b"}).headers["X-Request-ID"] != "a b"
    )
    (line,) = [json.loads(it) for it in stack.output.splitlines() if "trace-1" in it]
    assert line.items() >= {"role": "api", "path": "/api/users/me", "status": 200}.items()
    assert admin.token not in stack.output


def test_settings_and_documents(anonymous):
    expected = {
        "registrationEnabled": False,
        "jwtTokenLifetime": 86400,
        "maxScale": 8,
        "signUpUrl": "",
        "sendsMail": False,
    }
    assert ok(anonymous.get("/settings")).items() >= expected.items()
    assert ok(anonymous.get("/openapi.json"))["info"]["title"] == "Crawlyard"
    assert anonymous.get("/docs").status_code == 200
