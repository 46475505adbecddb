"""The commands that a deployment runs, and their options."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from crawlyard.cli.imports import long_import
from crawlyard.cli.options import Fd, Host, Port

app = typer.Typer()


@app.command()
def api(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    fd: Fd = None,
    replay_fd: Annotated[int | None, typer.Option(help="Serve only replay on this one.")] = None,
) -> None:
    """Run the api role alone."""
    with long_import():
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
    with long_import():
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
    with long_import():
        from crawlyard.cli.search import run_search

    run_search(index_dir, host, port, fd)


@app.command()
def scraper(host: Host = "127.0.0.1", port: Port = 8003, fd: Fd = None) -> None:
    """Run the scraper role alone."""
    with long_import():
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


@app.command("secret-key")
def secret_key() -> None:
    """Print the secret key that an earlier release kept in MongoDB, for CRAWLYARD_SECRET_KEY."""
    from crawlyard.cli.secret_key import run_secret_key

    run_secret_key()
