"""The formats that ask a language model, with a scripted one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import ok
from tests.support.model_server import KEY, MODEL, completion, said_in
from tests.support.sdk import article, failure
from tests.support.site import Reply
from tests.support.waiting import eventually

PRICE = {"type": "object", "properties": {"price": {"type": "number"}}, "required": ["price"]}


@pytest.fixture
def url(site):
    return site.serve({"/": article("Kettle", extra="<p>It costs 12.50 euros.</p>")})


def as_json(model, schema=PRICE):
    return {"type": "json", "prompt": model.word, "schema": schema}


def post(scraping, url, *formats, **options):
    return scraping.http.post("/v2/scrape", json={"url": url, "formats": formats, **options})


def test_json_and_a_summary(sdk, site, model):
    url = site.serve({"/": article("Kettle", extra=f"<p>{model.word} costs 12.50.</p>")})
    model.answer = lambda asked: {"price": 12.5} if "response_format" in asked else "A kettle."
    page = sdk.scrape(url, formats=[{"type": "json", "schema": PRICE}, "summary"])
    assert (page.json, page.summary, page.markdown) == ({"price": 12.5}, "A kettle.", None)
    usage = page.metadata.extras["llmUsage"]
    assert (usage["model"], usage["inputTokens"], usage["totalTokens"]) == (MODEL, 200, 214)
    assert model.asked[0]["response_format"]["json_schema"]["schema"] == PRICE
    assert "costs 12.50" in said_in(model.asked[0])
    assert "Menu" not in said_in(model.asked[0])


def test_a_question_and_version_1(scraping, url, model):
    model.answers = ["<think>Hm.</think> Twelve fifty.", 'Here:\n```json\n{"price": 12.5}\n```']
    data = ok(post(scraping, url, {"type": "question", "question": model.word}))["data"]
    assert data["answer"] == "Twelve fifty."
    body = {"url": url, "formats": ["json"], "jsonOptions": {"prompt": model.word, "schema": PRICE}}
    assert ok(scraping.http.post("/v1/scrape", json=body))["data"]["json"] == {"price": 12.5}


def test_a_jobs_documents_have_json(scraping, url, model):
    model.answers = [{"price": 12.5}]
    job = scraping.sync.batch_scrape([url], formats=[as_json(model)], poll_interval=1)
    assert [it.json for it in job.data] == [{"price": 12.5}]


def test_a_wrong_answer_is_corrected_once_and_never_passed_on(scraping, url, model):
    model.answers = [{"price": "low"}, {"price": 12.5}, "No idea.", {"cost": 1}]
    assert ok(post(scraping, url, as_json(model)))["data"]["json"] == {"price": 12.5}
    assert "does not match the schema" in said_in(model.asked[1])
    reply = post(scraping, url, as_json(model))
    assert (failure(reply), len(model.asked)) == ((422, "extraction_failed"), 4)
    assert "'price' is a required property" in reply.json()["error"]


def test_a_correction_has_a_schema_even_if_the_caller_gave_none(scraping, url, model):
    model.answers = ["Twelve fifty.", {"price": 12.5}]
    data = ok(post(scraping, url, {"type": "json", "prompt": model.word}))["data"]
    assert data["json"] == {"price": 12.5}
    assert [it["response_format"]["type"] for it in model.asked] == ["json_object", "json_schema"]


def test_a_schema_that_cannot_be_used_is_refused_before_the_fetch(scraping, site, url, model):
    for schema in ({"type": "price"}, {"$ref": site.url("/schema")}, {"$ref": "#/$defs/none"}):
        assert failure(post(scraping, url, as_json(model, schema))) == (400, "invalid_schema")
    assert failure(post(scraping, url, {"type": "json"})) == (400, "invalid_request")
    assert (site.requests, model.asked) == ([], [])


def test_a_server_without_schemas_and_with_a_small_context(scraping, site, model):
    def answer(asked):
        if asked.get("response_format", {}).get("type") == "json_schema":
            return Reply("unknown response_format", 400)
        if len(said_in(asked)) > 4000:
            return Reply("the request exceeds the available context size", 400)
        return {"price": 1}

    model.answer = answer
    url = site.serve({"/": article("Long", extra="<p>More of the same words.</p>" * 400)})
    data = ok(post(scraping, url, as_json(model)))["data"]
    assert data["json"] == {"price": 1}
    assert "read only the first" in data["warning"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Reply(f"{KEY} is wrong", 401), (503, "llm_failed")),
        (Reply(status=429, headers={"Retry-After": 600}), (429, "rate_limited")),
        (Reply("<html>"), (422, "extraction_failed")),
        (completion('{"price": 1', "length"), (422, "extraction_failed")),
    ],
)
def test_a_failing_server(scraping, stack, url, model, reply, expected):
    model.answers = [reply]
    answered = post(scraping, url, as_json(model))
    assert failure(answered) == expected
    assert KEY not in answered.text + stack.output


def test_an_error_page_is_not_put_to_the_model(scraping, site, model):
    data = ok(post(scraping, site.url("/gone"), as_json(model)))["data"]
    assert ("json" in data, model.asked) == (False, [])
    assert "404" in data["warning"]


def test_the_wait_for_the_model_counts_towards_the_timeout(scraping, url, model):
    released = threading.Event()
    model.answer = lambda _: released.wait(100) and {"price": 1}
    try:
        assert failure(post(scraping, url, as_json(model), timeout=2000)) == (408, "SCRAPE_TIMEOUT")
    finally:
        released.set()


def test_jobs_leave_places_at_the_model_and_a_long_line_is_turned_away(
    scraping, url, model, model_server
):
    released = threading.Event()
    model.answer = lambda _: released.wait(200) and {"price": 1}
    urgent = model_server.new_script()
    urgent.answers = [{"price": 2}]
    try:
        jobs = [scraping.sync.start_extract([url], prompt=model.word).id for _ in range(4)]
        eventually(lambda: len(model.asked) == 2)
        assert ok(post(scraping, url, as_json(urgent)))["data"]["json"] == {"price": 2}
        assert len(model.asked) == 2
        with ThreadPoolExecutor(9) as pool:
            calls = [
                pool.submit(post, scraping, url, as_json(model), timeout=100_000) for _ in range(9)
            ]
            first = eventually(lambda: next((it for it in calls if it.done()), None))
            assert failure(first.result()) == (429, "rate_limited")
            released.set()
    finally:
        released.set()
    for job in jobs:
        eventually(lambda: scraping.sync.get_extract_status(job).status == "completed")  # noqa: B023
