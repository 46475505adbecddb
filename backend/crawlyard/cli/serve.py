"""`crawlyard serve`: runs the whole platform on this machine until it is stopped."""

import asyncio
from pathlib import Path

from crawlyard.capture.browser.devtools import sandbox_refusal
from crawlyard.capture.browser.program import browser_spec
from crawlyard.capture.browser.sandbox import why_off
from crawlyard.cli.allow_private import allow_private_setting
from crawlyard.cli.signals import run_until_signalled
from crawlyard.localstack.data_dir import default_data_dir
from crawlyard.localstack.stack import StackOptions, local_stack
from crawlyard.logs import configure_logging
from crawlyard.settings import Settings, load_settings


def run_serve(
    data_dir: Path | None, host: str, port: int, replay_port: int | None, allow_private: list[str]
) -> None:
    settings = load_settings()
    configure_logging("serve", settings.log_level)
    data_dir = data_dir or default_data_dir()
    options = StackOptions(data_dir, host, port, replay_port, allow_private_setting(allow_private))

    def show_password(password: str) -> None:
        print(f"Created the superuser {settings.admin_email}. Its password is shown only once.")
        print(f"  Password: {password}", flush=True)

    async def main() -> None:
        async with local_stack(options, show_password) as url:
            print(
                f"Crawlyard is ready at {url}\n"
                f"  Log in:   {url} as {settings.admin_email}\n"
                f"  Data:     {data_dir}\n"
                "Press Ctrl-C to stop.",
                flush=True,
            )
            await _warn_about_sandbox(settings)
            await asyncio.Event().wait()

    run_until_signalled(main())


async def _warn_about_sandbox(settings: Settings) -> None:
    browser = await asyncio.to_thread(browser_spec, settings)
    if refusal := await sandbox_refusal(browser):
        print(f"Warning: pages' scripts will not run. {refusal}.", flush=True)
    elif browser and browser.sandbox and (reason := why_off(browser)):
        print(f"Warning: Chromium runs without its sandbox: {reason}.", flush=True)
