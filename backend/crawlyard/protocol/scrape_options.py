"""The options of a scrape, as Firecrawl's clients send them. Version 1's are turned into 2's."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from crawlyard.protocol.config import Renderer
from crawlyard.protocol.wire import MAX_INTEGER, Count, Language, Name, WireModel

MAX_TIMEOUT = 300_000
MAX_ACTIONS = 50
FormatName = Literal[
    "markdown",
    "html",
    "rawHtml",
    "links",
    "images",
    "screenshot",
    "json",
    "extract",
    "summary",
    "question",
    "changeTracking",
]
Milliseconds = Annotated[int, Field(ge=0, le=MAX_TIMEOUT, description="Milliseconds.")]
Timeout = Annotated[int, Field(ge=1000, le=MAX_TIMEOUT, description="Milliseconds.")]
Budget = Annotated[int, Field(ge=1, le=MAX_INTEGER)]
"""It can only lower a limit of ours."""
Prompt = Annotated[str, Field(max_length=20_000)]
Selector = Annotated[str, Field(min_length=1, max_length=1000)]

_NO_OPTIONS = frozenset({"origin", "integration"})
"""Clients say with these who they are."""
# To go on without one of these could do the harm that it is there to prevent.
_NEVER_IGNORED = (
    "lockdown",
    "redactPII",
    "threatProtection",
    "zeroDataRetention",
    "checkPromptInjection",
    "profile",
    "proxyList",
    "llmApiKey",
    "llmProvider",
    "llmModel",
    "baseUrl",
)
_OWN_HEADERS = frozenset(
    {"host", "connection", "upgrade", "te", "expect", "content-length", "transfer-encoding"}
    | {"accept-encoding", "proxy-authorization"}
)
_FORMAT_ALIASES = {"content": "markdown", "query": "question"}
_FULL_PAGE_IN_V1 = "screenshot@fullPage"
_SETTINGS_IN_V1 = {
    "json": "jsonOptions",
    "extract": "extract",
    "changeTracking": "changeTrackingOptions",
}


class Options(WireModel):
    """A null counts as absent. A key that is not known is kept, to be warned about."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for name in _NEVER_IGNORED:
            if (value := given.get(name)) and value != {"mode": "off"}:
                raise ValueError(f"{name} is not supported")
        return {name: value for name, value in given.items() if value is not None}

    def warnings(self) -> list[str]:
        names = ", ".join(list(dict.fromkeys(_unknown_in(self)))[:20])
        return [f"Not supported, and so ignored: {names}."] if names else []


def _unknown_in(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for entry in value:
            yield from _unknown_in(entry, path)
    elif isinstance(value, BaseModel):
        for name, given in (value.model_extra or {}).items():
            if name not in _NO_OPTIONS and given is not False:
                yield path + name[:100]
        for name, field in type(value).model_fields.items():
            yield from _unknown_in(getattr(value, name), f"{path}{field.alias}.")


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    if own := sorted(name for name in headers if name.lower() in _OWN_HEADERS):
        raise ValueError(f"the crawler sets {own[0]} itself")
    return headers


Headers = Annotated[
    dict[
        Annotated[str, Field(pattern=r"^[-!#$%&'*+.^_`|~0-9A-Za-z]{1,200}$")],
        Annotated[str, Field(max_length=16_000, pattern=r"^[\t\x20-\x7e]*$")],
    ],
    Field(max_length=50),
    AfterValidator(_check_headers),
]


def by_type(model: type[BaseModel], *more_names: str) -> BeforeValidator:
    """Lets a bare name stand for a `model` of that `type`, and says so in the schema."""
    names: Any = Literal[(*get_args(model.model_fields["type"].annotation), *more_names)]
    return BeforeValidator(
        lambda given: {"type": given} if isinstance(given, str) else given,
        json_schema_input_type=model | names,
    )


def also_takes(keys: dict[str, Any]) -> ConfigDict:
    """Adds to a model's schema the keys of version 1, which it renames before it validates."""
    described = {name: {**it, "description": "Version 1's."} for name, it in keys.items()}
    return ConfigDict(json_schema_extra=lambda schema: schema["properties"].update(described))


class Viewport(Options):
    width: int = Field(ge=1, le=7680)
    height: int = Field(ge=1, le=4320)


class Picture(Options):
    full_page: bool = False
    quality: int | None = Field(None, ge=1, le=100)
    """With one, the picture is a JPEG."""
    viewport: Viewport | None = None


class Format(Picture):
    type: FormatName
    json_schema: dict[str, Any] | None = Field(None, alias="schema")
    prompt: Prompt | None = None
    system_prompt: Prompt | None = None
    question: Prompt | None = None
    modes: list[Literal["git-diff", "json"]] = []
    tag: Name | None = None

    @field_validator(
        "type",
        mode="before",
        json_schema_input_type=Literal[(*get_args(FormatName), *_FORMAT_ALIASES)],
    )
    @classmethod
    def _known(cls, name: Any) -> Any:
        name = _FORMAT_ALIASES.get(name, name) if isinstance(name, str) else name
        if name not in (known := get_args(FormatName)):
            raise ValueError(f"{name!r:.50} is not supported; use {', '.join(known)}")
        return name


class Action(Picture):
    type: Literal[
        "wait",
        "click",
        "write",
        "press",
        "scroll",
        "screenshot",
        "scrape",
        "executeJavascript",
        "pdf",
    ]
    milliseconds: Milliseconds | None = None
    selector: Selector | None = None
    text: Annotated[str, Field(max_length=100_000)] | None = None
    key: Name | None = None
    direction: Literal["up", "down"] = "down"
    script: Annotated[str, Field(max_length=100_000)] | None = None
    format: Literal[
        "A0", "A1", "A2", "A3", "A4", "A5", "A6", "Letter", "Legal", "Tabloid", "Ledger"
    ] = "Letter"
    landscape: bool = False
    scale: float = Field(1, ge=0.1, le=2)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {
            "click": "selector",
            "write": "text",
            "press": "key",
            "executeJavascript": "script",
        }
        if (name := needs.get(self.type)) and getattr(self, name) is None:
            raise ValueError(f"{self.type} needs `{name}`")
        if self.type == "wait" and (self.milliseconds is None) == (self.selector is None):
            raise ValueError("wait needs either `milliseconds` or `selector`")
        return self


class Location(Options):
    """A `country` would need a proxy there, so it is among the keys that are warned about."""

    languages: Annotated[
        list[Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,18}$")]], Field(max_length=5)
    ] = []


class Parser(Options):
    type: Literal["pdf", "image", "transcribe", "frames"]
    mode: Literal["fast", "auto", "ocr"] | None = None
    max_pages: Budget | None = None
    pages: bool = False
    page_markers: bool = False
    language: Language | None = None
    model: Name | None = None
    count: Budget = 8
    """Of frames."""

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        if self.model and self.type != "transcribe":
            raise ValueError("only transcribe takes a `model`")
        if self.language and (self.type == "frames" or self.mode == "fast"):
            raise ValueError("`language` is for OCR and transcription")
        return self


_FormatOrName = Annotated[Format, by_type(Format, *_FORMAT_ALIASES, _FULL_PAGE_IN_V1)]


class ScrapeOptions(Options):
    """A null counts as absent. An unknown key is ignored, and named in the result's `warning`."""

    model_config = also_takes(
        {"parsePDF": {"type": "boolean"}}
        | {key: {"type": "object"} for key in _SETTINGS_IN_V1.values()}
    )

    formats: Annotated[list[_FormatOrName], Field(max_length=30)] = [Format(type="markdown")]
    only_main_content: bool = True
    include_tags: Annotated[list[Selector], Field(max_length=100)] = []
    exclude_tags: Annotated[list[Selector], Field(max_length=100)] = []
    remove_base64_images: bool = Field(True, alias="removeBase64Images")
    parsers: Annotated[list[Annotated[Parser, by_type(Parser)]], Field(max_length=5)] | None = None
    max_file_bytes: Budget | None = None
    max_text_bytes: Budget | None = None

    headers: Headers = {}
    timeout: Timeout = 60_000
    location: Location = Location()
    mobile: bool = False
    skip_tls_verification: bool = False
    proxy: Literal["basic", "stealth", "enhanced", "auto"] = "auto"

    renderer: Name = "auto"
    render_js: bool | None = None
    fast_mode: bool = False
    wait_for: Milliseconds = 0
    block_ads: bool = True
    actions: Annotated[list[Action], Field(max_length=MAX_ACTIONS)] = []

    max_age: Count = 0
    min_age: Count | None = None
    store_in_cache: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_v1(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if given.pop("parsePDF", None) is False:
            given["parsers"] = []
        if isinstance(names := given.get("formats"), list):
            settings = {
                name: given.pop(key)
                for name, key in _SETTINGS_IN_V1.items()
                if name in names and isinstance(given.get(key), dict)
            }
            settings[_FULL_PAGE_IN_V1] = {"type": "screenshot", "fullPage": True}
            given["formats"] = [
                {"type": it, **settings.get(it, {})} if isinstance(it, str) else it for it in names
            ] or None
        return {name: value for name, value in given.items() if value is not None}

    def format(self, name: FormatName) -> Format | None:
        return next((it for it in reversed(self.formats) if it.type == name), None)

    @property
    def needs_browser(self) -> bool:
        return bool(self.actions or self.format("screenshot"))

    @property
    def lane(self) -> Renderer:
        """The lane that the options call for. `renderer` must have been checked."""
        if self.render_js is False or self.renderer == "http":
            return "http"
        if self.render_js or self.renderer != "auto" or self.needs_browser or self.wait_for:
            return "browser"
        return "http" if self.fast_mode else "auto"

    @property
    def language(self) -> str | None:
        return ",".join(self.location.languages) or None

    @property
    def user_agent(self) -> str | None:
        return next((it for name, it in self.headers.items() if name.lower() == "user-agent"), None)
