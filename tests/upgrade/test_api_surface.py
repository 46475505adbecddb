import copy

from crawlyard.api.app import describe_api
from tests.upgrade.api_surface import lost, offered, promised, surface


def test_the_api_keeps_all_that_it_has_offered():
    now = offered()
    assert lost(promised(), now) == []
    assert lost(now, promised()) == [], "`make client` adds these to the promised ones"


def test_a_lost_route_parameter_and_field_are_noticed():
    document = copy.deepcopy(describe_api())
    del document["paths"]["/api/settings"]
    parameters = document["paths"]["/api/orgs/{oid}/search"]["get"]["parameters"]
    parameters[:] = [it for it in parameters if it["name"] != "crawlId"]
    del document["components"]["schemas"]["SearchHit"]["properties"]["snippet"]
    assert lost(surface(describe_api()), surface(document)) == [
        "GET /api/settings",
        "GET /api/orgs/{oid}/search query.crawlId",
        "GET /api/orgs/{oid}/search reply.items.snippet",
    ]
