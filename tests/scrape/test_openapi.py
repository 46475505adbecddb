"""The OpenAPI document describes the scrape API.

The other tests here check every reply that they get against it too, through the `scraping` fixture.
"""

import httpx
import pytest
import schemathesis
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from crawlyard.api.firecrawl.scrape import ScrapeRequest
from crawlyard.protocol.job_options import CrawlRequest
from crawlyard.protocol.web_search import SearchOptions
from tests.support.client import ok
from tests.support.made_documents import line, pdf
from tests.support.openapi import check_reply, document, operation, problems
from tests.support.sdk import article
from tests.upgrade.api_surface import unlisted_routes

OPERATIONS = {
    (method.upper(), path): it
    for path, by_method in document()["paths"].items()
    for method, it in by_method.items()
    if not path.startswith("/api/")
}
MODELS = {"/v2/scrape": ScrapeRequest, "/v2/crawl": CrawlRequest, "/v2/search": SearchOptions}


def test_the_document_is_valid_openapi():
    schemathesis.openapi.from_dict(document()).validate()  # By the specification's own schema.
    for schema in document()["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    ids = [it["operationId"] for path in document()["paths"].values() for it in path.values()]
    assert len(ids) == len(set(ids))


def test_every_route_is_there_with_its_key_its_reply_and_its_errors():
    left_out = {it.split()[1] for it in unlisted_routes() if not it.startswith("WEBSOCKET")}
    assert {it for it in left_out if it.startswith(("/v1/", "/v2/"))} == {"/v1/{}", "/v2/{}"}
    assert document()["components"]["securitySchemes"]["ApiKey"]["scheme"] == "bearer"
    for route, it in OPERATIONS.items():
        schemas = {
            status: reply["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            for status, reply in it["responses"].items()
        }
        del schemas["200"]
        assert (it["security"], set(schemas.values())) == ([{"ApiKey": []}], {"ScrapeError"}), route
        assert ("requestBody" in it) == (route[0] == "POST"), route


@pytest.mark.parametrize(
    ("path", "options", "is_valid"),
    [
        ("/v2/scrape", {"formats": ["markdown", {"type": "json", "prompt": None}]}, True),
        ("/v2/scrape", {"formats": ["screenshot@fullPage", "content", {"type": "query"}]}, True),
        ("/v2/scrape", {"parsers": ["pdf", {"type": "image"}], "archive": True}, True),
        ("/v2/scrape", {"formats": ["json"], "jsonOptions": {}, "parsePDF": False}, True),
        ("/v2/scrape", {"origin": "python-sdk", "unknown": 1}, True),
        ("/v2/scrape", {"formats": ["branding"]}, False),
        ("/v2/scrape", {"parsers": ["docx"]}, False),
        ("/v2/scrape", {"timeout": 999}, False),
        ("/v2/scrape", {"archive": "perhaps"}, False),
        ("/v2/crawl", {"webhook": "http://a.test/", "allowBackwardLinks": True}, True),
        ("/v2/crawl", {"webhook": {"url": "http://a.test/", "events": ["page"]}}, True),
        ("/v2/crawl", {"scrapeOptions": {"formats": [7]}}, False),
        ("/v2/search", {"sources": ["news", {"type": "web"}], "categories": ["pdf"]}, True),
        ("/v2/search", {"sources": ["videos"]}, False),
    ],
)
def test_the_schema_and_the_server_agree_about_a_request(path, options, is_valid):
    body = {"url": "http://a.test/", "query": "otters", **options}
    try:
        accepted = bool(MODELS[path].model_validate(body))
    except ValidationError:
        accepted = False
    fits = not problems(operation("POST", path)["requestBody"], body)
    assert (accepted, fits) == (is_valid, is_valid)


def test_a_wrong_reply_is_noticed():
    request = httpx.Request("POST", "http://a.test/v2/scrape")
    for status, body in ((200, {"data": {"metadata": {"statusCode": "200"}}}), (418, {})):
        with pytest.raises(AssertionError):
            check_reply(httpx.Response(status, json=body, request=request))


def test_each_route_gives_a_real_reply_that_fits(scraping, site, model):
    url = site.serve({"/": article("Otters", "/gone")})
    answered = set()

    def call(method, path, job_id="", **arguments):
        answered.add((method, path))
        return ok(scraping.http.request(method, path.format(job_id=job_id), **arguments))

    formats = ["markdown", "html", "rawHtml", "links", "images", "changeTracking"]
    for version in ("/v1", "/v2"):
        call("POST", f"{version}/scrape", json={"url": url, "formats": formats})
        call("POST", f"{version}/map", json={"url": url})
        file = {"file": pdf([line("Annual report")])}
        options = {"options": '{"parsers": [{"type": "pdf", "mode": "fast", "pages": true}]}'}
        assert call("POST", f"{version}/parse", files=file, data=options)["data"]["pages"]
        for path, body in (
            (f"{version}/crawl", {"url": url, "sitemap": "skip"}),
            (f"{version}/batch/scrape", {"urls": [url, "nonsense"]}),
            (f"{version}/extract", {"urls": [url], "prompt": "What is it about?"}),
        ):
            job_id = call("POST", path, json=body)["id"]
            for method, route in sorted(OPERATIONS):  # It is cancelled first.
                if route.startswith(f"{path}/{{"):
                    call(method, route, job_id)
    for method, path in OPERATIONS:
        if method == "GET" and "{" not in path:
            call(method, path)
    # test_web_search.py has the search engine that these two need.
    assert set(OPERATIONS) - answered == {("POST", "/v1/search"), ("POST", "/v2/search")}
