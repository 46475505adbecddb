"""The test cluster does not enforce NetworkPolicies, so their rules are worked out here."""

from ipaddress import ip_address, ip_network

import pytest

from crawlyard.launch.kubernetes import manifests
from crawlyard.launch.manager import WorkerSpec
from tests.support.deployment_files import OPENSHIFT_APIS, render


class Network:
    def __init__(self, **values):
        rendered = render(**values)
        self.policies = [
            it["spec"] for (kind, _), it in rendered.items() if kind == "NetworkPolicy"
        ]
        self.pods = {
            name.removeprefix("crawlyard-"): it["spec"]["template"]["metadata"]["labels"]
            for (kind, name), it in rendered.items()
            if kind in ("Deployment", "StatefulSet")
        }
        queue, worker = (rendered["PodTemplate", f"crawlyard-{it}"] for it in ("queue", "worker"))
        queue["metadata"]["uid"] = "uid"
        for run in "ab":
            policy = manifests.run_policy("crawlyard", run, queue)
            policy["metadata"]["uid"] = "uid"
            self.policies.append(policy["spec"])
            for name, (_, pod) in {
                "queue": manifests.queue_objects(queue, policy, "password"),
                "worker": manifests.worker_objects(worker, policy, WorkerSpec(run, 1, "", "")),
            }.items():
                self.pods[f"{name}-{run}"] = pod["metadata"]["labels"]
        self.pods["stranger"] = {}

    def reached_by(self, source, targets):
        return {
            (target, port)
            for target, port in targets
            if self._allows("egress", "to", source, target, port)
            and (target not in self.pods or self._allows("ingress", "from", target, source, port))
        }

    def _allows(self, direction, side, pod, peer, port):
        applying = [
            it
            for it in self.policies
            if direction.title() in it["policyTypes"] and self._matches(it, pod)
        ]
        return not applying or any(
            ("ports" not in rule or port in [it["port"] for it in rule["ports"]])
            and (side not in rule or any(self._matches(it, peer) for it in rule[side]))
            for policy in applying
            for rule in policy.get(direction, [])
        )

    def _matches(self, selector, peer):
        if namespaces := selector.get("namespaceSelector"):
            assert selector.keys() == {"namespaceSelector"}
            return peer == f"namespace {namespaces['matchLabels']['kubernetes.io/metadata.name']}"
        if block := selector.get("ipBlock"):
            # Some network plug-ins match pods by address too, so each is given one.
            is_pod = peer in self.pods or peer.startswith("namespace ")
            address = ip_address("10.244.0.9" if is_pod else peer)
            inside = [address in ip_network(it) for it in (block["cidr"], *block.get("except", []))]
            return inside[0] and not any(inside[1:])
        wanted = selector["podSelector"]["matchLabels"].items()
        return peer in self.pods and wanted <= self.pods[peer].items()


SERVERS = {("mongodb", 27017), ("s3", 3900), ("queue-a", 6379), ("queue-b", 6379)}
PRIVATE = {("192.168.1.1", 80), ("fd00::1", 80), ("169.254.1.1", 80), ("controller", 8001)}
PUBLIC = {("203.0.113.1", 443), ("2001:db8::1", 80)}
EVERYTHING = SERVERS | PRIVATE | PUBLIC | {("api", 8000), ("worker-b", 6379), ("s3", 3903)}
EVERYTHING |= {("search", 8002), ("scraper", 8003)}
A_WORKERS_NEEDS = PUBLIC | {("api", 8000), ("s3", 3900), ("queue-a", 6379)}


@pytest.fixture(scope="module")
def network():
    return Network()


def test_a_worker_reaches_what_it_needs_and_neither_mongodb_nor_another_run(network):
    assert network.reached_by("worker-a", EVERYTHING) == A_WORKERS_NEEDS


def test_only_the_platform_reaches_the_servers_and_they_reach_nothing(network):
    assert (
        network.reached_by("api", SERVERS) == network.reached_by("controller", SERVERS) == SERVERS
    )
    assert network.reached_by("stranger", SERVERS) == set()
    for server in ("mongodb", "s3", "queue-a"):
        assert network.reached_by(server, EVERYTHING - {("queue-a", 6379)}) == set()


def test_search_answers_only_the_api_and_reads_the_database_and_the_bucket(network):
    callers = [it for it in network.pods if network.reached_by(it, {("search", 8002)})]
    assert callers == ["api"]
    assert network.reached_by("search", SERVERS) == {("mongodb", 27017), ("s3", 3900)}


def test_the_scraper_answers_the_api_and_the_controller_and_reaches_only_the_web_and_the_api(
    network,
):
    callers = {it for it in network.pods if network.reached_by(it, {("scraper", 8003)})}
    assert callers == {"api", "controller"}
    assert network.reached_by("scraper", EVERYTHING) == PUBLIC | {("api", 8000)}


def test_the_scraper_reaches_a_model_server_that_is_named_and_the_api_a_searxng():
    model, searxng = ("192.168.1.1", 8080), ("192.168.1.2", 8080)
    rule = {"to": [{"ipBlock": {"cidr": "192.168.1.1/32"}}], "ports": [{"port": 8080}]}
    network = Network(networkPolicy={"scraperEgress": [rule]})
    assert network.reached_by("scraper", EVERYTHING | {model, searxng}) == PUBLIC | {
        model,
        ("api", 8000),
    }
    assert network.reached_by("api", {searxng}) == {searxng}
    assert network.reached_by("worker-a", {model, searxng}) == set()


def test_only_the_roles_that_use_s3_reach_what_hands_out_a_clouds_credentials(network):
    # Where EC2 and EKS Pod Identity answer. Nothing is sent: the rules are only worked out.
    sources = {(it, 80) for it in ("169.254.169.254", "169.254.170.23", "fd00:ec2::23")}
    needs = sources | {("203.0.113.1", 443), ("192.168.1.1", 443)}  # STS, public or private.
    for role in ("api", "controller", "search"):
        assert network.reached_by(role, needs) == needs
    for other in ("worker-a", "queue-a", "scraper", "mongodb", "s3"):
        assert network.reached_by(other, sources) == set()


def test_on_openshift_workers_and_the_scraper_reach_its_resolver_and_no_more(network):
    resolver = ("namespace openshift-dns", 5353)
    targets = EVERYTHING | {resolver, ("namespace other", 5353), ("namespace openshift-dns", 9154)}
    openshift = Network(apis=OPENSHIFT_APIS)
    for pod in ("worker-a", "scraper"):
        assert openshift.reached_by(pod, targets) - network.reached_by(pod, targets) == {resolver}


def test_opening_every_private_range_still_keeps_workers_from_mongodb_and_other_runs():
    network = Network(
        settings={"ALLOW_PRIVATE": ["10.0.0.0/8", "192.168.0.0/16"]},
        networkPolicy={"workerEgress": [{"to": [{"ipBlock": {"cidr": "fd00::/8"}}]}]},
    )
    opened = {("192.168.1.1", 80), ("fd00::1", 80), ("controller", 8001)}
    assert network.reached_by("worker-a", EVERYTHING) == A_WORKERS_NEEDS | opened
