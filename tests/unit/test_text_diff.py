import time

from hypothesis import given
from hypothesis import strategies as st

from crawlyard.content.markup_diff import with_markup_changes
from crawlyard.content.text_diff import text_diff

texts = st.lists(st.sampled_from("abc"), max_size=20)


@given(texts, texts)
def test_a_diff_leads_from_the_old_text_to_the_new(old, new):
    made, at = [], 0
    for piece in text_diff("\n".join(old), "\n".join(new)):
        if piece.op in ("same", "removed"):
            assert old[at : at + piece.count] == piece.lines
        if piece.op != "removed":
            made += old[at : at + piece.count] if piece.op == "skipped" else piece.lines
        at += piece.count * (piece.op != "added")
    assert made + old[at:] == new


def test_two_huge_texts_are_given_whole():
    diff = text_diff("a\nb\n" * 50_000 + "x", "b\nc\n" * 50_000)
    assert [(it.op, it.count) for it in diff] == [("removed", 100_001), ("added", 100_000)]


def test_a_line_full_of_brackets_is_compared_in_linear_time():
    line, began = "\\[" * 50_000, time.process_time()
    assert [it.op for it in with_markup_changes([], line, f"{line}*")] == ["removed", "added"]
    assert time.process_time() - began < 5
