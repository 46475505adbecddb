"""The samples were saved by LibreOffice."""

import io
import random
import re
import zipfile

import pytest

from tests.support.made_documents import sample
from tests.support.refusals import refusal

ROW = r"\| *Otter *\| *12 *\|"


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        *(
            (f"letter.{it}", rf"# River survey.*\*\*otters\*\* near the café.*{ROW}")
            for it in ("docx", "odt", "doc", "rtf")
        ),
        *((f"counts.{it}", ROW) for it in ("xlsx", "ods", "xls")),
        *((f"talk.{it}", "Otter numbers are rising") for it in ("pptx", "odp")),
    ],
)
async def test_it_becomes_markdown(read, name, pattern):
    document = await read(sample(name))
    assert re.search(pattern, document["markdown"], re.DOTALL)
    about = document["metadata"]
    assert (about["tool"], about["format"]) == ("office-text", name.partition(".")[2])


async def test_locked_and_cut_short(read):
    assert (await refusal(read(sample("locked.docx"))))[0] == "document_encrypted"
    for name in ("letter.docx", "counts.ods", "letter.doc"):
        assert (await refusal(read(sample(name)[:1500])))[0] == "document_corrupt"


async def test_a_package_that_begins_with_a_picture(read):
    saved = zipfile.ZipFile(io.BytesIO(sample("letter.docx")))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr("word/media/image1.png", random.Random(1).randbytes(5000))
        for name in saved.namelist():
            package.writestr(name, saved.read(name))
    assert "River survey" in (await read(file.getvalue()))["markdown"]
