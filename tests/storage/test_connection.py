"""How the URL, the environment and the server decide where requests go."""

from contextlib import closing

import pytest

from crawlyard.errors import SetupError
from crawlyard.storage import multipart
from crawlyard.storage.objects import ObjectStore
from crawlyard.storage.s3_url import read_s3_url
from tests.support.s3_servers import garage
from tests.support.site import Reply


@pytest.fixture(autouse=True)
def no_aws_account(monkeypatch, tmp_path):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "PROFILE", "WEB_IDENTITY_TOKEN_FILE"):
        monkeypatch.delenv(f"AWS_{name}", raising=False)
    for name in ("RELATIVE_URI", "FULL_URI"):
        monkeypatch.delenv(f"AWS_CONTAINER_CREDENTIALS_{name}", raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))


async def check(url, ca_bundle=None):
    with closing(ObjectStore(url, ca_bundle)) as objects:
        await objects.check()
        return await objects.upload_url("key")


@pytest.mark.parametrize("secret", ["a/b+c=", "a%2Fb%2Bc%3D"])
def test_a_secret_may_be_pasted_as_it_is(secret):
    url = read_s3_url(f"https://KEY:{secret}@[::1]:9000/bucket/a/b/?region=auto\n")
    assert (url.login, url.endpoint, url.region) == (("KEY", "a/b+c="), "[::1]:9000", "auto")
    assert (url.bucket, url.prefix) == ("bucket", "a/b/")


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("https://host/bucket", "credentials=chain"),
        ("https://KEY:hidden@host/bucket?credentials=chain", "must look like"),
        ("https://KEY:hidden@host/", "must look like"),
        ("s3://bucket", "must look like"),
        ("https://KEY:hidden@host/bucket?regoin=x", "only the options"),
        ("https://host/bucket?credentials=role", "only the options"),
        ("https://KEY:hidden@host/bucket?region=no%20such", "no such"),
    ],
)
def test_a_wrong_url_is_explained(url, said):
    with pytest.raises(SetupError, match=said) as raised:
        ObjectStore(url)
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "region", "moved"),
    [
        ("s3.amazonaws.com", "us-east-1", "s3.eu-north-1.amazonaws.com"),
        ("s3.us-west-2.amazonaws.com", "us-west-2", "s3.eu-north-1.amazonaws.com"),
        ("s3-us-west-2.amazonaws.com", "us-west-2", "s3.eu-north-1.amazonaws.com"),
        ("s3-fips.us-west-2.amazonaws.com", "us-west-2", "s3-fips.eu-north-1.amazonaws.com"),
        ("s3.example.org", "us-east-1", "s3.example.org"),
    ],
)
def test_aws_has_a_host_for_each_region(host, region, moved):
    url = read_s3_url(f"https://{host}/bucket?credentials=chain")
    assert (url.region, url.in_region("eu-north-1").host) == (region, moved)


async def test_upload_urls_are_signed_for_the_region_that_a_redirect_names(site):
    def bucket(asked):
        if "/eu-north-1/" in asked.headers["Authorization"]:
            return Reply("<ListBucketResult/>")
        moved = "<Error><Code>PermanentRedirect</Code></Error>"
        return Reply(moved, 301, headers={"x-amz-bucket-region": "eu-north-1"})

    site.fallback = bucket
    assert "%2Feu-north-1%2F" in await check(site.url("/bucket", "key:secret@127.0.0.1"))


async def test_the_shell_does_not_divert_a_url_that_has_a_key(stack, site, monkeypatch, tmp_path):
    url = garage(stack).url
    (tmp_path / "config").write_text("not a config file")
    shell = {"AWS_PROFILE": "absent", "AWS_USE_FIPS_ENDPOINT": "true", "AWS_SESSION_TOKEN": "x"}
    proxy = site.url("", "127.0.0.1")
    shell |= {"http_proxy": proxy, "HTTP_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}
    for name, value in {**shell, "AWS_ENDPOINT_URL": proxy}.items():
        monkeypatch.setenv(name, value)
    assert "%2Fgarage%2F" in await check(url)
    assert site.requests == []


async def test_the_credential_chain(stack, monkeypatch):
    own = read_s3_url(garage(stack).url)
    url = f"{own.origin}/{own.bucket}?credentials=chain"
    with closing(ObjectStore(url)) as objects:
        with pytest.raises(SetupError, match="the credential chain gives none"):
            await objects.check()
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", own.login[0])
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", own.login[1])
        await objects.check()  # As a role does that waits to start.
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(SetupError, match=r"refuses access \(403 .*Its bucket is crawlyard"):
        await check(url)
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(SetupError, match=r"profile \(absent\) could not be found"):
        await check(url)


async def test_a_private_authority_must_be_named(server):
    with pytest.raises(SetupError, match="not trusted; see CRAWLYARD_CA_BUNDLE"):
        await check(server.url)
    assert (await check(server.url, server.settings["ca_bundle"])).startswith("https://")


@pytest.mark.parametrize(
    ("total", "expected", "sizes"),
    [
        (0, 0, []),
        (16, 0, [8, 8]),
        (35, 0, [8, 8, 8, 8, 3]),
        (100, 100, [20] * 5),
        (400, 0, [8] * 10 + [256, 64]),
    ],
)
def test_parts_are_equal_unless_a_file_outgrows_its_plan(monkeypatch, total, expected, sizes):
    monkeypatch.setattr(multipart, "PART_BYTES", 8)
    monkeypatch.setattr(multipart, "PLANNED_PARTS", 10)
    data = bytes(at % 251 for at in range(total))
    for step in (1, 7, 8, 50):
        chunks = (data[at : at + step] for at in range(0, total, step))
        parts = list(multipart.in_parts(chunks, expected))
        assert ([len(it) for it in parts], b"".join(parts)) == (sizes, data)
