"""Builds the behaviours for particular sites that a run's pages get."""

from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.navigator import Navigator
from crawlyard.protocol.messages import RunSpec
from crawlyard.worker.heartbeat import HeartbeatLoop
from crawlyard.worker.outbox import Outbox


def site_behaviours(
    spec: RunSpec, unrecorded: Navigator, outbox: Outbox, heartbeats: HeartbeatLoop
) -> SiteBehaviours:
    return SiteBehaviours()
