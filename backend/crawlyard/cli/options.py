"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="Address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port to listen on; 0 picks one.")]
Fd = Annotated[int | None, typer.Option(help="Use this inherited, listening socket.")]
SkipTls = Annotated[
    bool, typer.Option("--skip-tls-verification", help="Accept bad TLS certificates.")
]
AllowPrivate = Annotated[
    list[str] | None,
    typer.Option(metavar="CIDR", help="Let fetches reach this private range. Repeatable."),
]

_ON_SERVER = "With --server:"
Server = Annotated[
    str | None, typer.Option(envvar="CRAWLYARD_SERVER", help="Use this Crawlyard, by URL.")
]
Email = Annotated[
    str | None, typer.Option(envvar="CRAWLYARD_EMAIL", help=f"{_ON_SERVER} who logs in.")
]
Password = Annotated[
    str | None,
    typer.Option(envvar="CRAWLYARD_PASSWORD", help=f"{_ON_SERVER} or CRAWLYARD_PASSWORD."),
]
Token = Annotated[
    str | None, typer.Option(envvar="CRAWLYARD_TOKEN", help=f"{_ON_SERVER} a bearer token.")
]
Org = Annotated[str | None, typer.Option(envvar="CRAWLYARD_ORG", help=f"{_ON_SERVER} slug or id.")]
AsJson = Annotated[bool, typer.Option("--json", help="As JSON, with its metadata.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="A file, in place of standard output.")
]
