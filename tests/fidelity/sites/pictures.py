"""Lightboxes, carousels and pictures that zoom."""

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup, picture
from tests.support.site import Reply

WIDTH, HEIGHT, TILE = 4096, 3072, 256
DZI_DEEPEST = 12
_DZI = (
    '<?xml version="1.0"?><Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="jpg" '
    f'Overlap="0" TileSize="{TILE}"><Size Width="{WIDTH}" Height="{HEIGHT}"/></Image>'
)
NOT_FOUND = Reply("No such tile", 404)


def tile(name, shrunk, column, row):
    """Of the picture at 1/`shrunk` of its size. Each level has a colour of its own."""
    width = min(TILE, -(-WIDTH // shrunk) - column * TILE)
    height = min(TILE, -(-HEIGHT // shrunk) - row * TILE)
    return picture(f"{name}-{shrunk}", width, height) if min(width, height) > 0 else NOT_FOUND


def dzi_tile(request):
    level, column, row = map(int, request.parts)
    if level > DZI_DEEPEST:
        return NOT_FOUND
    return tile("chart", 2 ** (DZI_DEEPEST - level), column, row)


def map_tile(request):
    zoom, column, row = map(int, request.parts)
    return tile("map", 2 ** (3 - zoom), column, row) if zoom <= 3 else NOT_FOUND


def iiif_info(request):
    return data(
        {
            "@context": "http://iiif.io/api/image/3/context.json",
            "id": request.server.url("/iiif/folio"),
            "type": "ImageService3",
            "protocol": "http://iiif.io/api/image",
            "profile": "level1",
            "width": WIDTH,
            "height": HEIGHT,
            "tiles": [{"width": 512, "scaleFactors": [1, 2, 4, 8]}],
        }
    )


def iiif_tile(request):
    across, down, width, height = request.parts
    across, down, width = int(across or WIDTH), int(down or HEIGHT), int(width)
    return picture(f"folio-{round(across / width)}", width, height or down * width // across)


lightboxes = Example(
    "lightboxes", "An album", {"/prints": document("Prints", markup("lightboxes-prints"))}
)
carousels = Example("carousels", "Houses for sale")
openseadragon = Example(
    "openseadragon",
    "A sea chart",
    {
        r"/chart\.dzi": Reply(_DZI, mime="application/xml"),
        r"/chart_files/(\d+)/(\d+)_(\d+)\.jpg": dzi_tile,
        "/folio": document("A manuscript", markup("openseadragon-folio")),
        r"/iiif/folio/info\.json": iiif_info,
        r"/iiif/folio/(?:full|\d+,\d+,(\d+),(\d+))/(\d+),(\d*)/0/default\.jpg": iiif_tile,
    },
)
leaflet = Example("leaflet", "A town plan", {r"/tiles/(\d+)/(\d+)/(\d+)\.jpg": map_tile})


@lightboxes.question("PhotoSwipe shows the large picture of a thumbnail")
def enlarge(reader):
    reader.click("#album a >> nth=1")
    reader.sees_picture("large-2", share=0.3)


@lightboxes.question("GLightbox goes on to large pictures that have no thumbnail", "/prints")
def leaf_through(reader):
    reader.click("#cover")
    for number in range(1, 5):
        reader.sees_picture(f"print-{number}", share=0.3)
        reader.page.keyboard.press("ArrowRight")
    reader.sees_picture("print-5", share=0.3)


def slide(reader, carousel, arrow, name):
    for number in range(1, 7):
        reader.point(carousel)
        reader.sees_picture(f"{name}-{number}", carousel, 0.9)
        if number < 6:
            reader.click(arrow)


@carousels.question("Swiper shows each of its virtual slides")
def swipe(reader):
    slide(reader, ".swiper", ".swiper-button-next", "house")


@carousels.question("Splide shows each of its lazy slides")
def step(reader):
    slide(reader, ".splide", ".splide__arrow--next", "garden")


def zoom(reader, name, across, down):
    """By the wheel, which keeps the place under the mouse where it is."""
    reader.find("#viewer canvas, #viewer .leaflet-tile")
    reader.point("#viewer", across, down)
    reader.sees_picture(f"{name}-1", "#viewer", 0.96, lambda: reader.page.mouse.wheel(0, -240))


@openseadragon.question("The DZI picture is sharp at full zoom, in its centre")
def zoom_chart(reader):
    zoom(reader, "chart", 0.5, 0.5)


@openseadragon.question("The DZI picture is sharp at full zoom, near a corner")
def zoom_chart_corner(reader):
    zoom(reader, "chart", 0.85, 0.8)


@openseadragon.question("The IIIF picture is sharp at full zoom, near a corner", "/folio")
def zoom_folio(reader):
    zoom(reader, "folio", 0.15, 0.8)


@leaflet.question("The map has its tiles at full zoom, in its centre")
def zoom_map(reader):
    zoom(reader, "map", 0.5, 0.5)


@leaflet.question("The map has its tiles at full zoom, near a corner")
def zoom_map_corner(reader):
    zoom(reader, "map", 0.8, 0.25)
