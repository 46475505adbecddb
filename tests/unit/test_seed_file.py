import pytest

from crawlyard.content.seed_file import read_seed_file
from crawlyard.errors import Invalid

A, B = "https://a.test/1", "https://b.test/caf%C3%A9?x=1"
TYPED = "https://b.test/café?x=1"


def test_each_repaired_or_rejected_line_is_listed_by_number():
    seeds = read_seed_file(f"{A}\nc.test\n\n{A}\nPlease crawl these\n# a comment\n{B}".encode())
    assert seeds.urls == [A, "https://c.test/", B]
    assert [(it.line, it.verdict) for it in seeds.notes] == [
        (2, "repaired"),
        (4, "duplicate"),
        (5, "rejected"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "{0}\n{1}",
        "{0}\r{1}\r",
        '"{0}"\r\n"{1}"\r\n',
        "  {0} \r\n\u00a0{1}\t\r\n\x1a",
        "URL\r\n{0}\r\n{1}\r\n",
        "Seeds for 2026,\r\n,\r\nurl,note\r\n{0},a.b\r\n{1},\r\n",
        "sep=;\r\nName;Address;Owner\r\nFirst;{0};x.test\r\nSecond;{1};y.test\r\n",
        'title,url\r\n"One, and\r\nmore",{0}\r\nTwo,"{1}"\r\n',
        "1\t{0}\tnote\r\n2\t{1}\r\n",
        "{0},Home\n{1},About\n",
        "{0},,\n{1},,\n",
        "{0} {1}\n",
        "{0},{1}",
        "- {0}\n2. {1}",
        '"{0}", "{1}"\n',
        "{0}\t{1}\n",
        "{0};{1}\n{0}\n{1}\n",
        "{0}\u2028{1}",
        "{0},\n{1}\n",
        '"{0}",\n"{1}"\n',
        "{0}  # the first\n{1}\n",
        "url,mirror\n{0},https://x.test/\n{1},https://y.test/\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_same_list_saved_in_other_ways_gives_the_same_seeds(text, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""  # Python writes none for this one.
    assert read_seed_file((mark + text.format(A, TYPED)).encode(encoding)).urls == [A, B]


def test_host_names_with_commas_between_them_are_each_a_seed():
    assert read_seed_file(b"a.test, b.test").urls == ["https://a.test/", "https://b.test/"]


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("https://a.test/x,12\nhttps://b.test/y,35", 1, "add a header row"),
        ("url,note\nhttps://a.test/Paris,Texas,y\nhttps://a.test/,x", 2, "put it in quotes"),
        ("https://a.test/1https://a.test/2", 1, "--data-binary"),
        ("https://a.test/\nhttps://b.test/cafe\u0301", 2, "separate characters"),
    ],
)
def test_what_could_be_read_in_two_ways_gets_a_notice(text, line, advice):
    notes = read_seed_file(text.encode()).notes
    assert [(it.line, it.verdict) for it in notes if advice in it.reason] == [(line, "notice")]


def test_a_windows_code_page_is_recognised_and_named_on_each_line_that_depends_on_it():
    seeds = read_seed_file(f"{A}\r\n{TYPED}".encode("cp1252"))
    assert seeds.urls == [A, B]
    assert [(it.line, it.verdict, "cp1252" in it.reason) for it in seeds.notes] == [
        (2, "notice", True)
    ]


@pytest.mark.parametrize(
    "urls",
    [
        ["https://a.test/@55.6,12.5,14z", "https://a.test/@48.8,2.3,9z"],
        ["https://a.test/x;jsessionid=1", "https://a.test/y;jsessionid=2"],
        ["https://a.test/wiki/Paris,Texas", "https://a.test/"],
        ["https://a.test/wiki/Paris,_Texas"],
        ["https://a.test/r?to=https://b.test/"],
        ["https://a.test/r?to=https://b.test/,https://c.test/", "https://a.test/"],
    ],
)
def test_commas_and_semicolons_inside_urls_are_kept(urls):
    assert read_seed_file("\n".join(urls).encode()).urls == urls


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no URL"),
        (b"just words", "Line 1 is 'just words'"),
        (A.encode("utf-16-be"), "UTF-16 without a byte order mark"),
        (A.encode("utf-32"), "UTF-32"),
        (b"PK\3\4....", "Save it as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + b"x" * 99, "not a text file"),
        (b'url,note\nhttps://a.test/,"open\nhttps://b.test/,x\n', "Line 2 is not valid CSV"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read_seed_file(data)
