"""Chunks keep all of a page's text, cut nothing that must stay whole, and keep their ids."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.content.chunks import LONGEST, chunks_of

URL = "http://a.test/"
CODE = "```sh\n# no heading\n\n" + "echo word\n\n" * 70 + "```"
TABLE = "| a | b |\n| --- | --- |\n" + "| cell | another cell |\n" * 40 + "| last | row |"
FORMULA = "$$\nx\n=\n\n# y\n" + "- \\frac{1}{2}\n" * 50 + "$$"


def nested(block, first, rest):
    return first + block.replace("\n", f"\n{rest}")


WHOLE = [
    nested(block, *marks)
    for block in (CODE, TABLE, FORMULA)
    for marks in (("", ""), ("- ", "  "), ("> ", "> "), ("1. > ", "   > "), ("- a\n  - ", "    "))
]
paragraphs = st.integers(1, 200).map(lambda count: f"Word{count} " * count + "end.")
bodies = st.lists(paragraphs | st.sampled_from(WHOLE), max_size=6)
headings = st.sampled_from(["# One", "## Two", "## Other", "#### Deep"])
sections = st.builds(lambda heading, body: "\n\n".join([heading, *body]), headings, bodies)


def texts(markdown):
    return [it.markdown for it in chunks_of(URL, markdown)]


def ids(parts, url=URL):
    return [it.id for it in chunks_of(url, "\n\n".join(parts))]


@given(st.lists(sections | st.text("#`$|->=~ a\t\r\n\x0c\u2028"), max_size=5).map("\n\n".join))
def test_no_text_is_lost_or_repeated(markdown):
    assert "".join("".join(texts(markdown)).split()) == "".join(markdown.split())


@given(bodies)
def test_code_tables_and_formulas_stay_whole_and_hold_no_heading(blocks):
    markdown = "\n\nNext:\n\n".join(["# Top", *blocks])
    chunks = chunks_of(URL, markdown)
    assert {it.heading_path for it in chunks} == {("Top",)}
    for block in blocks:
        assert any(block.removeprefix("- a\n") in it.markdown for it in chunks)


@given(st.data(), st.lists(sections, max_size=4), st.lists(sections, max_size=2))
def test_ids_stay_when_sections_are_added_moved_or_repeated(data, old, more):
    new = data.draw(st.permutations(old + more + old[:1]))
    assert set(ids(old)) <= set(ids(new))
    assert len(set(ids(new))) == len(ids(new))
    assert set(ids(new)).isdisjoint(ids(new, f"{URL}other"))


def test_a_chunk_has_the_plain_headings_above_it():
    markdown = "Intro\n\n# [A](http://b.test/) *b*\n\n### `C` \\# &amp;\n\n> # Quoted\n\nD\n-\ntext"
    assert [(it.heading_path, it.markdown[:5]) for it in chunks_of(URL, markdown)] == [
        ((), "Intro"),
        (("A b",), "# [A]"),
        (("A b", "C # &"), "### `"),
        (("A b", "D"), "D\n-\nt"),
    ]


def test_prices_are_no_formula():
    assert len(texts("# Luigi\n\n$$\n\n# Mario\n\n$$ a head\n\n# Yoshi")) == 3


@pytest.mark.parametrize("form", ["{}\n\n", "- {}\n", "> {}\n>\n", "- a\n  - {}\n"])
def test_a_long_section_is_cut_and_an_edit_moves_few_cuts(form):
    blocks = [form.format(f"Sentence number {it} of a long section.") for it in range(600)]
    before = texts("".join(blocks))
    assert len(before) > 10
    assert max(map(len, before)) <= LONGEST
    after = texts("".join([*blocks[:5], form.format("A new one. " * 20), *blocks[5:]]))
    assert len(set(before) - set(after)) <= 3


def test_a_huge_page_is_cut_as_its_parts_are():
    part = "\n\n".join(["# Top", CODE, "- item\n" * 300 + "\n" + TABLE, FORMULA])
    long_code = "# Log\n\n```\n" + "# line\n" * 6000 + "```"
    assert texts("\n\n".join([*[part] * 12, long_code, part])) == [
        *texts(part) * 12,
        long_code,
        *texts(part),
    ]


def test_two_prices_in_dollar_signs_are_no_formula():
    markdown = "# Rosa\n\n$$ · Italian\nOpen daily\n\n# Kiku\n\n$$ · Japanese\nClosed"
    assert [it.heading_path for it in chunks_of("u", markdown)] == [("Rosa",), ("Kiku",)]
