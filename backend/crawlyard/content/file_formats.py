"""The kinds of file that are read, and how their first bytes give them away."""

import re
from dataclasses import dataclass
from typing import Literal

HEAD_BYTES = 4096
Family = Literal["pdf", "image", "office", "audio", "video"]


@dataclass(frozen=True)
class FileFormat:
    """A kind of file, with the regex that its first bytes match."""

    name: str
    family: Family
    extensions: str
    mime: str
    signature: bytes


def _zip_with(member: bytes) -> bytes:
    return rb"PK\x03\x04.*?" + member


def _open_document(name: str, kind: str) -> FileFormat:
    mime = f"application/vnd.oasis.opendocument.{kind}"
    return FileFormat(name, "office", name, mime, _zip_with(re.escape(f"mimetype{mime}").encode()))


_OOXML = "application/vnd.openxmlformats-officedocument"
# A package's first bytes may not tell its kind. The tool that opens it has the last word.
_PACKAGE = rb"PK\x03\x04.{26}(word|xl|ppt|customXml)/|" + _zip_with(
    rb"(\[Content_Types\]\.xml|_rels/\.rels|docProps/|Configurations2/)"
)
_COMPOUND_FILE = rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
FORMATS = (
    FileFormat(
        "pdf", "pdf", "pdf", "application/pdf", rb"(\xef\xbb\xbf|[^<]{0,1000}?[\r\n])?%PDF-\d"
    ),
    _open_document("odt", "text"),
    _open_document("ods", "spreadsheet"),
    _open_document("odp", "presentation"),
    FileFormat("epub", "office", "epub", "application/epub+zip", _zip_with(rb"application/epub")),
    FileFormat("xlsx", "office", "xlsx", f"{_OOXML}.spreadsheetml.sheet", _zip_with(b"xl/work")),
    FileFormat(
        "pptx", "office", "pptx", f"{_OOXML}.presentationml.presentation", _zip_with(b"ppt/[ps]")
    ),
    FileFormat(
        "docx",
        "office",
        "docx",
        f"{_OOXML}.wordprocessingml.document",
        _PACKAGE + b"|" + _zip_with(b"word/document"),
    ),
    FileFormat("doc", "office", "doc", "application/msword", _COMPOUND_FILE),
    FileFormat("ppt", "office", "ppt", "application/vnd.ms-powerpoint", _COMPOUND_FILE),
    FileFormat("xls", "office", "xls", "application/vnd.ms-excel", _COMPOUND_FILE),
    FileFormat("rtf", "office", "rtf", "application/rtf", rb"\{\\rtf"),
    FileFormat("png", "image", "png", "image/png", rb"\x89PNG\r\n\x1a\n"),
    FileFormat("jpeg", "image", "jpg jpeg", "image/jpeg", rb"\xff\xd8\xff"),
    FileFormat("jpeg2000", "image", "jp2", "image/jp2", rb"\0\0\0\x0cjP  "),
    FileFormat("tiff", "image", "tif tiff", "image/tiff", rb"II[*+]\0|MM\0[*+]"),
    FileFormat("gif", "image", "gif", "image/gif", rb"GIF8[79]a"),
    FileFormat("bmp", "image", "bmp", "image/bmp", rb"BM.{4}\0{4}"),
    FileFormat("webp", "image", "webp", "image/webp", rb"RIFF.{4}WEBP"),
    FileFormat("avif", "image", "avif", "image/avif", rb".{4}ftypavi[fs]"),
    FileFormat("wav", "audio", "wav", "audio/wav", rb"(RIFF|RF64).{4}WAVE"),
    FileFormat("flac", "audio", "flac", "audio/flac", rb"fLaC[\0\x80]"),
    FileFormat("mp3", "audio", "mp3", "audio/mpeg", rb"ID3[\2-\4]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
    FileFormat("aac", "audio", "aac", "audio/aac", rb"\xff[\xf1\xf9]"),
    FileFormat("ogv", "video", "ogv", "video/ogg", rb"OggS\0.{0,500}\x80theora"),
    FileFormat("ogg", "audio", "ogg oga opus", "audio/ogg", rb"OggS\0"),
    FileFormat("m4a", "audio", "m4a", "audio/mp4", rb"\0.{3}ftypM4[AB]"),
    FileFormat("mp4", "video", "mp4 m4v mov", "video/mp4", rb"\0.{3}ftyp(?!hei|mif1)"),
    FileFormat("webm", "video", "webm mkv", "video/webm", rb"\x1a\x45\xdf\xa3"),
    FileFormat("avi", "video", "avi", "video/x-msvideo", rb"RIFF.{4}AVI "),
)


def sniff(data: bytes) -> FileFormat | None:
    """Tells a file's format from its first bytes. Neither its name nor its declared type counts."""
    head = data[:HEAD_BYTES]
    return next((it for it in FORMATS if re.match(it.signature, head, re.DOTALL)), None)


def mime_of_format(name: str) -> str:
    return next(it.mime for it in FORMATS if it.name == name)
