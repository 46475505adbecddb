"""Builds images without a Docker engine, as root file systems.

Crawlyard's comes from carrying out the Dockerfile itself in a chroot, over a minimal Debian in
place of the base image. MongoDB's and Garage's are conda-forge's builds over the same Debian.
"""

import asyncio
import hashlib
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.support.debian import install

ROOT = Path(__file__).parents[2]
CRAWLYARD, MONGODB, GARAGE = (f"localhost/{it}:test" for it in ("crawlyard", "mongodb", "garage"))
SUITES = {"docker.io/library/debian:12-slim": "bookworm"}

# The build reaches package registries as this machine does, and keeps no trace of how.
_PASSED_ON = ("http_proxy", "https_proxy", "no_proxy", "pip_index_url", "npm_config_registry")
_IN_CHROOT = """
mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && mount -t tmpfs tmpfs "$0/tmp" &&
cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$0/tmp/ca.pem" &&
for file in /etc/resolv.conf /etc/hosts; do : >"$0$file"; mount --bind $file "$0$file"; done &&
exec chroot "$0" "$@"
"""


def instructions():
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return [line.split(None, 1) for line in text.splitlines() if line and line[0] != "#"]


def build_all(cache):
    """For each name, the image's configuration and its layers."""
    cache.mkdir(parents=True, exist_ok=True)
    (_, base), *steps = instructions()
    debian = _debian(cache, SUITES[base])
    programs = Programs(Settings().cache)
    asyncio.run(programs.install("mongod", "garage"))
    return {
        CRAWLYARD: _build(cache, debian, steps),
        MONGODB: ({}, [debian, _server_layer(cache, programs.path("mongod"), "usr/bin/mongod")]),
        GARAGE: ({}, [debian, _server_layer(cache, programs.path("garage"), "garage")]),
    }


def _debian(cache, suite):
    tar = cache / f"{suite}.tar"
    if not tar.exists():
        if not shutil.which("mmdebstrap"):
            install("mmdebstrap", "debian-archive-keyring")
        slim = [f"--dpkgopt=path-exclude=/usr/share/{it}/*" for it in ("doc", "man", "locale")]
        options = ["--quiet", "--variant=minbase", "--dpkgopt=force-unsafe-io", *slim]
        subprocess.run(["mmdebstrap", *options, suite, cache / "new.tar"], check=True)
        (cache / "new.tar").rename(tar)
    return tar


def _server_layer(cache, program, link):
    layer = cache / program.parents[1].name
    if not layer.exists():
        new = _emptied(cache / "new")
        shutil.copytree(program.parents[1], new / "opt/server", symlinks=True)
        (new / link).parent.mkdir(parents=True, exist_ok=True)
        (new / link).symlink_to(f"/opt/server/bin/{program.name}")
        new.rename(layer)
    return layer


def _build(cache, debian, steps):
    """The tree after each RUN is kept, under a digest of everything that led to it."""
    digest, config, copies = hashlib.sha256(debian.name.encode()), {"Env": []}, []
    trees = []
    for verb, text in steps:
        digest.update(f"{verb} {text}".encode())
        if verb == "ENV":
            config["Env"] += shlex.split(text)
        elif verb == "COPY":
            *sources, target = text.split()
            copies += [(file, to) for it in sources for file, to in _files(ROOT / it, target)]
            for file, to in copies:
                digest.update(to.encode() + file.read_bytes())
        elif verb == "RUN":
            tree = cache / f"step-{digest.hexdigest()[:16]}"
            if not tree.exists():
                _run(trees[-1] if trees else debian, copies, text, config["Env"], tree)
            trees, copies = [*trees, tree], []
        elif verb in ("ENTRYPOINT", "CMD", "USER"):
            config[verb.title()] = text if verb == "USER" else json.loads(text)
        else:
            assert verb == "EXPOSE", f"this builder does not know {verb}"
    assert not copies, "this builder needs a RUN after the last COPY"
    for old in set(cache.glob("step-*")) - set(trees):
        shutil.rmtree(old)
    return config, trees[-1:]


def _files(source, target):
    if source.is_file():
        return [(source, target + source.name if target.endswith("/") else target)]
    left_out = {"__pycache__", "node_modules", "dist"}
    found = (
        it
        for it in source.rglob("*")
        if it.is_file() and left_out.isdisjoint(it.relative_to(source).parts)
    )
    return [(it, f"{target}/{it.relative_to(source)}") for it in sorted(found)]


def _run(parent, copies, command, variables, result):
    print(f"RUN {' '.join(command.split())[:90]}", flush=True)
    new = _emptied(result.with_name("new"))
    unpack = (
        ["cp", "-a", f"{parent}/.", new] if parent.is_dir() else ["tar", "xf", parent, "-C", new]
    )
    subprocess.run(unpack, check=True)
    for file, to in copies:
        (new / to[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, new / to[1:])
    own = [f"{name}={it}" for name, it in os.environ.items() if name.lower() in _PASSED_ON]
    own += [
        "PATH=/usr/sbin:/usr/bin",
        "HOME=/tmp",
        "SSL_CERT_FILE=/tmp/ca.pem",
        "PIP_CERT=/tmp/ca.pem",
        "NODE_EXTRA_CA_CERTS=/tmp/ca.pem",
    ]
    isolated = [
        "unshare",
        "--mount",
        "--pid",
        "--fork",
        "--kill-child",
        "sh",
        "-c",
        _IN_CHROOT,
        new,
    ]
    argv = [*isolated, "/usr/bin/env", "-i", *own, *variables, "sh", "-c", command]
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    new.rename(result)


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(0o755)
    return folder
