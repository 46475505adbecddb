import json
import re

import httpx
import pytest
import yaml

from crawlyard import __version__
from crawlyard.api.web_ui import SECTIONS
from crawlyard.settings import Settings, load_settings
from crawlyard.storage.schema import VERSION
from tests.support.deployment_files import (
    CHART,
    OPENSHIFT_APIS,
    ROOT,
    Failed,
    compose_config,
    documented_env_file,
    helm,
    render,
)

SCHEMA = json.loads((CHART / "values.schema.json").read_text())
ROLES = ("api", "controller", "search", "scraper")


def pod_specs(rendered):
    for (kind, name), it in rendered.items():
        if kind in ("Deployment", "StatefulSet", "PodTemplate", "Pod"):
            holder = it.get("template") or it["spec"].get("template") or it
            yield name.removeprefix("crawlyard-"), holder["spec"]


def test_it_lints_and_has_the_packages_version():
    assert "0 chart(s) failed" in helm(
        "lint", "--strict", CHART, values={"image": "crawlyard:test"}
    )
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__


def test_deployments_name_the_schema_by_which_an_upgrade_knows_that_it_migrates():
    rendered = render()
    for role in ROLES:
        annotations = rendered["Deployment", f"crawlyard-{role}"]["metadata"]["annotations"]
        assert annotations == {"crawlyard/schema": str(VERSION)}


def test_every_pod_is_confined_and_asks_for_resources():
    rendered = render()
    specs = dict(pod_specs(rendered))
    assert set(specs) == {*ROLES, "worker", "queue", "mongodb", "s3", "test"}
    for name, spec in specs.items():
        assert spec["securityContext"]["runAsNonRoot"]
        assert spec["automountServiceAccountToken"] is (name == "controller")
        for container in spec["containers"]:
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert {"cpu", "memory"} <= container["resources"]["requests"].keys()
    for name in (*ROLES, "mongodb", "s3"):
        assert {"startupProbe", "readinessProbe", "livenessProbe"} <= specs[name]["containers"][
            0
        ].keys()
    for name in (f"crawlyard-{it}" for it in ROLES):
        budget, deployment = rendered["PodDisruptionBudget", name], rendered["Deployment", name]
        assert budget["spec"]["selector"] == deployment["spec"]["selector"]


def test_every_image_names_its_registry(tmp_path):
    specs = pod_specs(render(image="localhost/crawlyard:test"))
    images = {it["image"] for _, spec in specs for it in spec["containers"]}
    services = compose_config(tmp_path, documented_env_file(tmp_path))["services"]
    images |= {it["image"] for it in services.values() if "image" in it}
    images |= set(re.findall(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.M))
    assert len(images) == 4
    assert {it.split("/")[0] for it in images} == {"docker.io", "localhost"}


IDS = ("runAsUser", "runAsGroup", "fsGroup")
STRANGER = {"runAsUser": 1000680000, "runAsGroup": 0, "fsGroup": 1000680000}


@pytest.mark.parametrize(
    ("values", "ids"),
    [
        ({}, dict.fromkeys(IDS, 10001)),
        ({"podSecurityContext": STRANGER}, STRANGER),
        ({"podSecurityContext": dict.fromkeys(IDS)}, {}),
        ({"apis": OPENSHIFT_APIS}, {}),
        ({"openshift": True}, {}),
        ({"openshift": False, "apis": OPENSHIFT_APIS}, dict.fromkeys(IDS, 10001)),
    ],
)
def test_every_pod_runs_as_the_user_that_is_given_and_on_openshift_asks_for_none(values, ids):
    for name, spec in pod_specs(render(**values)):
        context = spec["securityContext"]
        assert {it: context[it] for it in IDS if it in context} == ids, name
        assert context["runAsNonRoot"]
        assert all(it["securityContext"].keys().isdisjoint(IDS) for it in spec["containers"])


def test_an_iam_role_goes_only_to_the_roles_that_use_s3_and_restarts_them():
    def checksums(rendered):
        deployments = {it: rendered["Deployment", f"crawlyard-{it}"] for it in ROLES}
        return {role: it["spec"]["template"]["metadata"] for role, it in deployments.items()}

    keyless = {
        "s3": {"bundled": False},
        "secrets": {"s3Url": "https://s3.test/bucket/prefix?credentials=chain"},
    }
    given = {"annotations": {"eks.amazonaws.com/role-arn": "arn"}, "labels": {"team": "web"}}
    rendered = render(serviceAccounts=given, **keyless)
    accounts = {name: it.get("serviceAccountName") for name, it in pod_specs(rendered)}
    holders = {name for name, it in accounts.items() if it}
    assert holders == {"api", "controller", "search"}
    for role in holders:
        metadata = rendered["ServiceAccount", accounts[role]]["metadata"]
        assert metadata["annotations"] == given["annotations"]
        assert metadata["labels"]["team"] == "web"
        assert metadata["labels"]["app.kubernetes.io/component"] == role
    (subject,) = rendered["RoleBinding", "crawlyard-controller"]["subjects"]
    assert [role for role in holders if accounts[role] == subject["name"]] == ["controller"]
    before, after = checksums(render(**keyless)), checksums(rendered)
    assert {role for role in ROLES if before[role] != after[role]} == holders


def test_each_role_can_read_the_ca_bundle_where_its_setting_points(authority):
    pem = authority.cert_pem.bytes().decode()
    rendered = render(caBundle=pem)
    path = rendered["ConfigMap", "crawlyard-settings"]["data"]["CRAWLYARD_CA_BUNDLE"]
    folder, _, name = path.rpartition("/")
    specs = dict(pod_specs(rendered))
    for spec in (specs[it] for it in ROLES):
        mounts = {it["mountPath"]: it["name"] for it in spec["containers"][0]["volumeMounts"]}
        (volume,) = (it for it in spec["volumes"] if it["name"] == mounts[folder])
        assert rendered["ConfigMap", volume["configMap"]["name"]]["data"][name] == pem


def test_search_has_a_disk_of_its_own_and_the_api_knows_where_it_is():
    def disk(rendered):
        spec = dict(pod_specs(rendered))["search"]
        assert {"name": "data", "mountPath": "/data"} in spec["containers"][0]["volumeMounts"]
        return spec["volumes"][-1]

    rendered = render(search={"storage": "5Gi"})
    assert disk(rendered)["persistentVolumeClaim"] == {"claimName": "crawlyard-search"}
    claim = rendered["PersistentVolumeClaim", "crawlyard-search"]["spec"]
    assert claim["resources"]["requests"] == {"storage": "5Gi"}
    deployment = rendered["Deployment", "crawlyard-search"]["spec"]
    assert deployment["strategy"] == {"type": "Recreate"}
    service = rendered["Service", "crawlyard-search"]["spec"]
    assert service["selector"] == deployment["selector"]["matchLabels"]
    url = rendered["ConfigMap", "crawlyard-settings"]["data"]["CRAWLYARD_SEARCH_URL"]
    assert url == f"http://crawlyard-search.default.svc:{service['ports'][0]['port']}"

    rendered = render(search={"persistent": False, "replicas": 2})
    assert disk(rendered) == {"name": "data", "emptyDir": {"sizeLimit": "20Gi"}}
    assert ("PersistentVolumeClaim", "crawlyard-search") not in rendered


def test_the_scraper_holds_only_its_token_and_the_models_key_and_its_callers_only_the_token():
    rendered = render(secrets={"llmKey": "key", "smtpUrl": "smtp://a.test"})
    specs = dict(pod_specs(rendered))

    def secrets_of(role):
        (container,) = specs[role]["containers"]
        has_all = any("secretRef" in it for it in container["envFrom"])
        held = set(rendered["Secret", "crawlyard"]["data"] if has_all else ())
        held -= {it["name"] for it in container["env"]}
        return held | {it["name"] for it in container["env"] if it.get("value") != ""}

    its_own = {"CRAWLYARD_SCRAPER_TOKEN", "CRAWLYARD_LLM_KEY"}
    assert secrets_of("scraper") == its_own <= rendered["Secret", "crawlyard"]["data"].keys()
    for caller in ("api", "controller"):
        assert secrets_of(caller) & its_own == {"CRAWLYARD_SCRAPER_TOKEN"}
    assert not secrets_of("search") & its_own
    service = rendered["Service", "crawlyard-scraper"]["spec"]
    deployment = rendered["Deployment", "crawlyard-scraper"]["spec"]
    assert service["selector"] == deployment["selector"]["matchLabels"]
    url = rendered["ConfigMap", "crawlyard-settings"]["data"]["CRAWLYARD_SCRAPER_URL"]
    assert url == f"http://crawlyard-scraper.default.svc:{service['ports'][0]['port']}"


def test_workers_alone_go_to_the_nodes_chosen_for_them():
    spot = {
        "nodeSelector": {"spot": "true"},
        "tolerations": [{"key": "spot", "operator": "Exists"}],
    }
    placed = [name for name, spec in pod_specs(render(worker=spot)) if spot.items() <= spec.items()]
    assert placed == ["worker"]


def test_the_ingress_keeps_replay_from_the_api_and_internal_routes_from_everyone():
    hosts = {"host": "a.test", "replayHost": "*.b.test", "tlsSecret": "certificate"}
    rendered = render(ingress={"enabled": True, **hosts})
    spec = rendered["Ingress", "crawlyard"]["spec"]
    paths = {it["host"]: [path["path"] for path in it["http"]["paths"]] for it in spec["rules"]}
    assert paths["*.b.test"] == ["/data", "/replay"]
    public = ("", "api", "data", "mcp", "v1", "v2", "assets", *SECTIONS)
    assert set(paths["a.test"]) == {f"/{it}" for it in public}
    roots = [it for rule in spec["rules"] for it in rule["http"]["paths"] if it["path"] == "/"]
    assert [it["pathType"] for it in roots] == ["Exact"]
    settings = rendered["ConfigMap", "crawlyard-settings"]["data"]
    assert settings["CRAWLYARD_REPLAY_URL"] == "https://*.b.test"
    assert spec["tls"] == [{"secretName": "certificate", "hosts": ["*.b.test", "a.test"]}]
    assert settings["CRAWLYARD_PUBLIC_URL"] == "https://a.test"
    assert ("Ingress", "crawlyard") not in render()


def test_the_ingress_lifts_its_controllers_limits_unless_the_operator_sets_them():
    nginx = "nginx.ingress.kubernetes.io/proxy-"
    given = {"timeoutSeconds": 7200, "annotations": {f"{nginx}body-size": "9g", "a.test/b": "c"}}
    rendered = render(ingress={"enabled": True, "host": "a.test", **given})
    assert rendered["Ingress", "crawlyard"]["metadata"]["annotations"] == {
        "a.test/b": "c",
        f"{nginx}body-size": "9g",
        f"{nginx}request-buffering": "off",
        f"{nginx}buffering": "off",
        f"{nginx}read-timeout": "7200",
        f"{nginx}send-timeout": "7200",
        "haproxy.router.openshift.io/timeout": "7200s",
    }


def test_openshifts_router_gets_the_front_page_without_the_internal_routes(stack):
    def front_page(apis=OPENSHIFT_APIS, **more):
        ingress = {"enabled": True, "host": "a.test", "tlsSecret": "certificate", **more}
        return render(apis=apis, ingress=ingress).get(("Ingress", "crawlyard-front-page"))

    allowed = {"haproxy.router.openshift.io/ip_allowlist": "192.0.2.0/24"}
    ingress = front_page(annotations=allowed | {"cert-manager.io/issuer": "issuer"})
    annotations = ingress["metadata"]["annotations"]
    assert allowed.items() <= annotations.items()
    assert "cert-manager.io/issuer" not in annotations
    assert ingress["spec"]["ingressClassName"] == "openshift-default"
    assert ingress["spec"]["tls"] == [{"secretName": "certificate", "hosts": ["a.test"]}]
    target = annotations["haproxy.router.openshift.io/rewrite-target"]
    for asked in ("", "metrics", "readyz", "%2e%2e/metrics"):
        reply = httpx.get(stack.url + target + asked, trust_env=False)
        assert (reply.status_code, reply.headers["Content-Type"][:9]) == (200, "text/html")
    assert front_page(className="nginx") is front_page(apis=()) is None


def test_settings_arrive_as_they_were_given(monkeypatch):
    given = {
        "MAX_FILE_BYTES": 20 * 2**30,
        "HOST_RATE": 0.5,
        "REGISTRATION_ENABLED": True,
        "ALLOW_PRIVATE": ["10.1.0.0/16", "fd00::/8"],
        "MAIL_FROM": '"Archive: {{ x }}" <a@a.test>',
    }
    rendered = render(
        release="r", namespace="123", settings=given, crawlerChannels={"next": "a/b:1"}
    )
    for name, value in rendered["ConfigMap", "r-crawlyard-settings"]["data"].items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert {name: getattr(settings, name.lower()) for name in given} == given
    assert settings.channel_images == {"default": "crawlyard:test", "next": "a/b:1"}


def test_each_setting_is_in_the_schema_or_is_the_charts_own_business():
    own = {"cache_dir", "scratch_dir", "ca_bundle", "internal_url", "start_wait_seconds"}
    own |= {"kubernetes_release", "kubernetes_namespace", "crawler_channels", "search_url"}
    own |= {"admin_password", "secret_key", "metrics_token", "mongo_url", "s3_url", "smtp_url"}
    own |= {"proxies", "ad_hosts", "chromium", "chromium_sandbox"}
    own |= {"scraper_url", "scraper_token", "llm_key", "model_dir"}
    offered = {name.lower() for name in SCHEMA["properties"]["settings"]["properties"]}
    assert offered == Settings.model_fields.keys() - own


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"image": ""}, "Set `image`"),
        ({"workers": {}}, "workers"),
        ({"api": {"replica": 3}}, "replica"),
        ({"settings": {"HOST_RATE": "fast"}}, "HOST_RATE"),
        ({"settings": {"SECRET_KEY": "k" * 32}}, "SECRET_KEY"),
        ({"secrets": {"adminPassword": "short"}}, "adminPassword"),
        ({"mongodb": {"bundled": False}}, "secrets.mongoUrl"),
        ({"secrets": {"s3Url": "https://k:s@a.test/b"}}, "s3.bundled"),
        ({"search": {"replicas": 2}}, "search.persistent"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"ingress": {"enabled": True, "host": "a.test", "replayHost": "a.test"}}, "must differ"),
        ({"ingress": {"timeoutSeconds": "1h"}}, "timeoutSeconds"),
        ({"podSecurityContext": {"runAsUser": 0}}, "runAsUser"),
        ({"openshift": "yes"}, "openshift"),
        ({"serviceAccounts": {"labels": {"app.kubernetes.io/name": "x"}}}, "kubernetes.io/name"),
        ({"release": "r" * 31}, "too long"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, words):
    with pytest.raises(Failed, match=words):
        render(**values)


def test_compose_needs_its_secrets_publishes_one_port_and_has_the_charts_images(tmp_path):
    with pytest.raises(Failed, match=r"write \.env first"):
        compose_config(tmp_path, "")
    services = compose_config(tmp_path, documented_env_file(tmp_path))["services"]
    published = [
        (it["host_ip"], it["target"]) for one in services.values() for it in one.get("ports", [])
    ]
    assert published == [("127.0.0.1", 8000)]
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    assert services["mongodb"]["image"] == values["mongodb"]["image"]
    assert services["garage"]["image"] == values["s3"]["image"]


def test_compose_keeps_the_scraper_from_the_servers_and_their_secrets(tmp_path):
    given = "CRAWLYARD_LLM_KEY=key\nCRAWLYARD_SCRAPER_TABS=2\n"
    services = compose_config(tmp_path, documented_env_file(tmp_path) + given)["services"]
    scraper, platform = (services[it]["environment"] for it in ("scraper", "crawlyard"))
    assert {name: it for name, it in scraper.items() if it} == {
        "CRAWLYARD_SCRAPER_TOKEN": platform["CRAWLYARD_SCRAPER_TOKEN"],
        "CRAWLYARD_INTERNAL_URL": "http://crawlyard:8000",
        "CRAWLYARD_MODEL_DIR": "/data/models",
        "CRAWLYARD_SCRATCH_DIR": "/data",
        "CRAWLYARD_LLM_KEY": "key",
        "CRAWLYARD_SCRAPER_TABS": "2",
    }
    assert not platform["CRAWLYARD_LLM_KEY"]
    beside = {name for name, it in services.items() if "scraper" in it.get("networks", {})}
    assert (beside, list(services["scraper"]["networks"])) == (
        {"crawlyard", "scraper"},
        ["scraper"],
    )
