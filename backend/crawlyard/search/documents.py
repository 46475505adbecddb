"""Defines what an index holds, and how it is asked. Raise `index.FORMAT` after a change here."""

import hashlib
from collections.abc import Iterable, Sequence
from uuid import UUID, uuid4

import orjson
from tantivy import Document, Occur, Query, Schema, SchemaBuilder

from crawlyard.domain.items.files import FilePart
from crawlyard.protocol.search import Hit
from crawlyard.retrieval.texts import PageText
from crawlyard.search.snippets import best_line, snippet
from crawlyard.search.words import Phrase, passages, tidy, words

TITLE_WEIGHT = 2.0
MAX_TITLE_LENGTH = 1000


def _schema() -> Schema:
    """Stores every field, so that a document can be copied without its archive."""
    builder = SchemaBuilder()
    for name in ("key", "file", "part", "kind", "page"):
        builder.add_text_field(name, stored=True, tokenizer_name="raw", index_option="basic")
    for name in ("words", "title_words"):
        builder.add_text_field(name, stored=True, tokenizer_name="whitespace")
    for name in ("hit", "text"):
        builder.add_bytes_field(name, stored=True)
    return builder.build()


SCHEMA = _schema()
RECEIPTS = Query.term_query(SCHEMA, "kind", "receipt", "basic")


def receipt(part: FilePart) -> Document:
    """Says that a part is indexed. It is committed with the part's pages, so it cannot be wrong."""
    return _document(part, "receipt")


def part_of(document: Document) -> FilePart:
    return FilePart(UUID(document["file"][0]), document["part"][0])


def of_part(part: FilePart) -> Query:
    """Matches the pages and the receipt of one part of a file."""
    terms = {"file": part.file_id.hex, "part": part.kind}
    queries = (Query.term_query(SCHEMA, name, it, "basic") for name, it in terms.items())
    return Query.boolean_query([(Occur.Must, it) for it in queries])


def page_key(item_id: str, url: str) -> str:
    """Names a page across the files of an item, so that a patch can replace it."""
    return hashlib.blake2b(f"{item_id} {url}".encode(errors="replace"), digest_size=12).hexdigest()


def listed_page(file_id: UUID, item_id: str, url: str) -> Query:
    """Matches what a file's page list says of a URL, which for a document is only a title."""
    page = Query.term_query(SCHEMA, "page", page_key(item_id, url), "basic")
    parts = (page, of_part(FilePart(file_id, "pages")))
    return Query.boolean_query([(Occur.Must, it) for it in parts])


def page_document(part: FilePart, item_id: str, page: PageText) -> Document:
    timed = [(at, line) for at, text in page.segments for line in passages(f"{tidy(text)} ")]
    lines = [line for _, line in timed] or passages(tidy(page.text))
    title = tidy(page.title)[:MAX_TITLE_LENGTH]
    title_words = " ".join(words(title))
    document = _document(part, "page")
    document.add_text("page", page_key(item_id, page.url))
    document.add_text("title_words", title_words)
    document.add_text("words", title_words)
    document.add_text("words", "\n".join([" ".join(words(line)) for line in lines]))
    document.add_bytes("text", "\n".join(lines).encode())
    if timed:
        document.add_bytes("text", orjson.dumps([at for at, _ in timed]))
    url = page.url.encode(errors="replace").decode()
    hit = Hit(url=url, title=title, crawl_id=item_id, ts=page.ts)
    document.add_bytes("hit", hit.model_dump_json(exclude_defaults=True).encode())
    return document


def hit_of(document: Document, phrases: Sequence[Phrase]) -> Hit:
    hit = Hit.model_validate_json(document["hit"][0])
    text, *times = document["text"]
    line = best_line(document["words"][1], phrases)
    hit.snippet, hit.highlights = snippet(text.decode(), line, phrases)
    hit.offset_ms = orjson.loads(times[0])[line] if times else None
    return hit


def pages_with(
    phrases: Sequence[Phrase], only: frozenset[FilePart] | None, hidden: frozenset[FilePart]
) -> Query:
    """Matches pages that have all the phrases, in the files of `only` and not of `hidden`."""
    clauses = [(Occur.Must, _phrase("words", it)) for it in phrases]
    for phrase in phrases:
        in_title = Query.boost_query(_phrase("title_words", phrase), TITLE_WEIGHT)
        clauses.append((Occur.Should, in_title))
    if only is not None:
        clauses.append((Occur.Must, Query.const_score_query(_of_files(only), 0)))
    if hidden:
        clauses.append((Occur.MustNot, _of_files(hidden)))
    return Query.boolean_query(clauses)


def _phrase(field: str, phrase: Phrase) -> Query:
    if len(phrase) == 1:
        return Query.term_query(SCHEMA, field, phrase[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(phrase))


def _of_files(parts: Iterable[FilePart]) -> Query:
    return Query.term_set_query(SCHEMA, "file", [it.file_id.hex for it in parts])


def _document(part: FilePart, kind: str) -> Document:
    return Document(key=uuid4().hex, file=part.file_id.hex, part=part.kind, kind=kind)
