"""Model servers that cut a long prompt silently, scripted after Ollama's source."""

import pytest

from tests.support.client import ok
from tests.support.model_server import completion, said_in
from tests.support.sdk import article, failure

PRICE = {"type": "object", "properties": {"price": {"type": "number"}}, "required": ["price"]}
OLLAMA = {"system_fingerprint": "fp_ollama"}


def cutting(context, kept, answer=None, **more):
    """A word is a token. It drops older messages first, and then the start of what is left."""

    def serve(asked):
        system, *others = (it["content"].split() for it in asked["messages"])
        while len(others) > 1 and len(system) + sum(map(len, others)) > context:
            del others[0]
        words = [word for message in (system, *others) for word in message]
        words = words[-kept:] if len(words) > context else words
        said = answer(asked) if answer else None
        price = {"price": 12.5 if "12.50" in words else 0}
        return completion(said or price, prompt_tokens=len(words), **more)

    return serve


@pytest.fixture
def scrape(scraping, site, model):
    def post(words, word="tea", prompt=""):
        url = site.serve({"/": article("It costs 12.50", extra=f"<p>{f'{word} ' * words}")})
        wanted = {"type": "json", "prompt": f"{prompt} {model.word}", "schema": PRICE}
        return scraping.http.post("/v2/scrape", json={"url": url, "formats": [wanted]})

    return post


@pytest.mark.parametrize(
    ("context", "kept", "words", "more"),
    [
        (3000, 3000, 3000, OLLAMA),
        (4096, 2050, 14_000, OLLAMA),
        (4096, 4095, 4096, {}),
        (4096, 2050, 4096, {}),
        (3000, 3000, 14_000, {}),
    ],
)
def test_a_cut_prompt_is_noticed(scrape, model, context, kept, words, more):
    model.answer = cutting(context, kept, **more)
    data = ok(scrape(words))["data"]
    assert data["json"] == {"price": 12.5}
    assert "read only the first" in data["warning"]
    assert "OLLAMA_CONTEXT_LENGTH" in data["warning"]


@pytest.mark.parametrize(
    ("word", "more", "requests"), [("tea", {}, 1), ("tea", OLLAMA, 2), ("-" * 30 + "x", {}, 2)]
)
def test_a_page_that_fits_is_left_whole(scrape, model, word, more, requests):
    model.answer = cutting(4096, 4096, **more)
    data = ok(scrape(1200, word))["data"]
    assert (data["json"], data.get("warning")) == ({"price": 12.5}, None)
    assert [it.get("max_tokens") for it in model.asked] == [None, 1][:requests]


@pytest.mark.parametrize("more", [OLLAMA, {}])
def test_a_correction_that_pushes_the_page_out_is_noticed(scrape, model, more):
    def ramble_at_first(asked):
        return None if "Answer again" in said_in(asked) else "hm " * 100

    model.answer = cutting(1000, 1000, ramble_at_first, **more)
    data = ok(scrape(820))["data"]
    assert data["json"] == {"price": 12.5}
    assert "read only the first" in data["warning"]


def test_a_question_that_alone_is_cut_fails(scrape, model):
    model.answer = cutting(300, 300, **OLLAMA)
    reply = scrape(10, prompt="why " * 400)
    assert failure(reply) == (422, "extraction_failed")
    assert "OLLAMA_CONTEXT_LENGTH" in reply.text
