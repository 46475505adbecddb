"""A cookie that Chromium sends back, we send back the same. The page shows what it was sent."""

from tests.differential.cases import Case, response


def shown(header):
    return f"Sent: {header.decode('latin-1').encode('unicode_escape').decode()}".strip()


def sent_back(name, cookies, expected, *fields):
    lines = [b"Location: /dir/echo", *fields, *(b"Set-Cookie: " + it for it in cookies)]
    answers = {
        "/": response(b"", *lines, status=b"HTTP/1.1 302 Found"),
        "/dir/echo": lambda asked: response(shown(asked.headers.get("cookie", b"")).encode()),
    }
    return Case(name, answers, shown(expected), host=f"{name.replace(' ', '-')}.localhost".lower())


CASES = [
    sent_back(
        "odd values",
        [
            b'a="x y"',
            b'b={"k":[1,2]}',
            b"c=1=2",
            b"d=",
            b" e f = g ",
            b"bare",
            b'h="x;y"',
            b"$i[]=\\",
        ],
        b'a="x y"; b={"k":[1,2]}; c=1=2; d=; e f=g; bare; h="x; $i[]=\\',
    ),
    sent_back("UTF-8", ["é=\xa0ü\u200b\xa0".encode()], "é=\xa0ü\u200b\xa0".encode()),
    sent_back("other bytes", [b"a=caf\xe9", b"\xff=\x80\x81"], b"a=caf\xe9; \xff=\x80\x81"),
    sent_back(
        "refused",
        [
            b"=",
            b"a=x\ty",
            b"b=" + b"x" * 4096,
            b"c=1; SameSite=None",
            b"d=1; Domain=b.test",
            b"__Secure-e=1",
            b"__Host-f=1; Secure; Path=/dir",
            b"kept=1",
        ],
        b"kept=1",
    ),
    sent_back("the longest", [b"a=" + b"x" * 4095], b"a=" + b"x" * 4095),
    sent_back(
        "attributes",
        [b"a=1; Path=dir", b"b=1; Path=/no; path=/dir", b"c=1; Path=/di", b"d=1; Secure; Domain="],
        b"b=1; a=1; d=1",
    ),
    sent_back(
        "dates",
        [
            b"a=1; Expires=Wed, 01-Jan-69 00:00:00 GMT",
            b"b=1; Expires=00:00:01 1970 january 1",
            b"c=1; Expires=0",
            b"d=1; Expires=Thu, 01 Jan 1970",
            b"e=1; Max-Age=soon; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
            b"f=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
            b"g=1; Max-Age=-1",
            b"h=1; Expires=Fri, 31 Feb 1999 00:00:00 GMT",
            b"i=1; Expires=Mon, 01 Jan 1900 00:00:00 GMT",
        ],
        b"a=1; c=1; d=1; f=1; h=1",
    ),
    sent_back(
        "a clock that is behind",
        [b"a=1; Expires=Sat, 01 Jan 2000 01:00:00 GMT"],
        b"a=1",
        b"Date: Sat, 01 Jan 2000 00:00:00 GMT",
    ),
]
