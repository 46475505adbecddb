"""Runs a command as a user who is not root, on a machine that may refuse Chromium its sandbox.

All of it happens in namespaces of the command's own, so the machine's settings stay as they are.
The user has id 1000 and no capability, and owns the files of whoever runs the tests.
"""

import subprocess
from functools import cache

import pytest

_AS_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
# The limit is the new namespace's own, and the user's namespace uses it up.
_REFUSING = """
echo 1 >/proc/sys/user/max_user_namespaces
if [ "$0" ]; then
  file=/proc/sys/$(echo "${0%=*}" | tr . /)
  mount -t tmpfs tmpfs "${file%/*}"
  echo "${0#*=}" >"$file"
fi
exec "$@"
"""


def as_ordinary_user(*command):
    if not _has_user_namespaces():
        pytest.skip("this machine gives the tests no user namespace")
    return [*_AS_USER, *command]


def without_user_namespaces(*command, sysctl=""):
    """The kernel really refuses them. `sysctl`, as NAME=VALUE, is what then seems to be why."""
    outer = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", _REFUSING, sysctl]
    return [*outer, *as_ordinary_user(*command)]


@cache
def _has_user_namespaces():
    return subprocess.run([*_AS_USER, "true"], capture_output=True).returncode == 0
