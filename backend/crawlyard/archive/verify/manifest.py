"""Checks a package's members against datapackage.json, and that against its digest file."""

from typing import Any

from crawlyard.archive.package import MANIFEST, MAX_MANIFEST_BYTES, Package
from crawlyard.archive.verify.report import Place, stated_digest

DIGEST_FILE = "datapackage-digest.json"
MULTI_PROFILE = "multi-wacz-package"


def check_manifest(package: Package, place: Place) -> dict[str, Any]:
    """Checks the manifest and the members, and returns the manifest (empty if unreadable)."""
    manifest = None
    if MANIFEST in package.members:
        with place.inside(MANIFEST).catching():
            manifest = package.manifest
    else:
        place.inside(MANIFEST).fault("it is missing")
    if manifest is not None:
        _check_fields(package, manifest, place)
        _check_listing(package, manifest.get("resources"), place)
    for name in package.members:
        place.report.members += 1
        with place.inside(name).catching():
            for _ in package.checked(name, against_manifest=manifest is not None):
                pass
    if DIGEST_FILE in package.members and manifest is not None:
        with place.inside(DIGEST_FILE).catching():
            _check_digest_file(package, place)
    elif manifest is not None and not package.inner_packages:
        place.note(f"it has no {DIGEST_FILE}, so a change to {MANIFEST} would not show")
    return manifest or {}


def _check_fields(package: Package, manifest: dict[str, Any], place: Place) -> None:
    # Widely used tools have left these out, and players do without them.
    for name in () if package.inner_packages else ("profile", "wacz_version"):
        if not manifest.get(name):
            place.inside(MANIFEST).note(f"it has no {name}")
    if manifest.get("partial") is True and not place.member:
        reason = manifest.get("partialReason") or "unfinished"
        place.note(f"it says that it holds only part of a crawl ({reason!s:.100})")


def _check_listing(package: Package, resources: object, place: Place) -> None:
    here = place.inside(MANIFEST)
    if not isinstance(resources, list):
        here.fault("it has no list of resources")
        return
    seen: dict[str, object] = {}
    for number, it in enumerate(resources, 1):
        path = (it.get("path") or it.get("name")) if isinstance(it, dict) else None
        if not isinstance(path, str):
            here.fault(f"resource {number} has no path")
            continue
        facts = it["stats"] if isinstance(it.get("stats"), dict) else it  # Before 1.0.
        member = place.inside(path[:1000])
        if seen.setdefault(path, facts.get("hash")) != facts.get("hash"):
            member.fault(f"{MANIFEST} lists it twice, with different hashes")
        if path not in package.members:
            member.fault(f"it is listed in {MANIFEST}, but is missing")
        elif not facts.get("hash"):
            member.fault(f"{MANIFEST} gives no hash for it")
        elif package.listed[path].size is None:
            member.note(f"{MANIFEST} gives no size for it")
        stated_digest(facts.get("hash"), f"its hash in {MANIFEST}", member)
    for name in package.members:
        if name not in seen and name not in (MANIFEST, DIGEST_FILE):
            place.inside(name).fault(f"it is not listed in {MANIFEST}")


def _check_digest_file(package: Package, place: Place) -> None:
    here, stated = place.inside(DIGEST_FILE), package.json(DIGEST_FILE)
    if stated.get("path", MANIFEST) != MANIFEST:
        here.fault(f"its path is not {MANIFEST}")
    if not stated.get("hash"):
        here.fault("it has no hash")
    digest = stated_digest(stated.get("hash"), "its hash", here)
    if digest and not digest.is_of(package.read(MANIFEST, MAX_MANIFEST_BYTES)):
        place.inside(MANIFEST).fault(f"its hash is not the one in {DIGEST_FILE}")
    if signed := stated.get("signedData"):
        if isinstance(signed, dict) and signed.get("hash") == stated.get("hash"):
            here.note("its signature was not checked")
        else:
            here.fault("its signature is for another hash")
