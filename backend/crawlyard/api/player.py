"""What a replay origin serves: ReplayWeb.page's service worker, its page, and lists of WACZs."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response

from crawlyard.actions.files.links import Holder
from crawlyard.actions.items.replay_links import ArchiveKind, Manifest, ReplayLinks
from crawlyard.api.files import NOT_CACHED
from crawlyard.api.services import Use
from crawlyard.api.web_ui import BUILT, built_file, content_security_policy, fixed_content
from crawlyard.capture.browser.replay_worker import replay_worker

router = APIRouter(include_in_schema=False)
_FRESH = {"Cache-Control": "no-cache"}
_SELF = "'self'"
_WITH_WASM = "'self' 'wasm-unsafe-eval'"
# A worker can then load no archive from elsewhere, whose scripts would run on this origin.
_FOR_SCRIPTS = {
    **_FRESH,
    "Content-Security-Policy": content_security_policy(connect_src=_SELF, script_src=_WITH_WASM),
}


@router.get("/replay/")
def get_player(request: Request) -> Response:
    # Any site may frame it: it shows only the archive whose signed link it is given.
    policy = content_security_policy(
        script_src=_SELF, style_src=_SELF, frame_src=_SELF, frame_ancestors="*"
    )
    headers = {**_FRESH, "Content-Security-Policy": policy}
    return built_file(request, BUILT / "replay/index.html", headers)


@router.get("/replay/pdf.html")
def get_pdf_viewer(request: Request) -> Response:
    policy = content_security_policy(
        script_src=_WITH_WASM,
        style_src=_SELF,
        connect_src=_SELF,
        img_src="'self' blob: data:",
        font_src="'self' data:",
        frame_ancestors="*",
    )
    headers = {**_FRESH, "Content-Security-Policy": policy}
    return built_file(request, BUILT / "replay/pdf.html", headers)


@router.get("/replay/assets/{name}")
def get_player_asset(name: str, request: Request) -> Response:
    return built_file(request, BUILT / "replay/assets" / name, _FOR_SCRIPTS)


@router.get("/replay/archive/sw.js")
def get_service_worker(request: Request) -> Response:
    return built_file(request, BUILT / "replay/sw.js", _FOR_SCRIPTS)


@router.get("/replay/archive/replaywebpage.js")
def get_replaywebpage(request: Request) -> Response:
    return fixed_content(request, replay_worker(), "text/javascript", _FOR_SCRIPTS)


@router.api_route("/data/{org_id}/{kind}/{archive_id}/replay.json", methods=["GET", "HEAD"])
async def get_manifest(
    org_id: UUID,
    kind: ArchiveKind,
    archive_id: str,
    response: Response,
    replay_links: Use[ReplayLinks],
    holder: Annotated[Holder, Depends()],
    snapshot: UUID | None = None,
    expires: int = 0,
    signature: str = "",
) -> Manifest:
    response.headers.update(NOT_CACHED)
    return await replay_links.read_manifest(
        org_id, kind, archive_id, snapshot, holder, expires, signature
    )
