"""Every setting, read from environment variables that start with CRAWLYARD_."""

import os
import shutil
import ssl
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from crawlyard.errors import SetupError

PREFIX = "CRAWLYARD_"


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    parts = _split(value)
    if not all("=" in part for part in parts):
        raise ValueError("expected NAME=VALUE pairs with commas between them")
    return dict(part.split("=", 1) for part in parts)


def _smtp_url(url: SecretStr) -> SecretStr:
    parts = urlsplit(url.get_secret_value())
    try:
        usable = parts.scheme in ("smtp", "smtps") and parts.hostname and parts.port != 0
    except ValueError:  # Its message could quote part of the password.
        usable = False
    if not usable:
        raise ValueError("expected smtp://[USER:PASSWORD@]HOST[:PORT], or smtps://")
    return url


def _certificates(path: Path) -> Path:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ValueError("expected a readable file of certificates in PEM") from None
    return path


def _program(name: str) -> str:
    if name != "none" and not shutil.which(name):
        raise ValueError("expected a program that can be run, or `none`")
    return name


def _proxy(entry: SecretStr) -> SecretStr:
    name, _, url = entry.get_secret_value().partition("=")
    try:
        parts = urlsplit(url)
        usable = (
            parts.scheme in ("http", "socks5")
            and parts.hostname
            and parts.port
            and parts.path in ("", "/")
        )
    except ValueError:  # Its message could quote part of the password.
        usable = False
    if not (usable and name.replace("-", "_").isidentifier()):
        raise ValueError("expected NAME=http://[USER:PASSWORD@]HOST:PORT, or socks5://")
    return entry


def _bearer_token(key: SecretStr) -> SecretStr:
    if not all("!" <= it <= "~" for it in key.get_secret_value()):
        raise ValueError("expected ASCII without spaces or line breaks")
    return key


Network = Annotated[str, AfterValidator(lambda text: str(ip_network(text, strict=False)))]
Address = Annotated[str, AfterValidator(lambda text: str(ip_address(text)))]
KubernetesName = Annotated[str, Field(pattern=r"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")]
ModelSource = Annotated[str, Field(pattern=r"^(/.+|[\w.-]+/[\w.-]+)$")]
Commas = BeforeValidator(_split)


class Settings(BaseSettings):
    """What an operator has chosen for a deployment. The docs describe each field."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    admin_email: str = Field("admin@example.com", pattern=r"^[^@\s]+@[^@\s]+$")
    admin_password: SecretStr | None = Field(None, min_length=8, max_length=64)
    secret_key: SecretStr | None = Field(None, min_length=32)
    registration_enabled: bool = False
    metrics_token: SecretStr | None = Field(None, min_length=16)
    token_lifetime_minutes: int = Field(1440, ge=1)
    file_url_lifetime_seconds: int = Field(6 * 3600, ge=1, le=7 * 86400)

    mongo_url: SecretStr | None = None
    s3_url: SecretStr | None = None
    internal_url: str = "http://127.0.0.1:8000"
    search_url: str | None = Field(None, pattern=r"^https?://[^/\s@]+/?$")
    scraper_url: str | None = Field(None, pattern=r"^https?://[^/\s@]+/?$")
    scraper_token: SecretStr | None = Field(None, min_length=16)
    searxng_url: str | None = Field(None, pattern=r"^https?://[^/\s@?#]+(/[^\s?#]*)?$")
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+\S*$")
    replay_url: str | None = Field(None, pattern=r"^https?://(\*\.)?[A-Za-z0-9.-]+(:\d{1,5})?/?$")
    smtp_url: Annotated[SecretStr, AfterValidator(_smtp_url)] | None = None
    mail_from: str = Field("crawlyard@localhost", pattern=r"^[^\r\n]*@[^\r\n]+$")
    cache_dir: Path | None = None
    scratch_dir: Path | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    start_wait_seconds: int = Field(0, ge=0)

    kubernetes_release: KubernetesName | None = None
    kubernetes_namespace: KubernetesName = "default"
    crawler_channels: Annotated[dict[str, str], NoDecode, BeforeValidator(_pairs)] = {}

    allow_private: Annotated[list[Network], NoDecode, Commas] = []
    platform_endpoints: Annotated[list[str], NoDecode, Commas] = []
    host_aliases: Annotated[dict[str, Address], NoDecode, BeforeValidator(_pairs)] = {}
    ca_bundle: Annotated[FilePath, AfterValidator(_certificates)] | None = None
    proxies: Annotated[list[Annotated[SecretStr, AfterValidator(_proxy)]], NoDecode, Commas] = []

    chromium: Annotated[str, AfterValidator(_program)] | None = None
    chromium_sandbox: bool = True
    ad_hosts: FilePath | None = None
    min_qa_crawler_version: str | None = Field(None, pattern=r"^\d{1,9}(\.\d{1,9}){0,2}$")

    llm_url: str | None = Field(None, pattern=r"^https?://[^/\s@?#]+(/[^\s?#]*)?$")
    llm_model: str | None = None
    llm_key: Annotated[SecretStr, AfterValidator(_bearer_token)] | None = None
    llm_concurrency: int = Field(4, ge=2, le=100)
    llm_input_characters: int = Field(60_000, ge=500, le=4_000_000)

    max_document_bytes: int = Field(256 * 2**20, ge=1024)
    speech_models: Annotated[list[ModelSource], NoDecode, Commas] = []
    model_dir: Path | None = None

    host_concurrency: int = Field(4, ge=1)
    host_rate: float = Field(10, ge=0)
    max_pages_per_crawl: int = Field(0, ge=0)
    max_scale: int = Field(8, ge=1)
    max_file_bytes: int = Field(10 * 2**30, ge=1)
    wacz_bytes: int = Field(2**30, ge=1)
    max_request_bytes: int = Field(16 * 2**20, ge=1024)
    max_seed_file_bytes: int = Field(256 * 2**20, ge=1024)
    webhook_attempts: int = Field(8, ge=1)

    max_scrapes: int = Field(64, ge=2)
    scraper_tabs: int = Field(4, ge=1, le=64)
    max_scrape_jobs: int = Field(20, ge=1)
    job_lifetime_seconds: int = Field(24 * 3600, ge=1, le=10**9)

    @property
    def cache(self) -> Path:
        user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return (self.cache_dir or user_cache / "crawlyard").absolute()

    @property
    def models(self) -> Path:
        return (self.model_dir or self.cache / "models").absolute()

    @property
    def proxy_pools(self) -> dict[str, list[str]]:
        pools: dict[str, list[str]] = {}
        for name, _, url in (entry.get_secret_value().partition("=") for entry in self.proxies):
            pools.setdefault(name, []).append(url)
        return pools

    @property
    def channel_images(self) -> dict[str, str | None]:
        """The image of each crawler channel. None is whatever the CrawlManager runs by default."""
        return {"default": None, **self.crawler_channels}

    @field_validator("crawler_channels")
    @classmethod
    def _need_pods(cls, channels: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        if channels and not info.data.get("kubernetes_release"):
            raise ValueError("channels are images, which only Kubernetes runs")
        return channels


def load_settings(**overrides: Any) -> Settings:
    """Reads the settings, and names the first bad one in a sentence that quotes no secret."""
    try:
        return Settings(**overrides)
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        name = PREFIX + str(problem["loc"][0]).upper()
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise SetupError(f"{name} is not valid: {reason}.") from None
