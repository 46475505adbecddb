"""The browser lane as an ordinary user has it: in Chromium's sandbox, or refused one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from crawlyard.capture.browser.program import browser_spec
from crawlyard.settings import Settings
from tests.support.client import refusal
from tests.support.instance import COMMAND, FOR_LOOPBACK_SITES, Instance, environment
from tests.support.modern_site import html, script
from tests.support.ordinary_user import as_ordinary_user, without_user_namespaces
from tests.support.waiting import eventually

UBUNTU = "kernel.apparmor_restrict_unprivileged_userns=1"
SCRIPTED = {"/": html("<script src=/a.js></script>"), "/a.js": script("document.write('Ran')")}


def run(argv, variables=None, **settings):
    env = environment(**FOR_LOOPBACK_SITES, **settings) | (variables or {})
    return subprocess.run(argv, env=env, capture_output=True, text=True)


def scraping(site):
    return [*COMMAND, "scrape", "--renderer", "browser", site.serve(SCRIPTED)]


def status_of(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (it.partition(":") for it in lines)}


def test_an_ordinary_users_crawl_renders_in_the_sandbox(site, tmp_path):
    gate = site.hold("/a.js")
    with Instance(tmp_path, as_ordinary_user(*COMMAND)) as stack:
        crawl = stack.admin().new_org().start(site.serve(SCRIPTED), renderer="browser")
        gate.wait_until_reached()
        worker = status_of(stack.workers(crawl.id)[0])
        assert int(worker["CapEff"][0], 16) == 0

        def is_confined(renderer):
            status = status_of(renderer)
            has_own_pids = len(status["NSpid"]) > len(worker["NSpid"])
            return has_own_pids and status["Seccomp"] == ["2"]

        assert not stack.processes("--no-sandbox")
        eventually(lambda: (it := stack.processes("--type=renderer")) and all(map(is_confined, it)))
        gate.release()
        (kept,) = crawl.wait().download().pages
        assert kept["text"] == "Ran"
    assert "sandbox" not in stack.output.replace(str(tmp_path), "")


def test_where_apparmor_refuses_the_sandbox_each_use_says_what_to_do(site, tmp_path):
    advice = "AppArmor gives no user namespace"
    with Instance(tmp_path, without_user_namespaces(*COMMAND, sysctl=UBUNTU)) as stack:
        org = stack.admin().new_org()
        crawl = org.crawl(site.serve(SCRIPTED), renderer="browser")
        (kept,) = crawl.pages()
        assert (kept["status"], kept["lane"], site.hits("/")) == (200, "http", 1)
        assert advice in kept["problem"]
        assert advice in crawl.errors()[0]["message"]

        scraped = org.post("/scrape", json={"url": site.url(), "renderer": "browser"})
        assert refusal(scraped) == (422, "browser_failed")
        opened = org.post("/profiles/browser", json={"url": site.url()})
        assert refusal(opened) == (400, "renderer_unavailable")
        assert all(advice in it.json()["message"] for it in (scraped, opened))
        eventually(lambda: advice in stack.output)


@pytest.mark.outside
def test_doctor_prints_a_profile_for_the_real_path_of_the_program(tmp_path):
    real = tmp_path / "my {browsers}" / "chromium"
    real.parent.mkdir()
    real.write_text(f'#!/bin/sh\nexec "{browser_spec(Settings()).program}" "$@"\n')
    real.chmod(0o755)
    (link := tmp_path / "link").symlink_to(real)
    doctor = without_user_namespaces(*COMMAND, "doctor", sysctl=UBUNTU)
    done = run(doctor, chromium=link, data_dir=tmp_path)
    assert (done.returncode, "problem  Browser" in done.stdout) == (1, True)
    commands = done.stdout.split("\n\n")[1]
    # Pasted into a shell whose sudo only shows what it is given.
    shown = run(["sh", "-ec", f'sudo() {{ echo "$@"; [ "$1" != tee ] || cat; }}\n{commands}'])
    assert shown.stdout.splitlines() == [
        "tee /etc/apparmor.d/crawlyard-chromium",
        "abi <abi/4.0>,",
        rf'profile crawlyard-chromium "{tmp_path}/my \{{browsers\}}/chromium" flags=(unconfined) {{',
        "  userns,",
        "}",
        "apparmor_parser --replace /etc/apparmor.d/crawlyard-chromium",
    ]


@pytest.mark.outside
@pytest.mark.parametrize(
    ("sysctl", "advice"),
    [
        ("kernel.unprivileged_userns_clone=0", "sysctl kernel.unprivileged_userns_clone=1"),
        ("user.max_user_namespaces=0", "sysctl user.max_user_namespaces="),
        ("", "Allow that in the container"),
    ],
)
def test_each_other_cause_has_its_own_remedy(site, sysctl, advice):
    done = run(without_user_namespaces(*scraping(site), sysctl=sysctl))
    assert (done.returncode, done.stdout, site.hits("/a.js")) == (1, "", 0)
    assert advice in done.stderr
    assert "AppArmor" not in done.stderr


@pytest.mark.outside
def test_only_the_setting_lets_chromium_go_without_and_doctor_then_says_so(site, tmp_path):
    done = run(without_user_namespaces(*scraping(site), sysctl=UBUNTU), chromium_sandbox=False)
    assert (done.returncode, done.stdout.strip()) == (0, "Ran")
    said = run(as_ordinary_user(*COMMAND, "doctor"), chromium_sandbox=False, data_dir=tmp_path)
    assert "without its sandbox: CRAWLYARD_CHROMIUM_SANDBOX is false" in said.stdout


@pytest.mark.outside
@pytest.mark.skipif(os.geteuid() != 0, reason="Chromium asks that its user own the program")
def test_chromium_is_told_of_a_setuid_helper_that_the_operator_names(site):
    helper = {"CHROME_DEVEL_SANDBOX": shutil.which("true")}
    done = run(without_user_namespaces(*scraping(site), sysctl=UBUNTU), helper)
    assert f"{helper['CHROME_DEVEL_SANDBOX']} is owned by root and has mode 4755" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="it is about root")
def test_root_is_told_that_it_gets_no_sandbox(stack):
    eventually(lambda: "Warning: Chromium runs without its sandbox" in stack.output)
