"""Reads the text in a picture, or in each page of a TIFF, with tesseract."""

from typing import Any

from PIL import Image, ImageOps

from crawlyard.documents.child_protocol import Output, ToolRequest, corrupt, too_costly
from crawlyard.documents.engines import tesseract


def run(request: ToolRequest, output: Output) -> None:
    language = tesseract.language_for(request.language)
    try:
        image = Image.open(request.path, formats=[request.format.upper()])
        # Only a TIFF's frames are pages. Those of an animation are not.
        count = getattr(image, "n_frames", 1) if request.format == "tiff" else 1
        output.facts(language=language, totalPages=count)
        for number in range(1, min(count, request.last_page) + 1):
            image.seek(number - 1)
            output.page(number, "ocr", tesseract.recognise(_as_seen(image), language))
    except Image.DecompressionBombError:
        raise too_costly() from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise corrupt() from None


def probe(_: ToolRequest) -> dict[str, Any]:
    tesseract.check_sample()
    return {"languages": tesseract.languages()}


def _as_seen(image: Image.Image) -> Image.Image:
    """The image the right way up, on white, and no larger than can be read."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip its 16 bits, and not scale them.
        image = image.convert("I").point(lambda it: it / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    scale = min(tesseract.scale_to_fit(*image.size), 1)
    return ImageOps.scale(image.convert("L"), scale)
