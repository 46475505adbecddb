"""Puts the application together."""

from fastapi import APIRouter, FastAPI

from crawlyard import __version__
from crawlyard.actions.platform import Platform
from crawlyard.api import files, health
from crawlyard.api.body_limit import BodyLimit
from crawlyard.api.errors import install_error_handlers
from crawlyard.api.internal import worker
from crawlyard.api.platform import auth, crawls, downloads, members, orgs, pages, users, workflows


def create_app(platform: Platform) -> FastAPI:
    app = FastAPI(
        title="Crawlyard",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url="/api/docs",
        redoc_url="/api/redoc",
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.platform = platform
    public = APIRouter(prefix="/api")
    # Within and across these, a literal segment comes before an id in the same place.
    for module in (auth, users, orgs, members, workflows, crawls, pages, downloads):
        public.include_router(module.router)
    for router in (worker.router, public, files.router, health.router):
        app.include_router(router)
    install_error_handlers(app)
    app.add_middleware(BodyLimit, max_bytes=platform.settings.max_request_bytes)
    return app
