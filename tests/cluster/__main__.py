"""`make test-cluster`: builds images, starts a cluster, runs the tests on it, and removes it."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cluster.images import build_all
from tests.support.conda import installed
from tests.support.deployment_files import compose_program, helm_program

NODE = Path(__file__).with_name("node.sh")
HOME = Path(os.environ.setdefault("CLUSTER_HOME", "/var/tmp/crawlyard-cluster"))
# Kubelet 1.35 refuses cgroup v1 by default, hence the pin.
PROGRAMS = [*(f"kubernetes-{it} 1.34.*" for it in ("server", "node", "client")), "etcd", "coredns"]


def what_is_missing():
    if os.geteuid() != 0:
        return "root"
    release = Path("/etc/os-release")
    if not release.exists() or "bookworm" not in release.read_text():
        return "Debian 12, whose containerd it unpacks"
    if not os.access("/sys/fs/cgroup/memory", os.W_OK):
        return "a writable cgroup v1 hierarchy"
    for program in ("ip", "nsenter", "unshare", "openssl", "curl", "pgrep", "sysctl"):
        if not shutil.which(program):
            return f"the program `{program}`"
    if subprocess.run(["unshare", "--net", "--mount", "--pid", "--fork", "true"]).returncode:
        return "the right to create namespaces"
    return None


def node(*arguments, check=True, **variables):
    return subprocess.run([NODE, *arguments], env=os.environ | variables, check=check).returncode


def main():
    if missing := what_is_missing():
        print(
            f"The Kubernetes tests were NOT RUN: this machine cannot host the cluster. "
            f"It needs {missing}."
        )
        return 0
    HOME.mkdir(parents=True, exist_ok=True)
    lock = (HOME / "lock").open("w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        with ThreadPoolExecutor(1) as pool:
            tools = pool.submit(lambda: (installed(*PROGRAMS), helm_program(), compose_program()))
            node("install")
            images = build_all(HOME / "images")
            os.environ["CLUSTER_TOOLS"] = str(tools.result()[0])
        node("up")
        for name, (config, layers) in images.items():
            node("load-image", name, *layers, IMAGE_CONFIG=json.dumps(config))
        tests = [sys.executable, "-m", "pytest", "-m", "cluster", *sys.argv[1:]]
        return node("exec", *tests, check=False)
    finally:
        if not os.environ.get("KEEP_CLUSTER"):
            node("down")


sys.exit(main())
