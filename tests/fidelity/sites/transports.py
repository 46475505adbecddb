"""Content that comes some other way than by one GET for one URL."""

import base64
import hashlib
import json

from tests.fidelity.example import Example, No
from tests.fidelity.packages import WEB
from tests.fidelity.server import data, document
from tests.support.site import Reply

_WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # From RFC 6455.


def timetable(request):
    times = "<p>Ferries leave at nine.</p>"
    if request.handler.headers.get("HX-Request"):
        return Reply(times, headers={"Vary": "HX-Request"})
    return document("The whole timetable", times, Vary="HX-Request")


def events(request):
    request.handler.begin("text/event-stream", headers={"Cache-Control": "no-store"})
    for minute in (12, 40, 77):
        request.handler.wfile.write(f"id: {minute}\ndata: Goal in minute {minute}.\n\n".encode())
        request.server.closing.wait(0.5)
    while not request.server.closing.wait(10):
        request.handler.wfile.write(b": still here\n\n")


def socket(request):
    key = request.handler.headers.get("Sec-WebSocket-Key")
    if not key:
        return Reply("Upgrade required", 426)
    proof = base64.b64encode(hashlib.sha1((key + _WEBSOCKET_SALT).encode()).digest()).decode()
    headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": proof}
    request.handler.begin(None, status=101, headers=headers)
    message = json.dumps({"text": "Copper is at 412."}).encode()
    request.handler.wfile.write(bytes([0x81, len(message)]) + message)
    request.server.closing.wait()
    return None


vary = Example("vary", "Ferries", {"/timetable": timetable})
nonces = Example(
    "nonces", "A dashboard", {"/rpc": lambda it: data({"text": f"All about {it.json['topic']}."})}
)
web_worker = Example("web-worker", "Rainfall", {"/api/rain": data([120, 340, 77])})
service_worker = Example(
    "service-worker",
    "A phrase book",
    {
        r"/worker\.js": Reply((WEB / "service-worker.js").read_text(), mime="text/javascript"),
        r"/pack\.json": data({"greeting": "Good morning is bore da."}),
    },
)
event_stream = Example("event-stream", "The match", {"/events": events})
websocket = Example("websocket", "Prices", {"/socket": socket}, can_replay=False)


@vary.question("The URL gives a fragment to htmx")
def as_fragment(reader):
    reader.press("Show the times here")
    reader.sees("Ferries leave at nine.")
    if reader.can_see("The whole timetable"):
        raise No("the whole page came in place of the fragment")


@vary.question("The same URL gives a whole page to a link")
def as_page(reader):
    reader.press("Timetable")
    reader.sees("The whole timetable")


@nonces.question("Three POSTs to one URL, each with a new nonce, get their own answers")
def read_panels(reader):
    # Replay takes the most similar request, so one visit can come out right by chance.
    for _ in range(4):
        for topic in ("sales", "stock", "staff"):
            reader.sees(f"{topic}: All about {topic}.")
        reader.frame.goto(reader.frame.url)


@web_worker.question("What a web worker fetches and computes shows")
def read_total(reader):
    reader.sees("In all 537 mm.")


@service_worker.question("A response that the service worker makes shows")
def read_phrase(reader):
    reader.sees("Good morning is bore da.")


@event_stream.question("The events of the stream show")
def read_events(reader):
    reader.sees("Goal in minute 77.")


def admits_the_loss(evidence):
    problems = [it.get("problem") for it in evidence.crawl.pages()]
    if not any("websocket" in str(it).lower() for it in problems):
        raise No(f"no page's problem names the WebSocket: {problems}")
    if not evidence.crawl.info()["concerns"]:
        raise No("the crawl has no concern")


@websocket.question("The page has a problem, and the crawl a concern", inspect=admits_the_loss)
def read_price(reader):
    reader.sees("Copper is at 412.")
