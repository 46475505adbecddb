"""The command line: the commands that people run, and their options."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from crawlyard import SOFTWARE
from crawlyard.cli import role_commands
from crawlyard.cli.imports import long_import
from crawlyard.cli.options import (
    AllowPrivate,
    AsJson,
    Email,
    Host,
    Org,
    Output,
    Password,
    Port,
    Server,
    SkipTls,
    Token,
)
from crawlyard.cli.output import printable
from crawlyard.errors import CrawlyardError, SetupError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.add_typer(role_commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(SOFTWARE)
        raise typer.Exit


@app.callback()
def _crawlyard(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Crawl websites, and keep them as WACZ archives."""


@app.command()
def serve(
    data_dir: Annotated[
        Path | None,
        typer.Option(envvar="CRAWLYARD_DATA_DIR", help="[default: ~/.local/share/crawlyard]"),
    ] = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    replay_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="A port for replay alone.  [default: --port]"),
    ] = None,
    allow_private: AllowPrivate = None,
) -> None:
    """Run the whole platform on this machine, with its own MongoDB, S3 and Redis."""
    with long_import():
        from crawlyard.cli.serve import run_serve

    run_serve(data_dir, host, port, replay_port, allow_private or [])


@app.command()
def crawl(
    output: Annotated[Path, typer.Option("--output", "-o", help="The WACZ file to write.")],
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...")] = None,
    seeds: Annotated[Path | None, typer.Option(help="A text or CSV file of URLs.")] = None,
    renderer: Literal["auto", "http", "browser"] = "auto",
    scope: Annotated[
        Literal["page", "page-spa", "path", "prefix", "host", "domain", "any", "custom"] | None,
        typer.Option(
            help="Which links to follow. From /docs, path stays in /docs, while prefix goes up to "
            "the last slash. Default: prefix, or custom with --include."
        ),
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="Most pages; 0 is no limit.")] = 0,
    depth: Annotated[int, typer.Option(help="Most links from a seed; -1 is no limit.")] = -1,
    extra_hops: Annotated[int, typer.Option(min=0, help="Links to follow out of scope.")] = 0,
    include: Annotated[list[str] | None, typer.Option(metavar="REGEX", help="Repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="REGEX", help="Repeatable.")] = None,
    sitemap: Annotated[bool, typer.Option("--sitemap", help="Also read sitemaps.")] = False,
    robots: Annotated[bool, typer.Option("--robots", help="Obey robots.txt.")] = False,
    skip_tls_verification: SkipTls = False,
    allow_private: AllowPrivate = None,
    server: Server = None,
    email: Email = None,
    password: Password = None,
    token: Token = None,
    org: Org = None,
) -> None:
    """Crawl a site into a WACZ file. Ctrl-C stops early and keeps what was captured."""
    with long_import():
        from crawlyard.cli.crawl import run_crawl
        from crawlyard.cli.crawl_request import workflow_for
        from crawlyard.cli.remote import Login

    config = {
        "renderer": renderer,
        "scopeType": scope,
        "limit": limit,
        "depth": depth,
        "extraHops": extra_hops,
        "include": include,
        "exclude": exclude,
        "useSitemap": sitemap,
        "useRobots": robots,
        "skipTlsVerification": skip_tls_verification,
    }
    login = Login(server, email, password, token, org) if server else None
    workflow = workflow_for(urls or [], seeds, config)
    raise typer.Exit(run_crawl(workflow, output, login, allow_private or []))


@app.command()
def scrape(
    url: Annotated[str, typer.Argument(metavar="URL")],
    wanted: Annotated[
        Literal["markdown", "html", "rawHtml", "links", "images", "screenshot"],
        typer.Option("--format", "-f", help="What to make of the page."),
    ] = "markdown",
    as_json: AsJson = False,
    whole_page: Annotated[
        bool, typer.Option("--whole-page", help="Keep menus, footers and the like.")
    ] = False,
    renderer: Literal["auto", "http", "browser"] = "auto",
    timeout: Annotated[int, typer.Option(min=1, max=300, help="In seconds.")] = 60,
    skip_tls_verification: SkipTls = False,
    output: Output = None,
    allow_private: AllowPrivate = None,
    server: Server = None,
    email: Email = None,
    password: Password = None,
    token: Token = None,
    org: Org = None,
) -> None:
    """Print one page as markdown, or in another format. Nothing is archived."""
    with long_import():
        from crawlyard.cli.remote import Login
        from crawlyard.cli.scrape import run_scrape
        from crawlyard.protocol.scrape_options import Format, ScrapeOptions

    options = ScrapeOptions(
        formats=[Format(type=wanted)],
        only_main_content=not whole_page,
        renderer=renderer,
        timeout=timeout * 1000,
        skip_tls_verification=skip_tls_verification,
    )
    login = Login(server, email, password, token, org) if server else None
    run_scrape(url, options, output, login, allow_private or [], as_json=as_json)


@app.command()
def parse(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    ocr: Annotated[
        Literal["auto", "never", "always"] | None,
        typer.Option(help="For a PDF's pages.  [default: auto, if tesseract works]"),
    ] = None,
    language: Annotated[str | None, typer.Option(help="For OCR or transcription.")] = None,
    model: Annotated[str | None, typer.Option(help="One of CRAWLYARD_SPEECH_MODELS.")] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, help="Take so many stills, in place of a transcript.")
    ] = None,
    max_pages: Annotated[int | None, typer.Option(min=1)] = None,
    timeout: Annotated[int | None, typer.Option(min=1, help="In seconds.")] = None,
    as_json: AsJson = False,
    output: Output = None,
) -> None:
    """Print the text of a PDF, a scan, an office file or a recording, as markdown."""
    with long_import():
        from crawlyard.cli.parse import parsers_for, run_parse

    parsers = parsers_for(ocr, language, model, frames, max_pages)
    run_parse(file, parsers, timeout, output, as_json=as_json)


@app.command()
def verify(file: Annotated[Path, typer.Argument(metavar="FILE.wacz")]) -> None:
    """Check a WACZ's hashes, records, index and pages, and name what is wrong."""
    from crawlyard.cli.verify import run_verify

    raise typer.Exit(run_verify(file))


@app.command()
def doctor() -> None:
    """Say what works on this machine, and how to get what does not."""
    from crawlyard.cli.doctor import run_doctor

    raise typer.Exit(run_doctor())


def main() -> None:
    try:
        app(prog_name="crawlyard")
    except (SetupError, CrawlyardError) as error:
        sys.exit(printable(f"crawlyard: {error}"))
