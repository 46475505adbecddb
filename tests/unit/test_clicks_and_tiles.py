import json
import time

import pytest

from crawlyard.capture.browser.nonces import ServedText, asks_the_same
from crawlyard.urls.reading_posts import Post, is_graphql_query
from crawlyard.urls.tiles import find_iiif_pictures, find_pyramids


def post(path="/api", **fields):
    return Post.of(f"https://a.test{path}", json.dumps(fields).encode())


def rpc(method, call, value):
    return post(jsonrpc="2.0", id=call, method=method, params={"of": value})


@pytest.mark.parametrize(
    ("unasked", "clicked", "is_sent"),
    [
        (post(kind="news", page=1, nonce="a"), post(kind="news", page=2, nonce="b"), True),
        (post(kind="news"), post(kind="news", endCursor="c1"), True),
        (post(method="getTopic", topic="figs"), post(method="getTopic", topic="pears"), True),
        (post(method="getTopic", topic="figs"), post(method="pickTopic", topic="figs"), False),
        (post(id=7, nonce="a"), post(id=7, nonce="b"), False),
        (post(id=7), post(id=8), False),
        (post("/get-topic", id=7), post("/get-topic", id=8), True),
        (rpc("figures.get", "a", 2024), rpc("figures.get", "b", 2023), True),
        (rpc("list.close", "a", 1), rpc("list.close", "b", 2), False),
        (post("/view", id=7), post("/view", id=8), False),
        (post("/poll", answer=""), post("/poll", answer="yes"), False),
        (post("/getOrCreateCart", id=7), post("/getOrCreateCart", id=8), False),
        (post("/query", query="{ a }"), post("/query", query="mutation { b }"), False),
        (post(), post(size="XL"), False),
        (post(page=1), post("/other", page=2), False),
    ],
)
def test_a_post_passes_only_for_another_part_of_what_the_page_reads(unasked, clicked, is_sent):
    assert clicked.continues([unasked]) is is_sent


@pytest.mark.parametrize(
    ("body", "only_reads"),
    [
        ({"query": "query Q($a: Int) { items(after: $a) { mutation } }", "variables": {}}, True),
        ([{"query": "{ a }"}, {"query": '{ b(text: "} mutation {") }'}], True),
        ({"query": "# a query\nmutation { like }"}, False),
        ({"query": "fragment F on T { a }, mutation { like { ...F } }"}, False),
        ([{"query": "{ a }"}, {"query": "mutation { b }"}], False),
        ({"query": "DELETE FROM items"}, False),
        ({"operationName": "Items", "extensions": {"persistedQuery": {"sha256Hash": "ab"}}}, False),
    ],
)
def test_graphql_passes_only_with_the_text_of_queries(body, only_reads):
    assert is_graphql_query(json.dumps(body).encode()) is only_reads


@pytest.mark.parametrize(
    ("asked", "found", "is_same"),
    [
        ("page=1&_=1700000000001&callback=jq2", "page=1&_=1700000000000&callback=jq1", True),
        ("query=+{+a+}&after=c1", "query=%0A+%7B+a+%7D%0A&after=c1", True),
        ("page=2", "page=1", False),
        ("town=York", "town=", False),
        ("page=1&sort=name", "page=1", False),
    ],
)
def test_a_similar_url_stands_in_only_for_the_same_question(asked, found, is_same):
    assert asks_the_same(f"https://a.test/?{asked}", f"https://a.test/?{found}") is is_same


def test_only_made_up_values_are_left_out_of_the_index():
    made_up = f"nonce=abcdef&token=9f3a1c07be44d2e1&at={time.time() * 1000:.0f}&r=0.1234567890123"
    kept = "page=2&topic=plums&cursor=9f3a1c07be44&year=2024&code=item12345"
    assert ServedText().without_nonces(f"{made_up}&{kept}") == f"nonce=&token=&at=&r=&{kept}"


@pytest.mark.parametrize(
    "template",
    [
        "https://a.test/map7_files/{z}/{x}_{y}.jpg",
        "https://a.test/v2/{z}/{y}/{x}@2x.png",
        "https://a.test:8080/tile?x={x}&y={y}&zoom={z}",
    ],
)
def test_a_pyramid_is_found_from_a_zoom_into_its_middle(template):
    tiles = [(1, x, y) for x in (0, 1) for y in (0, 1)]
    tiles += [(3, x, y) for x in (3, 4, 5) for y in (3, 4)]
    (pyramid,) = find_pyramids(template.format(z=z, x=x, y=y) for z, x, y in tiles)
    level = {pyramid.url((2, x, y)) for x in range(4) for y in range(4)}
    assert level == {template.format(z=2, x=x, y=y) for x in range(4) for y in range(4)}


def test_dated_pictures_are_no_pyramid():
    days = [(year, month, day) for year in (2023, 2024) for month in (1, 2) for day in (1, 2, 3)]
    assert find_pyramids(f"https://a.test/{y}/{m}/{d}.jpg" for y, m, d in days) == []


def test_iiif_tiles_follow_the_viewers_spelling():
    base = "https://a.test/iiif/folio"
    (picture,) = find_iiif_pictures({f"{base}/info.json", f"{base}/0,0,512,300/512,/0/default.jpg"})
    info = {"width": 701, "height": 300, "tiles": [{"width": 512, "scaleFactors": [1, 2]}]}
    assert [it.removeprefix(base) for it in picture.tiles(info)] == [
        "/full/351,/0/default.jpg",
        "/0,0,512,300/512,/0/default.jpg",
        "/512,0,189,300/189,/0/default.jpg",
    ]
