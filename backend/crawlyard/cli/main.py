"""The command line: every command and its options."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from crawlyard import SOFTWARE
from crawlyard.errors import CrawlyardError, SetupError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Host = Annotated[str, typer.Option(help="Address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port to listen on; 0 picks one.")]
Fd = Annotated[int | None, typer.Option(help="Use this inherited, listening socket.")]
AllowPrivate = Annotated[
    list[str] | None,
    typer.Option(metavar="CIDR", help="Let crawls reach this private range. Repeatable."),
]
_ON_SERVER = "With --server:"


@contextmanager
def _long_import() -> Iterator[None]:
    """Imports make many objects and no garbage, and collecting would take a fifth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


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
    with _long_import():
        from crawlyard.cli.serve import run_serve

    run_serve(data_dir, host, port, replay_port, allow_private or [])


@app.command()
def crawl(
    output: Annotated[Path, typer.Option("--output", "-o", help="The WACZ file to write.")],
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...")] = None,
    seeds: Annotated[Path | None, typer.Option(help="A text or CSV file of URLs.")] = None,
    renderer: Literal["auto", "http", "browser"] = "auto",
    scope: Annotated[
        Literal["page", "page-spa", "prefix", "host", "domain", "any", "custom"],
        typer.Option(help="Which links to follow."),
    ] = "prefix",
    limit: Annotated[int, typer.Option(min=0, help="Most pages; 0 is no limit.")] = 0,
    depth: Annotated[int, typer.Option(help="Most links from a seed; -1 is no limit.")] = -1,
    extra_hops: Annotated[int, typer.Option(min=0, help="Links to follow out of scope.")] = 0,
    include: Annotated[list[str] | None, typer.Option(metavar="REGEX", help="Repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="REGEX", help="Repeatable.")] = None,
    sitemap: Annotated[bool, typer.Option("--sitemap", help="Also read sitemaps.")] = False,
    robots: Annotated[bool, typer.Option("--robots", help="Obey robots.txt.")] = False,
    allow_private: AllowPrivate = None,
    server: Annotated[
        str | None, typer.Option(envvar="CRAWLYARD_SERVER", help="Use this Crawlyard, by URL.")
    ] = None,
    email: Annotated[
        str | None, typer.Option(envvar="CRAWLYARD_EMAIL", help=f"{_ON_SERVER} who logs in.")
    ] = None,
    password: Annotated[
        str | None,
        typer.Option(envvar="CRAWLYARD_PASSWORD", help=f"{_ON_SERVER} or CRAWLYARD_PASSWORD."),
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="CRAWLYARD_TOKEN", help=f"{_ON_SERVER} a bearer token.")
    ] = None,
    org: Annotated[
        str | None, typer.Option(envvar="CRAWLYARD_ORG", help=f"{_ON_SERVER} slug or id.")
    ] = None,
) -> None:
    """Crawl a site into a WACZ file. Ctrl-C stops early and keeps what was captured."""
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
    }
    login = Login(server, email, password, token, org) if server else None
    workflow = workflow_for(urls or [], seeds, config)
    raise typer.Exit(run_crawl(workflow, output, login, allow_private or []))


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


@app.command()
def api(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    fd: Fd = None,
    replay_fd: Annotated[int | None, typer.Option(help="Serve only replay on this one.")] = None,
) -> None:
    """Run the api role alone."""
    with _long_import():
        from crawlyard.cli.api import run_api

    run_api(host, port, fd, replay_fd)


@app.command()
def controller(
    name: Annotated[str | None, typer.Option(help="Unique among controllers.")] = None,
    health_host: Host = "127.0.0.1",
    health_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Answer HTTP probes on this port.")
    ] = None,
) -> None:
    """Run the controller role alone."""
    with _long_import():
        from crawlyard.cli.controller import run_controller

    run_controller(name, health_host, health_port)


@app.command()
def search(
    index_dir: Annotated[Path, typer.Option(help="A folder of its own, for the indexes.")],
    host: Host = "127.0.0.1",
    port: Port = 8002,
    fd: Fd = None,
) -> None:
    """Run the search role alone."""
    with _long_import():
        from crawlyard.cli.search import run_search

    run_search(index_dir, host, port, fd)


@app.command()
def scraper(host: Host = "127.0.0.1", port: Port = 8003, fd: Fd = None) -> None:
    """Run the scraper role alone."""
    with _long_import():
        from crawlyard.cli.scraper import run_scraper

    run_scraper(host, port, fd)


@app.command()
def worker(
    name: Annotated[str, typer.Option(envvar="CRAWLYARD_WORKER_NAME")],
    api_url: Annotated[str, typer.Option(envvar="CRAWLYARD_INTERNAL_URL")],
    token: Annotated[str, typer.Option(envvar="CRAWLYARD_RUN_TOKEN")],
    scratch_dir: Annotated[Path | None, typer.Option(envvar="CRAWLYARD_SCRATCH_DIR")] = None,
) -> None:
    """Do the work of one run. The controller starts these."""
    import uvloop

    from crawlyard.logs import configure_logging
    from crawlyard.worker.main import run_worker

    configure_logging("worker")
    raise typer.Exit(uvloop.run(run_worker(name, api_url, token, scratch_dir)))


@app.command("set-up")
def set_up(server: Annotated[Literal["mongodb", "garage", "valkey"], typer.Argument()]) -> None:
    """Prepare a new MongoDB or Garage on loopback, or install Valkey. For containers."""
    from crawlyard.cli.set_up import set_up_bucket, set_up_mongodb, set_up_valkey

    {"mongodb": set_up_mongodb, "garage": set_up_bucket, "valkey": set_up_valkey}[server]()


def main() -> None:
    try:
        app(prog_name="crawlyard")
    except (SetupError, CrawlyardError) as error:
        sys.exit(f"crawlyard: {error}")
