import shutil
import unicodedata
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tantivy import Index

from crawlyard.domain.items.files import FilePart
from crawlyard.retrieval.texts import PageText
from crawlyard.search import documents
from crawlyard.search.index import IndexFault, OrgIndex
from crawlyard.search.words import parse_query, passages, placed_words, tidy, words
from crawlyard.storage.records import Window

WHEN = datetime(2025, 1, 2, tzinfo=UTC)
FILLER = "Nothing of note happens in this sentence. " * 40
TEXTS = {
    "fox": f"{FILLER}The quick brown fox jumps, and edits apt.conf <b>& more</b>. {FILLER}",
    "dog": "A brown dog is quick.",
    "composed": "Un café à Łódź, STRAßE, Ελλάδα, ﬁord, co\xadoperate, Acme™",
    "decomposed": unicodedata.normalize("NFD", "😀 CAFÉ Việt 한국어를 がくせい"),
    "plain": "cafe",
    "japanese": "東京都に住む猫がｺｰﾋｰとPythonを好む。",
    "chinese": "我们在北京大学学习。河北，京城",
    "kana": "かくせい",
    "hindi": "किताब",
}


def pages(texts, title="", status=200):
    return [PageText(name, title, WHEN, status, text) for name, text in texts.items()]


def add(index, *files):
    ids = [FilePart(uuid4(), "pages") for _ in files]
    with index.changes() as changes:
        for part, file in zip(ids, files, strict=True):
            changes.add(part, "item", file)
    return ids


def find(index, query, files=None, window=None):
    files = set(index.parts() if files is None else files)
    return index.search(parse_query(query), files, False, window or Window())[0]


def marked(index, query):
    hits = find(index, query).entries
    return {it.url: [it.snippet[start:end] for start, end in it.highlights] for it in hits}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = OrgIndex(tmp_path_factory.mktemp("search") / "org")
    add(index, pages(TEXTS), pages({"error": "quick cafe"}, status=404))
    return index


CAFES = {"composed": ["café"], "decomposed": ["CAFÉ"], "plain": ["cafe"]}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("QUICK brown", {"fox": ["quick", "brown"], "dog": ["brown", "quick"]}),
        ('"quick brown"', {"fox": ["quick brown"]}),
        ('jumps "brown fox', {"fox": ["brown fox", "jumps"]}),
        ("“brown quick”", {}),
        ("quick absent", {}),
        ("(apt.conf)*", {"fox": ["apt.conf"]}),
        ("cafe", CAFES),
        ("Café", CAFES),
        ("cafe\u0301", CAFES),
        ("lodz strasse ΕΛΛΑΔΑ", {"composed": ["Łódź", "STRAßE", "Ελλάδα"]}),
        ("fiord cooperate acme", {"composed": ["ﬁord", "co\xadoperate", "Acme"]}),
        ("viet 한국어", {"decomposed": ["Việt", "한국어"]}),
        ("がくせい", {"decomposed": ["がくせい"]}),
        ("猫", {"japanese": ["猫"]}),
        ("東京", {"japanese": ["東京"]}),
        ("コーヒー、python", {"japanese": ["ｺｰﾋｰ", "Python"]}),
        ("北京", {"chinese": ["北京"]}),
        ("「河北，京城。」", {"chinese": ["河北，京城"]}),
        ("大北", {}),
        ("किताब", {"hindi": ["किताब"]}),
        ("कताब", {}),
        ('"" * : \\ _', {}),
    ],
)
def test_what_a_query_finds_and_marks(index, query, expected):
    assert marked(index, query) == expected


@given(st.text() | st.text('"「」、。 猫a_\u0301\xad*:\\'))
def test_any_query_is_answered(index, query):
    assert find(index, query).total <= len(TEXTS)
    assert placed_words(query)[0] == words(query)


@given(
    st.lists(st.sampled_from(["word ", "é", "猫", "。", "-", "x" * 150, "😀", "\n"]), max_size=400)
)
def test_passages_lose_nothing(parts):
    text = tidy("".join(parts))
    assert "".join(passages(text)) == text


def test_a_phrase_is_found_and_shown_wherever_it_is_in_a_long_page(tmp_path):
    index = OrgIndex(tmp_path / "org")
    han = "".join(chr(0x4E00 + it) for it in range(400))
    add(index, pages({"long": " ".join(f"w{it}" for it in range(150)) + " " + han}))
    for phrase in [f"w{it} w{it + 1}" for it in range(149)] + [han[it:][:2] for it in range(399)]:
        assert marked(index, f'"{phrase}"') == {"long": [phrase]}
    assert len(find(index, "w75").entries[0].snippet) <= 240


def test_a_title_counts_for_more_and_pages_of_results_do_not_overlap(tmp_path):
    index = OrgIndex(tmp_path / "org")
    add(index, pages(dict.fromkeys("abcd", "otter")), pages({"titled": "river"}, "Otter"))
    found = [find(index, "otter", window=Window(page, 2)) for page in (1, 2, 3, 10**7)]
    assert [[hit.url for hit in it.entries] for it in found] == [
        ["titled", "a"],
        ["b", "c"],
        ["d"],
        [],
    ]
    assert {it.total for it in found} == {5}
    assert find(index, '"otter river"').total == 0


def test_a_deleted_file_is_hidden_at_once_and_then_erased_in_steps(tmp_path):
    index = OrgIndex(folder := tmp_path / "org")
    kept, gone = add(index, pages(dict.fromkeys("abc", "otter")), pages({"d": "otter secret"}))
    assert find(index, "otter", {kept}).total == 3
    with index.changes() as changes:
        changes.remove(gone)
    assert [index.erase_removed(lambda: False) for _ in range(4)] == [False] * 3 + [True]
    assert marked(index, "otter") == {it: ["otter"] for it in "abc"}
    assert OrgIndex(folder).parts() == {kept}
    assert Index(documents.SCHEMA, str(folder)).searcher().doc_freq("words", "secret") == 0
    assert not [it for it in folder.iterdir() if b"secret" in it.read_bytes()]


def test_a_file_that_cannot_be_read_to_its_end_leaves_nothing(tmp_path):
    def cut_short():
        yield from pages({"a": "otter"})
        raise OSError

    index, part = OrgIndex(tmp_path / "org"), FilePart(uuid4(), "pages")
    with index.changes() as changes, pytest.raises(OSError):  # noqa: PT011
        changes.add(part, "item", cut_short())
    assert (index.parts(), find(index, "otter", {part}).total) == (set(), 0)


def test_documents_that_cannot_be_read_leave_the_pages_of_their_file(tmp_path):
    def cut_short():
        yield from pages({"document": "otter"})
        raise OSError

    [part] = add(index := OrgIndex(tmp_path / "org"), pages({"page": "otter"}))
    later = part._replace(kind="documents")
    with index.changes() as changes, pytest.raises(OSError):  # noqa: PT011
        changes.add(later, "item", cut_short())
    assert (index.parts(), list(marked(index, "otter"))) == ({part}, ["page"])
    with index.changes() as changes:
        changes.add(later, "item", pages({"document": "otter"}))
    assert OrgIndex(tmp_path / "org").parts() == {part, later}
    assert (find(index, "otter").total, find(index, "otter", set()).total) == (2, 0)


def change_a_byte(folder):
    path = next(folder.glob("*.idx"))
    path.write_bytes(bytes([(content := path.read_bytes())[0] ^ 1]) + content[1:])


@pytest.mark.parametrize(
    "damage",
    [
        change_a_byte,
        lambda folder: next(folder.glob("*.store")).write_bytes(b""),
        lambda folder: next(folder.glob("*.term")).unlink(),
        lambda folder: (folder / "meta.json").write_text("{"),
        lambda folder: (folder / "format").write_text("0"),
    ],
)
def test_a_damaged_or_old_index_is_thrown_away(tmp_path, damage):
    (part,) = add(OrgIndex(sound := tmp_path / "sound"), pages({"a": "otter"}))
    assert OrgIndex(sound).parts() == {part}
    # A thread of tantivy's outlives the index and may still read its mapped files. Cutting one
    # of those short would end this process with SIGBUS, so the damage is done to a copy.
    damage(folder := shutil.copytree(sound, tmp_path / "org"))
    index = OrgIndex(folder)
    with pytest.raises(IndexFault):
        find(index, "otter", {part})
    assert index.parts() == set()
    add(index, pages({"a": "otter"}))
    assert find(index, "otter").total == 1
