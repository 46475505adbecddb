"""Reading what a model wrote, checking its evidence, and differences between texts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.content.basis import check_basis, passages_with
from crawlyard.content.model_output import read_json
from crawlyard.content.unified_diff import unified_diff


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "}"}',
        'As in [1], it is {"a": "}"} here.',
        '<think>{"a": 0}</think>```json\n{"a": "}"}\n```',
    ],
)
def test_json_is_found_among_other_words(text):
    assert read_json(text, None, with_basis=False).value == {"a": "}"}


@pytest.mark.parametrize("text", ["", "None.", '{"a": {"b": 1}, "c": ', "[" * 500 + "]" * 500])
def test_a_piece_of_broken_json_is_no_answer(text):
    assert read_json(text, None, with_basis=False).problem


@pytest.mark.parametrize(
    ("value", "claim", "status", "code"),
    [
        (1200.5, "1.200,50 euros", "supported", None),
        ("us", "made in the US", "supported", None),
        (5, "15 kettles", "unverified", "excerpt_missing_value"),
        ("US", "a business", "unverified", "excerpt_missing_value"),
        (5, "5 toasters", "unverified", "excerpt_not_in_source"),
        (5, " ", "unverified", "excerpt_empty"),
        (15, {"excerpt": "15 kettles", "url": "elsewhere"}, "unsupported", "basis_source_unknown"),
        (15, None, "unsupported", "basis_missing"),
        (None, None, "notFound", None),
    ],
)
def test_a_claim(value, claim, status, code):
    source = "15 kettles for 1.200,50 euros, made in the US by a business"
    schema = {"properties": {"it": {}}}
    [entry], warnings = check_basis(schema, {"it": value}, {"it": claim}, source, "here", "hash")
    assert (entry["status"], [it["code"] for it in warnings]) == (status, [code] if code else [])


LINES = st.lists(st.sampled_from("abcdefgh"), max_size=40)


@given(LINES, LINES)
def test_a_diff_turns_the_old_text_into_the_new(old, new):
    diff, is_whole = unified_diff("\n".join(old), "\n".join(new))
    changes = [it for chunk in diff["json"]["files"][0]["chunks"] for it in chunk["changes"]]
    deleted = {it["ln"] for it in changes if it["type"] == "del"}
    made = [line for number, line in enumerate(old, 1) if number not in deleted]
    for added in (it for it in changes if it["type"] == "add"):
        made.insert(added["ln"] - 1, added["content"][1:])
    assert (made, is_whole) == (new, True)


@pytest.mark.parametrize("filler", ["word ", "15, ", "字"])
@pytest.mark.parametrize("value", [5, 1200.5, "Miriam Okafor"])
def test_a_passage_that_is_offered_would_support_its_value(filler, value):
    for before in range(0, 170, 7):
        source = f"{filler * before} by Miriam Okafor, 5 for 1,200.50 {filler * 200}\nNo 15."
        [passage] = passages_with({"it": value, "absent": 1}, source)["it"]
        schema, claims = {"properties": {"it": {}}}, {"it": passage}
        [entry], _ = check_basis(schema, {"it": value}, claims, source, "here", "hash")
        assert entry["status"] == "supported"
        assert str(value)[-1] in passage.replace("15", "")
