"""The services of docker-compose.yml, with their commands, settings and files, run as one pod."""

from pathlib import Path

import pytest

from tests.cluster.images import CRAWLYARD, GARAGE, MONGODB
from tests.cluster.release import NODE_IP, Namespace
from tests.cluster.scrapes import assert_scrapes
from tests.support.client import Client
from tests.support.deployment_files import compose_config, documented_env_file
from tests.support.instance import ADMIN_EMAIL
from tests.support.site import page
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

STAND_INS = {"docker.io/library/mongo": MONGODB, "docker.io/dxflrs/garage": GARAGE, "": CRAWLYARD}


def as_pod(services):
    containers, volumes, files = [], [], {}
    for name, service in services.items():
        mounts = []
        for at in [*service.get("volumes", []), *({"target": it} for it in service["tmpfs"])]:
            mount = {"name": f"volume-{len(volumes)}", "mountPath": at["target"]}
            source = {"emptyDir": {}}
            if at.get("type") == "bind":
                mount["subPath"], source = Path(at["source"]).name, {"configMap": {"name": "files"}}
                files[mount["subPath"]] = Path(at["source"]).read_text()
            mounts.append(mount)
            volumes.append({"name": mount["name"], **source})
        locked = {"readOnlyRootFilesystem": service["read_only"], "allowPrivilegeEscalation": False}
        containers.append(
            {
                "name": name,
                "image": STAND_INS[service.get("image", "").partition(":")[0]],
                "command": service.get("entrypoint"),
                "args": service.get("command"),
                "env": [{"name": k, "value": v} for k, v in service.get("environment", {}).items()],
                "volumeMounts": mounts,
                "securityContext": {**locked, "capabilities": {"drop": service["cap_drop"]}},
            }
        )
        if check := service.get("healthcheck"):
            probe = {
                "exec": {"command": check["test"][1:]},
                "periodSeconds": 2,
                "timeoutSeconds": 9,
            }
            containers[-1]["readinessProbe"] = probe
    user = {"runAsNonRoot": True, "runAsUser": 10001, "seccompProfile": {"type": "RuntimeDefault"}}
    spec = {
        "containers": containers,
        "volumes": volumes,
        "restartPolicy": "Never",
        "securityContext": user,
        "hostAliases": [{"ip": "127.0.0.1", "hostnames": list(services)}],
    }
    return (
        {"kind": "ConfigMap", "metadata": {"name": "files"}, "data": files},
        {"kind": "Pod", "metadata": {"name": "compose"}, "spec": spec},
    )


def test_the_services_start_set_each_other_up_crawl_and_scrape(site, tmp_path):
    own = f"CRAWLYARD_ALLOW_PRIVATE={NODE_IP}\nCRAWLYARD_HOST_ALIASES=a.test={NODE_IP}\n"
    services = compose_config(tmp_path, documented_env_file(tmp_path) + own)["services"]
    with Namespace() as namespace:
        namespace.apply(*as_pod(services))

        def started():
            status = namespace.get("pods")[0]["status"]
            found = {it["name"]: it for it in status.get("containerStatuses", [])}
            ended = {name: it["state"].get("terminated") for name, it in found.items()}
            for name in [name for name, it in ended.items() if it and it["exitCode"]]:
                pytest.fail(namespace.kubectl("logs", "compose", name))
            set_up = all(ended.get(name) for name in services["crawlyard"]["depends_on"])
            ready = set_up and all(found[name]["ready"] for name in ("crawlyard", "scraper"))
            return ready and status["podIP"]

        url = f"http://{eventually(started, 180, 0.5)}:8000"
        password = services["crawlyard"]["environment"]["CRAWLYARD_ADMIN_PASSWORD"]
        org = Client.log_in(url, ADMIN_EMAIL, password).new_org()
        crawl = org.crawl(site.serve({"/": page("/next"), "/next": page()}))
        assert crawl.download().page_urls == [site.url(), site.url("/next")]
        assert_scrapes(org, site)
