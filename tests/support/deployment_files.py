"""The chart and the compose file, as their own tools read them."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import yaml

from tests.support.conda import installed

ROOT = Path(__file__).parents[2]
CHART = ROOT / "chart"
OPENSHIFT_APIS = ("security.openshift.io/v1", "route.openshift.io/v1")


@cache
def helm_program():
    return installed("kubernetes-helm 4.*") / "helm"


@cache
def compose_program():
    prefix = installed("docker-compose").parent
    return next(it for it in prefix.rglob("docker-compose") if it.is_file())


class Failed(Exception):
    pass


def output_of(*argv, stdin=None, **options):
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, **options)
    if done.returncode:
        raise Failed(f"{' '.join(map(str, argv[:4]))}: {done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def helm(*arguments, values=None):
    given = [] if values is None else ["--values", "-"]
    return output_of(helm_program(), *arguments, *given, stdin=json.dumps(values))


def render(release="crawlyard", namespace="default", apis=(), **values):
    """By kind and name. `apis` are what the cluster has beyond Kubernetes' own."""
    values = {"image": "crawlyard:test", **values}
    options = ["--namespace", namespace, *(f"--api-versions={it}" for it in apis)]
    text = helm("template", release, CHART, *options, values=values)
    return {(it["kind"], it["metadata"]["name"]): it for it in yaml.safe_load_all(text) if it}


def compose_config(folder, env_file):
    """With `env_file` as the operator's .env, in a copy so that a real one is left alone."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(CHART / "files", folder / "chart/files", dirs_exist_ok=True)
    (folder / ".env").write_text(env_file)
    plain = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return json.loads(
        output_of(compose_program(), "config", "--format=json", cwd=folder, env=plain)
    )


def documented_env_file(folder):
    """Written by the very command that the manual gives."""
    manual = (ROOT / "docs/deployment.md").read_text()
    output_of(
        "sh", "-c", re.search(r"^\(umask 077.*?> \.env\)$", manual, re.S | re.M)[0], cwd=folder
    )
    return (folder / ".env").read_text()
