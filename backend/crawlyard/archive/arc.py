"""Turns the line that begins a record of an ARC, WARC's forerunner, into a WARC record's header."""

import re
from uuid import uuid4

ARC_LINE = re.compile(
    rb"(?P<url>[A-Za-z][\w+.-]{1,20}:\S[^\n]{0,16384}?) "
    rb"(?P<address>[\w.:-]{0,50}(?= \d{8})|\d+(?:\.\d+){3}) (?P<date>\S{0,30}) "
    # Version 2 has five more fields between these two, and some tools left spaces in the type.
    rb"(?P<type>\S{0,300})(?: [^\n]{0,2000}?)? (?P<length>\S{1,30})[ \t\r]*(?:\n|\Z)"
)
FILE_HEADER = b"filedesc:"
_DATE = re.compile(rb"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\d*")


def warc_head(line: re.Match[bytes], block_start: bytes) -> bytes:
    """`block_start` tells an HTTP response from content alone, as of FTP or HTTP/0.9."""
    url, content_type = line["url"], line["type"]
    if url.startswith(FILE_HEADER):
        kind, name, url = b"warcinfo", b"WARC-Filename", url.partition(b"//")[2]
    elif block_start[:5].upper() == b"HTTP/":
        kind, name = b"response", b"WARC-Target-URI"
        content_type = b"application/http; msgtype=response"
    else:
        kind, name = b"resource", b"WARC-Target-URI"
    date = _DATE.fullmatch(line["date"].ljust(14, b"0"))
    fields = {
        b"WARC-Type": kind,
        b"WARC-Record-ID": f"<urn:uuid:{uuid4()}>".encode(),
        name: url.replace(b" ", b"%20").replace(b"\r", b"%0D"),
        b"WARC-Date": date.expand(rb"\1-\2-\3T\4:\5:\6Z") if date else line["date"],
        b"WARC-IP-Address": line["address"].strip(b"-"),
        b"Content-Type": content_type,
        b"Content-Length": line["length"],
    }
    return b"WARC/1.0\r\n%s\r\n" % b"".join(b"%s: %s\r\n" % it for it in fields.items() if it[1])
