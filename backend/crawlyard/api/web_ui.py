"""Serves the built web UI. It routes in the browser, so each of its addresses gets one page."""

import gzip
import mimetypes
import secrets
from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from crawlyard.api.routing import origin_asked
from crawlyard.api.services import Use
from crawlyard.domain.items.replay_origins import ReplayOrigins
from crawlyard.errors import NotFound, Unavailable
from crawlyard.settings import Settings

BUILT = Path(__file__).parents[1] / "webui"
SECTIONS = (
    "account",
    "admin",
    "explore",
    "forgot-password",
    "invite",
    "join",
    "login",
    "orgs",
    "reset-password",
    "verify",
)
SAFE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # The UI and the replay origins may be one site. This keeps their processes apart all the
    # same, and stops `document.domain` from joining two of them.
    "Origin-Agent-Cluster": "?1",
}
router = APIRouter(include_in_schema=False)


def content_security_policy(**sources: str) -> str:
    closed = dict.fromkeys(("default_src", "base_uri", "form_action", "frame_ancestors"), "'none'")
    return "; ".join(f"{name.replace('_', '-')} {it}" for name, it in (closed | sources).items())


def built_file(request: Request, path: Path, headers: dict[str, str]) -> Response:
    try:
        content = _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError):
        raise NotFound("file_not_found", "There is no such file.") from None
    return fixed_content(request, content, mimetypes.guess_type(path)[0], headers)


def fixed_content(
    request: Request, content: bytes, media_type: str | None, headers: dict[str, str]
) -> Response:
    """Sends what is the same for every caller, and so is compressed only once."""
    headers = {**SAFE_HEADERS, "Vary": "Accept-Encoding", **headers}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return Response(_packed(content), 200, {**headers, "Content-Encoding": "gzip"}, media_type)
    return Response(content, 200, headers, media_type)


@lru_cache(256)
def _read(path: Path, _version: int) -> bytes:
    return path.read_bytes()


@lru_cache(256)
def _packed(content: bytes) -> bytes:
    return gzip.compress(content, 6)


@router.get("/assets/{name}")
def get_asset(name: str, request: Request) -> Response:
    for_ever = {"Cache-Control": "public, max-age=31536000, immutable"}  # Names hold a hash.
    return built_file(request, BUILT / "assets" / name, for_ever)


@router.get("/api/docs")
def get_api_reference(request: Request, settings: Use[Settings]) -> Response:
    return _page(BUILT / "reference.html", request, settings)


def get_app(request: Request, settings: Use[Settings]) -> Response:
    return _page(BUILT / "index.html", request, settings)


def _page(page: Path, request: Request, settings: Settings) -> Response:
    if not page.exists():
        raise Unavailable("no_web_ui", "This installation was built without the web UI.")
    replay = ReplayOrigins(settings.replay_url).pattern(origin_asked(request))
    nonce = secrets.token_urlsafe(16)
    policy = content_security_policy(
        script_src="'self'",
        style_src=f"'self' 'nonce-{nonce}'",
        img_src="'self' blob: data:",
        font_src="'self'",
        connect_src="'self'",
        frame_src=replay or "'none'",
    )
    headers = {**SAFE_HEADERS, "Content-Security-Policy": policy, "Cache-Control": "no-store"}
    return HTMLResponse(page.read_text().replace("STYLE_NONCE", nonce), headers=headers)


for _path in ("/", *(f"/{it}{rest}" for it in SECTIONS for rest in ("", "/{rest:path}"))):
    router.add_api_route(_path, get_app, methods=["GET", "HEAD"])
