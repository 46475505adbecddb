import json
import subprocess

from tests.support.client import CRAWLER, PASSWORD
from tests.support.instance import COMMAND, FOR_LOOPBACK_SITES, environment
from tests.support.sdk import article
from tests.support.site import Reply

ENVIRONMENT = environment(host_aliases=FOR_LOOPBACK_SITES["host_aliases"])
HERE = ("--allow-private", "127.0.0.1/32")


def scrape(*arguments):
    argv = [*COMMAND, "scrape", *map(str, arguments)]
    return subprocess.run(argv, env=ENVIRONMENT, capture_output=True, text=True)


def test_it_prints_a_page_without_a_server_and_without_control_characters(site):
    site.serve({"/": article("Otters")})
    site.serve({"/text": Reply("a\x1b[2J\x9b\x07\tb\r\n", mime="text/plain; charset=utf-8")})
    result = scrape(site.url(), *HERE)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("# Otters\n")
    assert "Menu" not in result.stdout
    assert scrape(site.url("/text"), *HERE).stdout == "a[2J\tb\n"


def test_a_failure_is_one_sentence_and_leaves_the_output_alone(site, tmp_path):
    site.serve({"/gone": Reply("Gone", 410)})
    output = tmp_path / "page.md"
    output.write_text("earlier")
    for options, words in (((), "--allow-private 127.0.0.1/32"), (HERE, "status 410")):
        result = scrape(site.url("/gone"), "-o", output, *options)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert words in result.stderr
    assert [it.read_text() for it in tmp_path.iterdir()] == ["earlier"]


def test_a_member_scrapes_through_a_server(org, site, tmp_path):
    login = ("--server", org.server, "--email", org.new_member(CRAWLER).email)
    url, output = site.serve({"/": article("Otters")}), tmp_path / "page.json"
    result = scrape(url, "--whole-page", "--json", "-o", output, *login, "--password", PASSWORD)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    document = json.loads(output.read_text())
    assert (set(document), document["metadata"]["sourceURL"]) == ({"markdown", "metadata"}, url)
    assert "Menu" in document["markdown"]
