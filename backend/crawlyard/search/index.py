"""Keeps one organisation's index. Any thread may search it, one changes it, and all calls block."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

import structlog
from tantivy import Index, IndexWriter, Query, Searcher

from crawlyard.domain.items.files import FilePart
from crawlyard.protocol.search import Hit
from crawlyard.retrieval.texts import PageText
from crawlyard.search import documents
from crawlyard.search.folder import segments_with_deletions, verify_checksums
from crawlyard.search.words import Phrase
from crawlyard.storage.records import Listing, Window

FORMAT = "4"
"""An index of any other format is made again."""
WRITER_BYTES = 64_000_000
IDLE_SECONDS = 600
log = structlog.get_logger()


class IndexFault(Exception):
    """The index could not be read or written. It is checked before its next use."""


@dataclass(frozen=True)
class _Open:
    """An index with the searcher that is in use."""

    index: Index
    searcher: Searcher
    parts: frozenset[FilePart]
    """Those that this searcher sees."""


class Changes:
    """Collects additions and removals, of which nothing shows until all are committed."""

    def __init__(self, writer: IndexWriter, parts: Iterable[FilePart]) -> None:
        self.parts = set(parts)
        self._writer = writer

    def add(
        self, part: FilePart, item_id: str, pages: Iterable[PageText], *, supersedes: bool = False
    ) -> None:
        """Adds all the pages of a part, or none if reading them fails."""
        try:
            for page in pages:
                if supersedes:
                    key = documents.page_key(item_id, page.url)
                    self._writer.delete_documents_by_term("page", key)
                elif part.kind != "pages":
                    listed = documents.listed_page(part.file_id, item_id, page.url)
                    self._writer.delete_documents_by_query(listed)
                if page.status < 400 and (page.text or page.title):
                    self._writer.add_document(documents.page_document(part, item_id, page))
        except Exception:
            self.remove(part)
            raise
        self._writer.add_document(documents.receipt(part))
        self.parts.add(part)

    def remove(self, part: FilePart) -> None:
        self._writer.delete_documents_by_query(documents.of_part(part))
        self.parts.discard(part)


class OrgIndex:
    """The index in one folder, which is checked before its first use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._open: _Open | None = None
        self._parts: frozenset[FilePart] | None = None
        """None until the folder has been checked."""
        self._searched = -float(IDLE_SECONDS)

    def search(
        self, phrases: Sequence[Phrase], parts: frozenset[FilePart], narrowed: bool, window: Window
    ) -> tuple[Listing[Hit], frozenset[FilePart]]:
        """Finds pages of these parts alone, and says which of the parts are not indexed."""
        self._searched = monotonic()
        with self._faults():
            opened = self._opened()
            if opened is None:
                return Listing([], 0), parts
            # Unless narrowed, it is far quicker to name the few files that have just been deleted.
            only, hidden = (
                (parts, frozenset[FilePart]()) if narrowed else (None, opened.parts - parts)
            )
            missing, searcher = parts - opened.parts, opened.searcher
            if not phrases:
                return Listing([], 0), missing
            query = documents.pages_with(phrases, only, hidden)
            # Tantivy sets memory aside for all that it skips.
            found = searcher.search(query, window.size, offset=min(window.skip, searcher.num_docs))
            hits = [documents.hit_of(searcher.doc(at), phrases) for _, at in found.hits]
            return Listing(hits, found.count), missing  # type: ignore[attr-defined]

    def parts(self) -> frozenset[FilePart]:
        """Lists the parts that are indexed. An index that cannot be used is thrown away first."""
        if self._parts is None or not self._exists():
            try:
                with self._faults():
                    usable = self._opened() is not None
            except IndexFault as fault:
                log.warning("rebuilding an index", org=self._folder.name, reason=str(fault))
                usable = False
            if not usable:
                self.delete()
        return self._parts or frozenset()

    @contextmanager
    def changes(self) -> Iterator[Changes]:
        with self._faults():
            opened = self._opened() or self._create()
            with self._writer(opened.index) as writer:
                yield (changes := Changes(writer, opened.parts))
            self._publish(replace(opened, parts=frozenset(changes.parts)))

    def erase_removed(self, go_on: Callable[[], bool]) -> bool:
        """Takes the text of removed files off the disk. False if there is more to do.

        Tantivy only marks a document as deleted, and drops a segment once all of it is. So the
        others in that segment are moved out.
        """
        with self._faults():
            if not (self._exists() and (holed := segments_with_deletions(self._folder))):
                return True
            if (opened := self._opened()) is None:
                return True
            searcher = opened.searcher
            everything = searcher.search(Query.all_query(), searcher.num_docs or 1, count=False)
            with self._writer(opened.index) as writer:
                for address in (at for _, at in everything.hits if at.segment_ord in holed):
                    document = searcher.doc(address)
                    writer.delete_documents_by_term("key", document["key"][0])
                    writer.add_document(document)
                    if not go_on():
                        break
            self._publish(opened)
            return not segments_with_deletions(self._folder)

    def close_if_idle(self) -> None:
        """Closes an index that nobody searches: each costs a thread, and there may be thousands."""
        if monotonic() - self._searched > IDLE_SECONDS:
            with self._lock:
                self._open = None

    def delete(self) -> None:
        with self._lock:
            self._open = self._parts = None
            with suppress(FileNotFoundError):
                shutil.rmtree(self._folder)

    def _exists(self) -> bool:
        return all((self._folder / name).exists() for name in ("format", "meta.json"))

    def _opened(self) -> _Open | None:
        with self._lock:
            if not self._exists():
                self._open = self._parts = None
            elif self._open is None:
                if self._parts is None:
                    if (self._folder / "format").read_text() != FORMAT:
                        raise ValueError("it has another format")
                    verify_checksums(self._folder)
                index = Index(documents.SCHEMA, str(self._folder))
                index.config_reader("manual")
                searcher = index.searcher()
                self._parts = _receipts(searcher)
                self._open = _Open(index, searcher, self._parts)
            return self._open

    def _create(self) -> _Open:
        self.delete()
        self._folder.mkdir(0o700, parents=True)
        index = Index(documents.SCHEMA, str(self._folder))
        index.config_reader("manual")
        (self._folder / "format").write_text(FORMAT)
        return _Open(index, index.searcher(), frozenset())

    @contextmanager
    def _writer(self, index: Index) -> Iterator[IndexWriter]:
        writer = index.writer(WRITER_BYTES, num_threads=1)
        try:
            yield writer
            writer.commit()
        finally:
            writer.wait_merging_threads()  # Also gives up the folder's lock.

    def _publish(self, opened: _Open) -> None:
        opened.index.reload()
        with self._lock:
            self._open = replace(opened, searcher=opened.index.searcher())
            self._parts = opened.parts

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # A panic in Rust is no Exception.
            with self._lock:
                self._open = self._parts = None
            raise IndexFault(repr(error)) from error


def _receipts(searcher: Searcher) -> frozenset[FilePart]:
    found = searcher.search(documents.RECEIPTS, searcher.doc_freq("kind", "receipt") or 1)
    return frozenset(documents.part_of(searcher.doc(at)) for _, at in found.hits)
