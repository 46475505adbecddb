import os
import signal
import subprocess

import psutil
import pytest

from tests.support.archives import Download, Wacz
from tests.support.client import CRAWLER, PASSWORD
from tests.support.instance import COMMAND, FOR_LOOPBACK_SITES, all_gone, environment
from tests.support.site import Reply, page

ENVIRONMENT = environment(host_aliases=FOR_LOOPBACK_SITES["host_aliases"], host_rate=0)


def crawl(*arguments):
    argv = [*COMMAND, "crawl", *map(str, arguments)]
    return subprocess.run(argv, env=ENVIRONMENT, capture_output=True, text=True)


def test_ctrl_c_stops_a_private_stack_and_still_writes_what_was_captured(site, tmp_path):
    site.serve_pages(1000)
    site.delay = 0.05
    gate = site.hold("/page/0030")
    argv = [*COMMAND, "crawl", site.url(), "-o", "out.wacz", "--allow-private", "127.0.0.1/32"]
    with subprocess.Popen(
        argv,
        env=ENVIRONMENT,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as command:
        gate.wait_until_reached()
        processes = psutil.Process(command.pid).children(recursive=True)
        os.killpg(command.pid, signal.SIGINT)
        said = command.communicate(timeout=90)[0]
    assert (command.returncode, all_gone(processes)) == (0, True)
    assert [it.name for it in tmp_path.iterdir()] == ["out.wacz"]
    wacz = Wacz((tmp_path / "out.wacz").read_bytes())
    assert 25 < len(wacz.pages) < 1000
    assert f"{len(wacz.pages)} pages captured" in said
    wacz.validate(tmp_path)


def test_a_private_address_fails_and_names_the_flag(site, tmp_path):
    (tmp_path / "out.wacz").write_text("earlier")
    result = crawl(site.serve({"/": page()}), "-o", tmp_path / "out.wacz")
    assert (result.returncode, site.requests) == (1, [])
    assert "--allow-private 127.0.0.1/32" in result.stderr
    assert (tmp_path / "out.wacz").read_text() == "earlier"


def on_server(stack, org, output):
    member = org.new_member(CRAWLER)
    return "--server", stack.url, "--email", member.email, "--password", PASSWORD, "-o", output


def test_a_site_that_blocks_ends_the_command_with_what_was_captured(stack, org, site, tmp_path):
    site.fallback = lambda _: page("/next") if not site.requests[1:] else Reply("No", 403)
    result = crawl(site.url(), *on_server(stack, org, tmp_path / "o.wacz"))
    assert (result.returncode, "Blocked: " in result.stderr) == (1, True)
    assert Download((tmp_path / "o.wacz").read_bytes()).page_urls == [site.url()]


def test_include_alone_narrows_the_crawl(stack, org, site, tmp_path):
    site.fallback = page("/blog/one", "/shop")
    result = crawl(site.url(), "--include", "/blog/", *on_server(stack, org, tmp_path / "o.wacz"))
    assert (result.returncode, site.hits("/blog/one"), site.hits("/shop")) == (0, 1, 0)


def test_with_a_server_and_a_seed_file(stack, org, site, tmp_path):
    site.serve_pages(5)
    seeds = tmp_path / "seeds.csv"
    seeds.write_text(f"url\r\n{site.url('/page/0001')}\r\n", encoding="utf-16")
    login = (
        "--server",
        stack.url,
        "--email",
        org.new_member(CRAWLER).email,
        "-o",
        tmp_path / "o.wacz",
    )

    refused = crawl(site.url(), *login, "--password", "wrong-password")
    assert (refused.returncode, "password is wrong" in refused.stderr) == (1, True)

    result = crawl(site.url(), "--seeds", seeds, "--scope", "page", *login, "--password", PASSWORD)
    assert result.returncode == 0, result.stderr
    assert "line 1: rejected 'url'" in result.stderr
    wacz = Wacz((tmp_path / "o.wacz").read_bytes())
    assert wacz.manifest["profile"] == "data-package"
    assert sorted(it["url"] for it in wacz.pages) == [site.url(), site.url("/page/0001")]

    missing = crawl(site.url("/missing"), *login, "--password", PASSWORD)
    assert (missing.returncode, "HTTP status 404" in missing.stderr) == (1, True)
    assert "with 1 concern" in missing.stdout
    assert f"1 page did not load. HTTP status 404.\n    {site.url('/missing')}" in missing.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.test"], "must start with http"),
        ([], "Give a URL"),
        (["--seeds", "/no/such/file"], "Cannot read the seed file"),
        (["http://a.test/", "--exclude", "("], "exclude is not a valid regex"),
        (["http://a.test/", "-o", "/no/such/folder/x.wacz"], "Cannot write"),
        (["http://a.test/", "--server", "http://a.test"], "--server needs --email"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_anything_starts(tmp_path, arguments, cause):
    result = crawl("-o", tmp_path / "out.wacz", *arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []
