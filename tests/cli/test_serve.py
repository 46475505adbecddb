import json
import re
import socket
import subprocess
from contextlib import closing

import pytest

from crawlyard.localstack.ports import free_port
from tests.support.client import Client, ok
from tests.support.instance import ADMIN_EMAIL, COMMAND, Instance, environment


def failure(*arguments, **settings):
    """What a command that must fail says, which must be one line."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    return result.stderr


def test_a_taken_port(stack, tmp_path):
    port = stack.url.rpartition(":")[2]
    said = failure("serve", "--data-dir", tmp_path, "--port", port)
    assert f"Port {port} on 127.0.0.1 is already in use" in said


def test_a_data_directory_in_use(stack):
    said = failure("serve", "--data-dir", stack.data_dir, "--port", 0)
    assert f"in use by another Crawlyard (process {stack.process.pid})" in said


@pytest.mark.parametrize(
    ("setting", "url"),
    [("mongo_url", "mongodb://me:secret@{}/db"), ("s3_url", "http://me:secret@{}/bucket")],
)
def test_an_unreachable_server(stack, tmp_path, setting, url):
    with closing(socket.socket()) as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unlistening.getsockname()[1]}"
        settings = stack.server_settings | {setting: url.format(address)}
        said = failure("serve", "--data-dir", tmp_path, "--port", 0, **settings)
    assert f"at {address} cannot be reached" in said
    assert "secret" not in said


def test_bad_settings_are_named(stack, tmp_path):
    serve = ("serve", "--data-dir", tmp_path, "--port", 0)
    assert "CRAWLYARD_HOST_RATE" in failure(*serve, host_rate="fast")
    assert "--allow-private takes" in failure(*serve, "--allow-private", "lan")
    assert "CRAWLYARD_SECRET_KEY" in failure(*serve, **stack.server_settings, secret_key="k" * 32)


def test_first_start_restart_with_moved_ports_and_a_newer_schema(tmp_path, stack):
    """The shared stack runs all the while, beside this one."""
    with Instance(tmp_path, admin_password=None) as own:
        password = re.search(r"Password: (\S+)", own.output)[1]
        org_id = Client.log_in(own.url, ADMIN_EMAIL, password).new_org().id
        own.stop()
        credentials = own.data_dir / "credentials.json"
        assert credentials.stat().st_mode & 0o777 == 0o600
        assert password not in credentials.read_text()

        ports = json.loads(credentials.read_text())
        with (
            socket.create_server(("127.0.0.1", int(ports["mongodb_port"]))),
            socket.create_server(("127.0.0.1", int(ports["s3_port"]))),
        ):
            own.start("--replay-port", str(replay_port := free_port()))
        with Client(f"http://127.0.0.1:{replay_port}") as replay:
            assert replay.get("/settings").status_code == 404
            host = {"Host": f"{org_id}.localhost:{replay_port}"}
            assert replay.get(f"{replay.server}/replay/", headers=host).status_code == 200
            policy = replay.get(own.url).headers["Content-Security-Policy"]
            assert f"frame-src http://*.localhost:{replay_port}" in policy
        assert "Password" not in own.output
        assert Client.log_in(own.url, ADMIN_EMAIL, password).within(org_id).info()["id"] == org_id
        assert org_id not in [it["id"] for it in ok(stack.admin().get("/orgs"))["items"]]

        with own.database() as database:
            database.meta.update_one({"_id": "schema"}, {"$inc": {"version": 1}})
        assert "install a newer release" in failure("api", "--port", 0, **own.server_settings)


def test_doctor_reports_what_works_and_how_to_get_the_rest(stack, tmp_path):
    def doctor(**settings):
        env = environment(data_dir=tmp_path, **settings)
        result = subprocess.run([*COMMAND, "doctor"], env=env, capture_output=True, text=True)
        return result.returncode, " ".join(result.stdout.split())

    status, said = doctor()
    assert (status, "ok MongoDB db version v8" in said) == (0, True)
    status, said = doctor(cache_dir=tmp_path / "empty")
    assert (status, said.count("not installed yet")) == (0, 3)
    status, said = doctor(s3_url=stack.server_settings["s3_url"].replace("/crawlyard", "/other"))
    assert (status, "problem S3" in said) == (1, True)
