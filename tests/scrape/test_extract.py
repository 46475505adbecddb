"""Extract jobs, with a scripted language model."""

import hashlib
import re

import pytest

from tests.support.client import ok
from tests.support.model_server import said_in
from tests.support.sdk import Scraping, article, failure
from tests.support.site import Reply
from tests.support.waiting import eventually

SHOP = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "price": {"type": ["number", "null"]},
        "colours": {"type": "array", "items": {"type": "string"}},
    },
}
ANSWERS = {
    "Kettle": {"name": "Kettle", "price": 12.5, "colours": ["red"]},
    "Toaster": {"name": "Toaster", "price": None, "colours": ["blue"]},
}


@pytest.fixture
def urls(site, model):
    site.serve({f"/{name}": article(name, extra="<p>Now 12.50 euros.</p>") for name in ANSWERS})
    model.answer = lambda asked: ANSWERS[re.search(r"# (\w+)", said_in(asked))[1]]
    return [site.url(f"/{name}") for name in ANSWERS]


def start(scraping, model, urls, **more):
    body = {"urls": urls, "prompt": model.word, "schema": SHOP, **more}
    return f"/v1/extract/{ok(scraping.http.post('/v1/extract', json=body))['id']}"


def ended(scraping, path):
    def check():
        job = scraping.http.get(path).json()
        return job["status"] not in ("processing", "cancelling") and job

    return eventually(check, interval=0.1)


def statuses(job):
    return job["status"], [it["status"] for it in job["results"]]


def test_version_2_merges(sdk, model, urls):
    job = sdk.extract(urls, prompt=model.word, schema=SHOP, show_sources=True, poll_interval=1)
    assert (job.success, job.status) == (True, "completed")
    assert job.data == {"name": "Toaster", "price": 12.5, "colours": ["blue"]}
    assert job.sources["price"] == urls[:1]
    assert sdk.get_extract_status(job.id).data == job.data


def test_the_version_1_client(scraping, model, urls):
    assert scraping.v1.extract(urls[:1], prompt=model.word, schema=SHOP).data == ANSWERS["Kettle"]


def test_version_1_answers_for_each_url_in_order(scraping, site, model, urls):
    given = [urls[1], "ftp://a.test/", site.url("/gone"), site.url("/*"), urls[0], urls[1]]
    job = ended(scraping, start(scraping, model, given))
    assert [it["url"] for it in job["results"]] == given
    assert statuses(job) == ("completed", ["completed", *["failed"] * 3, *["completed"] * 2])
    assert all(it["error"] for it in job["results"][1:4])
    assert job["results"][4]["data"] == ANSWERS["Kettle"]
    assert (job["results"][0]["llmUsage"]["totalTokens"], job["tokensUsed"]) == (107, 321)


def test_a_job_in_which_nothing_succeeds_has_failed(scraping, model, urls):
    model.answer = lambda _: {"name": 7}
    job = ended(scraping, start(scraping, model, urls[:1]))
    assert (job["success"], statuses(job)) == (False, ("failed", ["failed"]))
    assert "does not match the schema" in job["error"]


@pytest.mark.parametrize(
    ("choice", "excerpt"),
    [
        ({"name": "# Kettle"}, "# Kettle"),
        ({"name": None}, None),
        ({"name": "A Kettle of its own invention"}, None),
        (Reply(status=401), None),
    ],
)
def test_a_model_that_misquotes_may_choose_a_real_passage(scraping, model, urls, choice, excerpt):
    claims = {"name": {"excerpt": "The finest Kettle"}, "price": {"excerpt": "Now 12.50 euros"}}
    first = {"data": ANSWERS["Kettle"], "basis": claims}
    model.answer = lambda _: first if len(model.asked) == 1 else choice
    [result] = ended(scraping, start(scraping, model, urls[:1], basis=True))["results"]
    offered = model.asked[1]["response_format"]["json_schema"]["schema"]["properties"]
    assert offered == {"name": {"enum": ["# Kettle", None]}}
    name, price = result["basis"]
    assert (result["data"], price["status"]) == (ANSWERS["Kettle"], "supported")
    assert name["status"] == ("supported" if excerpt else "unverified")
    assert name["citations"][0].get("excerpt") == excerpt


def test_evidence_is_checked_against_what_the_model_read(scraping, model, urls):
    claims = {"name": {"excerpt": "The finest Kettle"}, "price": {"excerpt": "Now 12.50 euros"}}
    model.answer = lambda _: {"data": ANSWERS["Kettle"], "basis": claims}
    [result] = ended(scraping, start(scraping, model, urls[:1], basis=True))["results"]
    assert result["data"] == ANSWERS["Kettle"]
    name, price = result["basis"]
    assert (name["status"], price["status"]) == ("unverified", "supported")
    assert "excerpt" not in name["citations"][0]
    assert result["basisWarnings"] == [{"field": "name", "code": "excerpt_not_in_source"}]
    read = re.search(r"<page-\w+>\n(.*)\n</page-", said_in(model.asked[0]), re.DOTALL)[1]
    digest = f"sha256:{hashlib.sha256(read.encode()).hexdigest()}"
    assert price["citations"][0]["sourceHash"] == result["llmInputHash"] == digest


def test_cancelling_keeps_the_url_in_flight_and_stops_the_rest(scraping, site, model, urls):
    gate = site.hold("/Kettle")
    path = start(scraping, model, urls)
    gate.wait_until_reached()
    waiting = ("cancelling", ["processing", "cancelled"])
    assert statuses(ok(scraping.http.delete(path))) == waiting
    assert scraping.sync.get_extract_status(path.split("/")[-1]).status == "processing"
    gate.release()
    job = ended(scraping, path)
    assert statuses(job) == ("cancelled", ["completed", "cancelled"])
    assert (job["results"][0]["data"], site.hits("/Toaster")) == (ANSWERS["Kettle"], 0)
    assert scraping.http.delete(path).json() == scraping.http.get(path).json() == job


def test_with_nothing_left_to_stop_a_cancelled_job_completes(scraping, site, model, urls):
    gate = site.hold("/Toaster")
    path = start(scraping, model, urls)
    gate.wait_until_reached()
    assert ok(scraping.http.delete(path))["status"] == "cancelling"
    gate.release()
    job = ended(scraping, path)
    assert statuses(job) == ("completed", ["completed", "completed"])
    assert ok(scraping.http.delete(path)) == job


def test_refusals(scraping, admin, model, urls):
    def post(**body):
        return failure(scraping.http.post("/v2/extract", json={"prompt": model.word, **body}))

    assert post(urls=["ftp://a.test/"]) == (400, "invalid_url")
    assert post(urls=[urls[0], "ftp://a.test/"], ignoreInvalidURLs=False) == (400, "invalid_url")
    assert post(urls=urls * 26)[0] == post(urls=urls, prompt=" ")[0] == 400
    assert post(urls=urls, basis=True) == (400, "invalid_request")
    path = start(scraping, model, urls[:1])
    with admin.new_org() as other, Scraping(other).http as http:
        assert failure(http.get(path)) == failure(http.delete(path)) == (404, "not_found")
    assert failure(scraping.http.get("/v2/extract/none")) == (404, "not_found")
    assert ended(scraping, path)["status"] == "completed"
