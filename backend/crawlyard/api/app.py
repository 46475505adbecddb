"""Puts the application together."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.responses import JSONResponse

from crawlyard import __version__
from crawlyard.actions.items.players import Players
from crawlyard.actions.profiles.browsers import StillStarting
from crawlyard.api import files, health, player, web_ui
from crawlyard.api.body_limit import BodyLimit
from crawlyard.api.errors import install_error_handlers
from crawlyard.api.firecrawl import routes as firecrawl
from crawlyard.api.internal import tickets, worker
from crawlyard.api.mcp.endpoint import install_mcp
from crawlyard.api.observe import Observe
from crawlyard.api.platform import (
    api_keys,
    audit,
    auth,
    changes,
    collections,
    crawls,
    downloads,
    events,
    gallery,
    handover,
    invites,
    items,
    live,
    logs,
    markdown,
    members,
    orgs,
    page_history,
    page_looks,
    pages,
    patches,
    profile_browsers,
    profiles,
    qa,
    quotas,
    replay,
    report,
    scrape,
    scrape_jobs,
    search,
    seed_files,
    settings,
    stats,
    trials,
    uploads,
    users,
    webhooks,
    workflow_previews,
    workflows,
)
from crawlyard.api.platform.sections import SECTIONS
from crawlyard.api.replay_origin import SeparateReplay
from crawlyard.api.services import install_services
from crawlyard.settings import Settings
from crawlyard.wiring import Wiring


def _in_sections(org: str, *routers: APIRouter) -> Iterator[APIRouter]:
    for section in SECTIONS:
        outer = APIRouter(prefix=f"/orgs/{org}/{section}")
        for router in routers:
            outer.include_router(router)
        yield outer


# A literal segment must come before an id in the same place: `all`, `stats`, `invite-accept`.
_PUBLIC = (
    settings.router,
    auth.router,
    handover.router,
    users.router,
    invites.router,
    stats.router,
    crawls.all_orgs_router,
    qa.all_orgs_router,
    *_in_sections("all", items.all_orgs_section_router),
    *_in_sections("{oid}", items.section_router),
    crawls.router,
    logs.router,
    items.router,
    uploads.router,
    orgs.router,
    members.router,
    api_keys.router,
    audit.router,
    quotas.router,
    webhooks.router,
    seed_files.router,
    workflow_previews.router,
    workflows.router,
    trials.router,
    live.router,
    report.router,
    patches.router,
    changes.router,
    events.router,
    pages.router,
    page_history.router,
    *_in_sections("{oid}", pages.section_router, downloads.section_router),
    collections.router,
    markdown.collection_router,
    gallery.router,
    replay.router,
    search.router,
    scrape.router,
    qa.router,
    page_looks.qa_router,
    *_in_sections("{oid}", page_looks.section_router),
    *_in_sections("{oid}", markdown.section_router),
    scrape_jobs.router,
    profile_browsers.router,
    profiles.router,
)


def describe_api() -> dict[str, Any]:
    """The OpenAPI document, for which no server has to run."""
    return _routes().openapi()


def _routes() -> FastAPI:
    app = FastAPI(
        title="Crawlyard",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # These would run a CDN's scripts on the origin that has logins.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for router in (worker.router, tickets.router, player.router, files.router, health.router):
        app.include_router(router)
    # Routes are tried in order, and trying all of `_PUBLIC` first would slow every scrape.
    app.include_router(firecrawl.router)
    for router in _PUBLIC:
        app.include_router(router, prefix="/api")
    app.include_router(web_ui.router)
    return app


def create_app(wiring: Wiring, replay_port: int | None = None) -> FastAPI:
    app = _routes()
    settings = wiring.get(Settings)
    install_services(app, wiring.get)
    install_mcp(app, wiring)
    install_error_handlers(app)
    # Clients expect 200 here, and poll.
    app.add_exception_handler(
        StillStarting, lambda *_: JSONResponse({"detail": "waiting_for_browser"})
    )
    app.add_middleware(BodyLimit, max_bytes=settings.max_request_bytes)
    app.add_middleware(SeparateReplay, players=wiring.get(Players), port=replay_port)
    app.add_middleware(Observe)
    return app
