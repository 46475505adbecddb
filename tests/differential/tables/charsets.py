"""Where a charset may be declared, and what a browser makes of an odd Content-Type."""

from tests.differential.cases import PAGE, WORDS, Case, response

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "これは日本語のページです。"
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
LONG_HEAD = f"<head><style>{'p {} ' * 400}</style>"


def declared(name, start, encoding, content_type=b"text/html", text=RUSSIAN, *fields):
    body = f"{start}<title>Odd</title><p>{text}</p>".encode(encoding)
    return Case(name, response(body, *fields, content_type=content_type), text)


def as_xhtml(name, content_type):
    markup = '<?xml version="1.0" encoding="koi8-r"?>' + XHTML.format(f"<![CDATA[{RUSSIAN}]]>")
    return Case(name, response(markup.encode("koi8-r"), content_type=content_type), RUSSIAN)


CASES = [
    declared("the header first", "<meta charset=utf-8>", "koi8-r", b'text/html;Charset="KOI8-R"'),
    declared("after another parameter", "", "utf-8", b"text/html; level=1; charset=utf8"),
    declared("an unknown label", "<meta charset=x-cp1251>", "cp1251", b"text/html; charset=none"),
    declared(
        "a label in single quotes", "<meta charset=koi8-r>", "koi8-r", b"text/html; charset='utf-8'"
    ),
    declared("a byte order mark first", "\ufeff", "utf-8", b"text/html; charset=koi8-r"),
    declared("UTF-16 by its mark", "\ufeff", "utf-16-be"),
    declared("UTF-16 by the header", "", "utf-16-le", b"text/html; charset=utf-16"),
    declared("a meta tag that says UTF-16", "<meta charset=utf-16>", "utf-8"),
    declared("a late meta tag", f"{LONG_HEAD}<meta charset=koi8-r>", "koi8-r"),
    declared(
        "a meta tag in a comment", "<!--<meta charset=utf-8>--><meta charset=koi8-r>", "koi8-r"
    ),
    declared(
        "http-equiv",
        "<META CONTENT='text/html;CHARSET = koi8-r' HTTP-EQUIV=content-type>",
        "koi8-r",
    ),
    declared("an XML declaration", '<?xml version="1.0" encoding="koi8-r"?>', "koi8-r"),
    declared("nowhere", "", "cp1251"),
    declared("Latin-1 means Windows", "", "cp1252", b"text/html; charset=latin1", "“Café” for 5 €"),
    declared("Shift_JIS", "<meta charset=x-sjis>", "cp932", text=f"①{JAPANESE}表"),
    declared("ISO-2022-JP", "<meta charset=iso-2022-jp>", "iso2022_jp", text=f"実は{JAPANESE}"),
    declared("GB2312 means GBK", "", "gbk", b"text/html; charset=gb2312", "朱镕基"),
    declared(
        "two types", "", "koi8-r", b"text/html; charset=koi8-r", RUSSIAN, b"Content-Type: text/html"
    ),
    declared("the last of two types", "", "koi8-r", b"text/plain, text/html; charset=koi8-r"),
    as_xhtml("XHTML", b"application/xhtml+xml"),
    as_xhtml("XHTML as XML", b"text/xml"),
    Case("a type in upper case", response(content_type=b"TEXT/HTML")),
    Case("a space for a semicolon", response(content_type=b"text/html charset=utf-8")),
    Case("no type", response(content_type=None)),
    Case("no type and no html tag", response(f"\n<table><td>{WORDS}".encode(), content_type=None)),
    Case("an unknown type", response(PAGE, content_type=b"unknown/unknown")),
    Case("any type", response(PAGE, content_type=b"*/*")),
    Case("half a type", response(PAGE, content_type=b"html")),
]
