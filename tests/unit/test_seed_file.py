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
        "url,title,added\n{0},One\ttwo,2020\n{1},Three,2021\n",
        "url,title,added\n{0},One\ttwo,2020\n{1},Three\tfour,2021\n",
        'title,url\n"One\ttwo",{0}\nThree,{1}\n',
        "{0},One\ttwo,2020\n{1},Three,2021\n",
        "url,title\n{0},One; two\n{1},Three; four | five\n",
        "url;title\n{0};One, two\n{1};Three\tfour\n",
        "{0}\tOne, two\n{1}\tThree, four\n",
        "url,title\n{0}\n{1},Two\n",
        'url,note\n{0},"open\n{1},x\n',
        'url\tnote\n{0}\t"Best" of all\n{1}\t12" vinyl\n',
        'url,note\n"{0}\nask first",x\n{1},y\n',
        'url,note\n"{0}\n{1}",x\n',
        '"{0}\n{1}"\n',
        "title,url\nOne, unquoted,{0}\nTwo,{1}\n",
        "owner,page_url\nJ.Smith,{0}\nA.Law,{1}\n",
        "url,referrer\n{0},https://x.test/\n,https://y.test/\n{1},\n",
        "# a list, of seeds\nurl,note\n#https://x.test/,old\n{0},x\n{1},y\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_same_list_saved_in_other_ways_gives_the_same_seeds(text, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""  # Python writes none for this one.
    assert read_seed_file((mark + text.format(A, TYPED)).encode(encoding)).urls == [A, B]


NO_URLS = [
    *("#N/A", "#REF!", "#DIV/0!", "#NAME?", "#WERT!", "#NV", "#Н/Д", "#####", "#1 on the list"),
    *("J.Smith", "j.smith", "J.Law", "M.NG", "Dr.No", "B.Sc", "e.g.", "n/a", "see the list"),
    *("report.docx", "photo.JPG", "README.md", "backup.zip", "my_script.pl", "docs/a.pdf"),
    *("jo@example.org", "mailto:jo@example.org", "ftp://example.org/", "C:\\seeds\\a.txt"),
    *("3.14", "1.2e10", "1.000.000.000", "02.01.2027", "12:30", "0", "TRUE", "-", "http://"),
]


@pytest.mark.parametrize("row", ["{}", "{},x", "x;{}", "x\t{}\ty"])
def test_what_is_no_url_is_listed_as_rejected(row):
    seeds = read_seed_file("\n".join(map(row.format, [A, *NO_URLS, B])).encode())
    assert seeds.urls == [A, B]
    rejected = [(it.line, it.text) for it in seeds.notes if it.verdict == "rejected"]
    assert rejected == list(enumerate(NO_URLS, 2))


@pytest.mark.parametrize(
    "host",
    [
        "X.com",
        "Example.Org",
        "BBC.CO.UK",
        "t.co",
        "onet.pl",
        "www.gov.md",
        "gov.md/en",
        "пример.рф",
    ],
)
def test_a_bare_host_name_is_a_seed(host):
    assert read_seed_file(host.encode()).urls == read_seed_file(f"https://{host}".encode()).urls


def test_other_notes_do_not_crowd_out_rejected_lines():
    lines = [f"a.test/{it}" for it in range(5001)] + ["#N/A"] * 5001
    notes = read_seed_file("\n".join(lines).encode()).notes
    assert [it.line for it in notes if it.verdict == "rejected"] == list(range(5002, 10_003))


def test_host_names_with_commas_between_them_are_each_a_seed():
    assert read_seed_file(b"a.test, b.test").urls == ["https://a.test/", "https://b.test/"]


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("https://a.test/x,12\nhttps://b.test/y,35", 1, "add a header row"),
        ("url,note\nhttps://a.test/Paris,Texas,y\nhttps://a.test/,x", 2, "put it in quotes"),
        ("https://a.test/1https://a.test/2", 1, "--data-binary"),
        ("https://a.test/\nhttps://b.test/cafe\u0301", 2, "separate characters"),
        ("old url,new url\nhttps://a.test/,https://b.test/", 1, "column 2 has URLs too"),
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
        (A.encode("utf-16-le"), "UTF-16 without a byte order mark"),
        (A.encode("utf-32-be"), "UTF-32"),
        (f"url,note\n{A},x\n".encode() + b'a","b\n' * 1000, "is not valid CSV"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read_seed_file(data)
