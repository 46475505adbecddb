"""Says why Chromium's sandbox is off or cannot start, and what the operator can do about it.

The sandbox needs a user namespace, or else a setuid helper. A Chromium that has neither is never
started again without it: only the operator may choose that.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from crawlyard.protocol.messages import BrowserSpec

HELPER_VARIABLE = "CHROME_DEVEL_SANDBOX"
"""Where Chromium looks for the setuid helper if it has none beside it."""
PROFILE_FILE = "/etc/apparmor.d/crawlyard-chromium"

_REFUSAL = re.compile(r"No usable sandbox|(SUID sandbox helper|Failed to move to new \w+).*")
_APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"
_WITHOUT = "To open pages with no sandbox, which is less safe, set CRAWLYARD_CHROMIUM_SANDBOX=false"


def why_off(spec: BrowserSpec) -> str | None:
    """Why Chromium will run without its sandbox, or None if it will use it."""
    if not spec.sandbox:
        return "CRAWLYARD_CHROMIUM_SANDBOX is false"
    if os.geteuid() == 0:
        return "it cannot use one as root; run Crawlyard as an ordinary user"
    return None


def explain_refusal(said: str, program: str) -> str | None:
    """Makes advice of what a Chromium wrote before it died.

    None if the sandbox was not the cause.
    """
    found = _REFUSAL.search(said)
    if found is None:
        return None
    if _sysctl("kernel.unprivileged_userns_clone") == "0":
        cause = "user namespaces are off. Run `sudo sysctl kernel.unprivileged_userns_clone=1`"
    elif _sysctl("user.max_user_namespaces") == "0":
        cause = "user namespaces are off. Run `sudo sysctl user.max_user_namespaces=15000`"
    elif _sysctl(_APPARMOR) == "1":
        cause = (
            f"AppArmor gives no user namespace to {os.path.realpath(program)}. Allow it one with "
            "a profile: `crawlyard doctor` prints the commands"
        )
    else:
        cause = (
            "it may not make a user namespace. Allow that in the container or the systemd unit, "
            "or install its setuid helper (Debian: chromium-sandbox)"
        )
    helper = f" Its setuid helper failed too: {found[0][:300].rstrip('.')}." if found[1] else ""
    return f"Chromium's sandbox cannot start: {cause}.{helper} {_WITHOUT}"


def apparmor_commands(program: str) -> str | None:
    """Shell commands that let this one program make user namespaces, if AppArmor forbids that."""
    if _sysctl(_APPARMOR) != "1":
        return None
    # AppArmor goes by the real path, and reads some characters in it as a pattern.
    path = re.sub(r'[][\\"*?{}^@,]', r"\\\g<0>", os.path.realpath(program))
    return (
        f"sudo tee {PROFILE_FILE} <<'END'\n"
        "abi <abi/4.0>,\n"
        f'profile crawlyard-chromium "{path}" flags=(unconfined) {{\n'
        "  userns,\n"
        "}\n"
        "END\n"
        f"sudo apparmor_parser --replace {PROFILE_FILE}"
    )


def _sysctl(name: str) -> str | None:
    with suppress(OSError):
        return Path("/proc/sys", *name.split(".")).read_text().strip()
    return None
