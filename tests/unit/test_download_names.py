from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.api.download_names import attachment, item_stem, safe_stem
from crawlyard.domain.items.item import Item


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("東京 2026", "東京 2026"),
        ("old.arc.gz", "old"),
        ("https://a.test/caf%C3%A9/?key=1", "a.test-café"),
        ('../a\r\nb "c"', "a b -c"),
        ("photo\u202egpj", "photo gpj"),
        ("NUL", "_NUL"),
        ("é" * 200, "é" * 80),
        ("???", "id"),
        (None, "id"),
    ],
)
def test_an_item_is_named_as_nearly_as_a_file_can_be(name, stem):
    item = Item(id="id", org_id=uuid4(), user_id=uuid4(), type="upload", name=name)
    assert item_stem(item) == stem


@given(st.text())
def test_any_name_makes_one_line_of_ascii_with_no_path(name):
    header = attachment(f"{safe_stem(name, 'id')}.wacz")["Content-Disposition"]
    assert header.isascii()
    assert header.isprintable()
    assert (header.count('"'), header.count("/"), header.count("\\")) == (2, 0, 0)
