"""Real Traefik and nginx in front of an api, set up from the chart's Ingress or from the manual.

Their 60 s defaults are cut to `DEFAULT_SECONDS`, so only our settings let anything last longer.
"""

import base64
import json
import re
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx

from crawlyard.localstack.ports import free_port
from tests.support.conda import CACHE, installed
from tests.support.debian import unpack
from tests.support.deployment_files import ROOT, render
from tests.support.site import Reply, Site
from tests.support.waiting import eventually

DEFAULT_SECONDS = 2
HOST, REPLAY_HOST = "localhost", "*.replay.localhost"
MANUAL = ROOT / "docs/deployment.md"
_KINDS = {
    "configmaps": "ConfigMap",
    "endpointslices": "EndpointSlice",
    "ingressclasses": "IngressClass",
    "ingresses": "Ingress",
    "namespaces": "Namespace",
    "nodes": "Node",
    "secrets": "Secret",
    "services": "Service",
}
_CONTROLLERS = {
    "kubernetesIngress": "traefik.io/ingress-controller",
    "kubernetesIngressNGINX": "k8s.io/ingress-nginx",
}


def traefik_program():
    return installed("traefik 3.7.*") / "traefik"


def documented_traefik_flag():
    return re.search(r"^--entryPoints\S+$", MANUAL.read_text(), re.M)[0]


@contextmanager
def traefik(folder, api_url, certificate, *flags, provider="kubernetesIngress", **ingress):
    """It reads the chart's own Ingress and Service. The other provider imitates ingress-nginx."""
    port = free_port()
    with _kubernetes(_release(api_url, certificate, _CONTROLLERS[provider], ingress)) as cluster:
        argv = [
            traefik_program(),
            "--global.checkNewVersion=false",
            "--global.sendAnonymousUsage=false",
            f"--providers.{provider}.endpoint={cluster}",
            f"--entryPoints.websecure.address=127.0.0.1:{port}",
            "--entryPoints.websecure.http.tls=true",
            "--entryPoints.websecure.transport.lifeCycle.graceTimeOut=1",
            f"--entryPoints.websecure.transport.respondingTimeouts.readTimeout={DEFAULT_SECONDS}",
            *flags,
        ]
        with _running(argv, folder, port, KUBE_FEATURE_WatchListClient="false") as url:
            yield url


@contextmanager
def nginx(folder, api_url, certificate, from_chart=False):
    """With the manual's server block, or with the chart's annotations in place of its limits."""
    root, port = CACHE / "nginx", free_port()
    unpack(root, "nginx")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
    block = re.sub(r"/etc/ssl/\S+;", f"{folder}/tls.pem;", block)
    block = block.replace("443", f"127.0.0.1:{port}", 1).replace("http://127.0.0.1:8000", api_url)
    if from_chart:
        limits = r"(client_max_body_size|\w+_buffering|\w+_timeout) \S+;"
        block = re.sub(limits, "", block).replace("location / {", f"location / {{ {_directives()}")
    bodies = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off;"
        f"proxy_read_timeout {DEFAULT_SECONDS}; proxy_send_timeout {DEFAULT_SECONDS};"
        f"{''.join(f'{it}_temp_path {folder}/{it};' for it in bodies)} {block} }}"
    )
    argv = [root / "usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    with _running(argv, folder, port) as url:
        yield url


def _chart(**ingress):
    hosts = {"host": HOST, "replayHost": REPLAY_HOST, "tlsSecret": "tls"}
    return render(ingress={"enabled": True, **hosts, **ingress})


def _directives():
    """What ingress-nginx's template makes of the annotations."""
    annotations = _chart()["Ingress", "crawlyard"]["metadata"]["annotations"]
    prefix, renamed = "nginx.ingress.kubernetes.io/", {"proxy-body-size": "client_max_body_size"}
    own = {k.removeprefix(prefix): it for k, it in annotations.items() if k.startswith(prefix)}
    return "".join(f"{renamed.get(k, k.replace('-', '_'))} {it};" for k, it in own.items())


def _release(api_url, certificate, controller, ingress):
    """The chart's objects, and those that the cluster and the operator would add."""
    rendered, api = _chart(className="front", **ingress), urlsplit(api_url)
    service = rendered["Service", "crawlyard-api"]
    pem = base64.b64encode(certificate.private_key_and_cert_chain_pem.bytes()).decode()
    of_service = {"kubernetes.io/service-name": service["metadata"]["name"]}
    return [
        rendered["Ingress", "crawlyard"],
        service,
        {"kind": "IngressClass", "metadata": {"name": "front"}, "spec": {"controller": controller}},
        {
            "kind": "Secret",
            "metadata": {"name": "tls", "namespace": "default"},
            "data": {"tls.crt": pem, "tls.key": pem},
        },
        {
            "kind": "EndpointSlice",
            "metadata": {"name": "api", "namespace": "default", "labels": of_service},
            "ports": [{"name": service["spec"]["ports"][0]["name"], "port": api.port}],
            "endpoints": [
                {"addresses": [api.hostname], "conditions": {"ready": True, "serving": True}}
            ],
        },
    ]


@contextmanager
def _kubernetes(objects):
    """As much of its API as a controller needs to list objects that never change."""
    server = Site()

    def answer(handler):
        asked = urlsplit(handler.path)
        if "watch=true" in asked.query:
            server.closing.wait()
            return Reply(status=503)
        version, _, plural = asked.path.split("/", 2)[2].rpartition("/")
        items = [it for it in objects if it["kind"] == _KINDS[plural]]
        listed = {"apiVersion": version, "kind": f"{_KINDS[plural]}List", "items": items}
        return Reply(json.dumps(listed), mime="application/json")

    server.fallback = answer
    try:
        yield server.url("", "127.0.0.1")
    finally:
        server.close()


@contextmanager
def _running(argv, folder, port, **variables):
    url, log = f"https://{HOST}:{port}", folder / "front.log"
    with log.open("w") as output:
        process = subprocess.Popen(argv, cwd=folder, env=variables, stdout=output, stderr=output)

    def routes():
        assert process.poll() is None, log.read_text()
        assert "Failed to parse" not in log.read_text(), log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/api/settings", verify=False, trust_env=False).is_success

    try:
        eventually(routes, 60)
        yield url
    finally:
        process.terminate()
        process.wait(60)
        print(log.read_text()[-5000:])
