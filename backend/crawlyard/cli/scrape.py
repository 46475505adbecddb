"""`crawlyard scrape`: one page, to standard output or a file."""

from pathlib import Path

from crawlyard.cli.allow_private import NOT_WITH_SERVER, allow_private_setting
from crawlyard.cli.document_output import write_document
from crawlyard.cli.remote import Login, logged_in
from crawlyard.errors import SetupError
from crawlyard.logs import configure_logging
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.settings import load_settings


def run_scrape(
    url: str,
    options: ScrapeOptions,
    output: Path | None,
    login: Login | None,
    allow_private: list[str],
    *,
    as_json: bool,
) -> None:
    name = options.formats[0].type
    if login and allow_private:
        raise SetupError(NOT_WITH_SERVER)
    if name == "screenshot" and options.lane == "http":
        raise SetupError("A screenshot needs the browser, which --renderer http rules out.")
    if name == "screenshot" and not (output or as_json):
        raise SetupError("A screenshot is a PNG file: name it with -o.")
    configure_logging("scrape", "error")

    async def fetch() -> Document:
        document = await _fetch(url, options, login, allow_private)
        if (status := document["metadata"]["statusCode"]) >= 400:
            raise SetupError(f"{document['metadata']['url']} answered with status {status}.")
        return document

    write_document(fetch, name, output, as_json=as_json)


async def _fetch(
    url: str, options: ScrapeOptions, login: Login | None, allow_private: list[str]
) -> Document:
    if login:
        body = {"url": url, **options.model_dump(exclude_unset=True)}
        async with logged_in(login) as remote:
            return dict(await remote.post("/scrape", body))
    from crawlyard.cli.local_scrape import (
        scrape_locally,  # Slow to import, and --server needs none.
    )

    return await scrape_locally(url, options, load_settings(**allow_private_setting(allow_private)))
