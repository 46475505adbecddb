from contextlib import aclosing

import pytest

from crawlyard.clock import Deadline
from crawlyard.content.file_formats import sniff
from crawlyard.documents.choice import choose
from crawlyard.documents.reader import DocumentReader
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.settings import Settings
from tests.support.made_documents import SPEECH_MODEL


@pytest.fixture
async def reader():
    made = DocumentReader(Settings(speech_models=[SPEECH_MODEL]))
    async with aclosing(made.probes):
        yield made


@pytest.fixture
def read(reader, tmp_path):
    async def read(data, *parsers, seconds=300, reader=reader, **more):
        (path := tmp_path / "file").write_bytes(data)
        options, kind = ScrapeOptions(parsers=list(parsers) or None, **more), sniff(data)
        choices = choose(kind, options.parsers, is_thorough=True)
        return await reader.read(path, kind, choices, options, Deadline(seconds))

    return read
