"""`crawlyard doctor`: tries each thing that the platform needs. It changes nothing, but fetches
the speech models that the settings name."""

import asyncio
import os
import platform
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from rich.filesize import decimal

from crawlyard import SOFTWARE
from crawlyard.capture.browser.devtools import CannotStart, SandboxRefused, try_starting
from crawlyard.capture.browser.program import ADVICE, browser_spec
from crawlyard.capture.browser.sandbox import apparmor_commands, why_off
from crawlyard.documents.probes import Probes
from crawlyard.documents.registry import TOOLS
from crawlyard.errors import SetupError
from crawlyard.localstack.data_dir import default_data_dir
from crawlyard.localstack.programs import Programs
from crawlyard.logs import configure_logging
from crawlyard.protocol.parsing import ToolState
from crawlyard.settings import Settings, load_settings
from crawlyard.storage.mongo import Database
from crawlyard.storage.objects import ObjectStore

LEAST_FREE_BYTES = 10**9


@dataclass(frozen=True)
class Finding:
    """One line of the doctor's report."""

    status: Literal["ok", "note", "problem"]
    subject: str
    detail: str
    commands: str | None = None
    """Shell commands that fix the problem."""


def run_doctor() -> int:
    print(f"{SOFTWARE} on Python {platform.python_version()}, {platform.platform()}")
    configure_logging("doctor", "error")
    findings = list(_findings())
    for finding in findings:
        print(f"{finding.status:<8} {finding.subject:<16} {finding.detail}")
        if finding.commands:
            print(f"\n{finding.commands}\n")  # Not indented, so that they can be pasted.
    return int(any(finding.status == "problem" for finding in findings))


def _findings() -> Iterator[Finding]:
    try:
        settings = load_settings()
    except SetupError as error:
        yield Finding("problem", "Settings", str(error))
        return
    programs = Programs(settings.cache)
    if settings.mongo_url:
        yield asyncio.run(_external("MongoDB", Database, settings.mongo_url.get_secret_value()))
    else:
        yield _program("MongoDB", programs, "mongod")
    if settings.s3_url:
        store = partial(ObjectStore, ca_bundle=settings.ca_bundle)
        yield asyncio.run(_external("S3", store, settings.s3_url.get_secret_value()))
    else:
        yield _program("S3 (Garage)", programs, "garage")
    yield _program("Redis (Valkey)", programs, "valkey-server")
    data_dir = Path(os.environ.get("CRAWLYARD_DATA_DIR") or default_data_dir())
    yield _folder("Data directory", data_dir, "name another in CRAWLYARD_DATA_DIR")
    yield _folder("Cache", programs.cache, "choose another with CRAWLYARD_CACHE_DIR")
    yield Finding("ok", "Plain HTTP", "captures pages and their resources, without running scripts")
    yield asyncio.run(_browser(settings))
    yield from asyncio.run(_tools(settings))
    yield _egress(settings)


async def _external(
    subject: str, kind: Callable[[str], Database | ObjectStore], url: str
) -> Finding:
    try:
        await kind(url).check()
    except SetupError as error:
        return Finding("problem", subject, str(error))
    return Finding("ok", subject, "the configured server answers")


async def _browser(settings: Settings) -> Finding:
    if (spec := browser_spec(settings)) is None:
        return Finding("note", "Browser", f"off, so scripts are not run; {ADVICE}")
    try:
        await try_starting(spec)
    except SandboxRefused as error:
        return Finding("problem", "Browser", str(error), apparmor_commands(spec.program))
    except CannotStart as error:
        return Finding("problem", "Browser", str(error))
    found = f"Chromium {spec.version}, {spec.program}"
    if reason := why_off(spec):
        return Finding("note", "Browser", f"{found}, without its sandbox: {reason}")
    return Finding("ok", "Browser", f"{found}, in its sandbox")


async def _tools(settings: Settings) -> list[Finding]:
    probes = Probes(settings)
    return [_tool(await probes.state(it), settings) for it in TOOLS.values()]


def _tool(state: ToolState, settings: Settings) -> Finding:
    if state.problem:
        is_needed = state.name in ("pdf-text", "office-text")
        is_wanted = state.name == "transcribe" and settings.speech_models
        detail = state.problem.removeprefix(f"{state.name} ")
        return Finding("problem" if is_needed or is_wanted else "note", state.name, detail)
    details = [f"up to {state.max_seconds:.0f} s a file"]
    if state.languages:
        details.append(f"languages: {', '.join(state.languages)}")
    if state.models:
        models = (f"{name} ({len(it)} languages)" for name, it in state.models.items())
        details.append(f"models: {', '.join(models)}; {state.speed:.1f} times real time")
    return Finding("ok", state.name, "; ".join(details))


def _program(subject: str, programs: Programs, name: str) -> Finding:
    if not programs.is_installed(name):
        advice = "not installed yet; `crawlyard serve` or `crawl` gets it from conda-forge"
        return Finding("note", subject, advice)
    path = programs.path(name)
    try:
        result = subprocess.run([path, "--version"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        if getattr(error, "returncode", 0) == -4:  # An illegal instruction.
            return Finding(
                "problem", subject, "needs a processor with AVX; set CRAWLYARD_MONGO_URL"
            )
        advice = f"does not run; delete {path.parent.parent} to have it installed again"
        return Finding("problem", subject, advice)
    return Finding("ok", subject, result.stdout.partition("\n")[0].partition(" sha=")[0][:60])


def _folder(subject: str, path: Path, remedy: str) -> Finding:
    existing = next(it for it in (path.absolute(), *path.absolute().parents) if it.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Finding("problem", subject, f"{path} cannot be written; {remedy}")
    free = shutil.disk_usage(existing).free
    if free < LEAST_FREE_BYTES:
        return Finding("problem", subject, f"{path} has only {decimal(free)} free; {remedy}")
    return Finding("ok", subject, f"{path}, {decimal(free)} free")


def _egress(settings: Settings) -> Finding:
    if settings.allow_private:
        return Finding("ok", "Private ranges", f"allowed: {', '.join(settings.allow_private)}")
    return Finding("note", "Private ranges", "refused; to crawl a local site, use --allow-private")
