import secrets
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from crawlyard.actions.platform import connect
from crawlyard.cli.signals import run_until_signalled
from crawlyard.controller.main import Controller
from crawlyard.launch.local import LocalCrawlManager
from crawlyard.localstack.programs import Programs
from crawlyard.logs import configure_logging
from crawlyard.settings import load_settings


def run_controller(name: str | None) -> None:
    settings = load_settings()
    configure_logging("controller", settings.log_level)
    holder = name or secrets.token_hex(6)
    parent = settings.scratch_dir or Path(tempfile.gettempdir())
    scratch = parent.absolute() / f"crawlyard-{quote(holder, safe='')}"

    async def main() -> None:
        programs = Programs(settings.cache_dir)
        await programs.install("valkey-server")
        async with connect(settings) as platform:
            manager = LocalCrawlManager(programs.path("valkey-server"), scratch)
            await Controller(platform, manager, holder).run()

    shutil.rmtree(scratch, ignore_errors=True)  # Left by a crash under the same name.
    scratch.mkdir(0o700, parents=True)
    try:
        run_until_signalled(main())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
