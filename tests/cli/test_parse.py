import json
import subprocess

from tests.support.instance import COMMAND, environment
from tests.support.made_documents import SAMPLES, line, pdf


def parse(*arguments):
    argv = [*COMMAND, "parse", *map(str, arguments)]
    return subprocess.run(argv, env=environment(), capture_output=True, text=True)


def test_it_prints_text_or_json(tmp_path):
    result = parse(SAMPLES / "letter.odt")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("# River survey")
    (file := tmp_path / "-two pages").write_bytes(pdf(line("One"), line("Two")))
    result = parse(file, "--max-pages", 1, "--json", "-o", tmp_path / "out.json")
    assert "beyond the limit: 1" in result.stderr
    assert json.loads((tmp_path / "out.json").read_text())["markdown"] == "One"


def test_a_failure_is_one_sentence(tmp_path):
    for arguments, words in (
        ([SAMPLES / "locked.pdf"], "password"),
        ([SAMPLES / "make.sh"], "is not a PDF"),
        ([tmp_path / "none"], "No such file"),
        ([SAMPLES / "speech.opus"], "CRAWLYARD_SPEECH_MODELS"),
    ):
        result = parse(*arguments)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert words in result.stderr
